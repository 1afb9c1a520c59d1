"""A product, cut into panels that stay in the nearest cache while the tiles walk over them."""

from dataclasses import replace
from functools import partial

from backprop_playground.core.compiled.linked import Linked
from backprop_playground.core.compiled.memory import WIDE, Matrix, registers
from backprop_playground.core.compiled.products.tiles import SPAN, weighted_rows
from backprop_playground.core.compiled.turning import turn
from backprop_playground.core.compiled.values import either, loop, when

DEPTH = 128 if WIDE else 256  # of a panel of the right-hand factor
HEIGHT = 504  # of a block of the left-hand one, which stays in the next cache
BREADTH = 252  # of a result that is kept on the stack until it is turned
SMALL = 8_192  # numbers in a factor that is in the nearest cache as it is
WORTH_PACKING = 32  # rows that use a panel


@Linked
def in_panels(left: Matrix, right: Matrix, start: Matrix, out: Matrix) -> None:
    span = SPAN * out.width
    packed = out.room(DEPTH, span)
    is_strewn = (right.size > SMALL) & (right.row_step > span)
    is_packed = right.is_turned | (is_strewn & (out.rows >= WORTH_PACKING))
    for top in loop(0, out.rows, HEIGHT):
        for k in loop(0, left.columns, DEPTH):
            for column in loop(0, out.columns, span):
                place = top, HEIGHT, column, span
                panel, sums = right.part(k, DEPTH, column, span), out.part(*place)
                with when(is_packed):
                    pack(panel, packed)
                weighted_rows(
                    left.part(top, HEIGHT, k, DEPTH),
                    panel.unless(is_packed, packed),
                    start_of(start, *place).unless(k > 0, sums),
                    sums,
                )


@Linked
def transposed_panels(left: Matrix, right: Matrix, start: Matrix, out: Matrix) -> None:
    """By way of outᵀ = rightᵀ · leftᵀ, which may fill the registers better, or turn less."""
    span = SPAN * out.width
    room = out.room(BREADTH, span)
    for column in loop(0, out.columns, BREADTH):
        for top in loop(0, out.rows, span):
            place = top, span, column, BREADTH
            result = out.part(*place)
            sums = room.part(0, result.columns, 0, result.rows)
            with when(start.rows > 0):
                turn(replace(start_of(start, *place), rows=result.rows).flipped(), sums)
            in_panels(
                right.part(0, right.rows, column, BREADTH).flipped(),
                left.part(top, span, 0, left.columns).flipped(),
                replace(sums, rows=start.rows),
                sums,
            )
            turn(sums.flipped(), result)


def start_of(start: Matrix, *place: object) -> Matrix:
    """What a part of the result starts from. One with no rows stands for zeros."""
    return replace(start.part(*place), rows=start.rows)


def pack(panel: Matrix, out: Matrix) -> None:
    def row_by_row() -> None:
        for k in loop(0, panel.rows):
            for at, count in registers(panel.columns, panel.width):
                out.store(out.offset(k, at), panel.load(panel.row_step * k + at, count))

    either(panel.is_turned, partial(turn, panel, out), row_by_row)
