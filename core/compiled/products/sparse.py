"""Products that skip the zeros of their left-hand factor.

Behind a ReLU half of the values and of the gradients are zero, and behind max pooling most of the
gradients. The other terms are added in the usual order, so the sums have the usual bits.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from llvmlite import ir

from backprop_playground.core.compiled.linked import Linked, words_on_stack
from backprop_playground.core.compiled.memory import Matrix, registers
from backprop_playground.core.compiled.products import tiles
from backprop_playground.core.compiled.products.panels import pack, start_of
from backprop_playground.core.compiled.turning import turn, turning_cost
from backprop_playground.core.compiled.values import (
    INT64,
    Value,
    Variable,
    call,
    either,
    emit,
    loop,
    repeat_while,
    smaller,
    when,
    where,
)

DEPTH = 64  # terms at a time: one bit of a word for each
SPAN = 8  # registers of one row: enough sums under way to keep the multipliers busy
HEIGHT = 128  # rows at a time
SAMPLES = 31  # registers that are read to guess how many zeros there are
ROW_COST = 60  # to load a row's sums, store them, and mistake where its terms end


def nonzero_bits(register: Value) -> Value:
    """A bit for each lane. NaN is not zero."""
    lanes = emit().fcmp_unordered("!=", register.ir, register.like(0).ir)
    return Value(emit().zext(emit().bitcast(lanes, ir.IntType(lanes.type.count)), INT64))


def cost(left: Matrix, right: Matrix) -> Value:
    """In multiply-adds of whole registers. The left-hand factor has no gaps."""
    found, gap = Variable(left.rows.like(0)), left.size // SAMPLES
    for n in loop(0, SAMPLES):
        found.value += nonzero_bits(left.load(n * gap, gap)).intrinsic("ctpop")
    terms = left.size * found.value // (SAMPLES * smaller(gap + 1, left.width))
    panel = terms * (SPAN + 1) + left.rows * left.columns.parts(DEPTH) * ROW_COST
    breadth = right.registers_in_a_row
    rest = breadth - breadth // SPAN * SPAN
    products = breadth // SPAN * panel + where(rest > tiles.SPAN, panel, left.size * rest)
    packing = where(right.is_turned, turning_cost(right), 2 * right.rows * breadth)
    marking = turning_cost(left) * where(left.is_turned, breadth.like(2), 1)
    return products + packing * left.rows.parts(HEIGHT) + marking


def mark_nonzero(matrix: Matrix, out: Matrix) -> None:
    """A word for each row, of DEPTH numbers at most."""
    for i in loop(0, matrix.rows):
        bits = Variable(matrix.rows.like(0))
        for k, count in registers(matrix.columns, matrix.width):
            bits.value |= nonzero_bits(matrix.load(matrix.row_step * i + k, count)) << k
        out[i] = bits.value


@Linked
def marked_rows(left: Matrix, words: Matrix, panel: Matrix, start: Matrix, out: Matrix) -> None:
    """out = start + left · panel, by the terms that `words` marks. The panel is SPAN wide."""
    places = range(0, SPAN * out.width, out.width)
    panel = replace(panel, row_step=out.rows.like(places.stop))

    def one_row(i: Value, counts: list[Any]) -> None:
        line, begun, result = left.row(i), start.row(i), out.row(i)
        sums, bits = [Variable(out.filled(0)) for _ in places], Variable(words[i])
        with when(start.rows > 0):
            for running, at, count in zip(sums, places, counts, strict=True):
                running.value = begun.load(at, count)
        with repeat_while(lambda: ~bits.value.equals(0)):
            k = Value(call("llvm.cttz.i64", INT64, bits.value.ir, ir.IntType(1)(1)))
            bits.value &= bits.value - 1
            weight, terms = out.filled(line[k]), panel.row(k)
            for running, at in zip(sums, places, strict=True):
                running.value += weight * terms.load(at)
        for running, at, count in zip(sums, places, counts, strict=True):
            result.store(at, running.value, count)

    def walk(counts: list[Any]) -> None:
        for i in loop(0, out.rows):
            one_row(i, counts)

    counts = [where(out.columns > at, out.columns - at, 0) for at in places]
    either(out.columns < places.stop, partial(walk, counts), partial(walk, [None] * SPAN))


@Linked
def sparse_panels(left: Matrix, right: Matrix, start: Matrix, out: Matrix) -> None:
    span, marks = SPAN * out.width, words_on_stack(HEIGHT)
    packed, turned = out.room(DEPTH, span), out.room(HEIGHT, DEPTH)
    for at in loop(0, packed.size, out.width):
        packed.store(at, 0)  # a narrow panel's spare lanes are multiplied too
    for top in loop(0, out.rows, HEIGHT):
        for k in loop(0, left.columns, DEPTH):
            block = left.part(top, HEIGHT, k, DEPTH)
            with when(left.is_turned):
                turn(block, turned)
            block = block.unless(left.is_turned, turned.part(0, block.rows, 0, block.columns))
            mark_nonzero(block, marks)
            for column in loop(0, out.columns, span):
                place = top, HEIGHT, column, span
                sums = out.part(*place)
                pack(right.part(k, DEPTH, column, span), packed)
                rest = packed, start_of(start, *place).unless(k > 0, sums), sums
                by_marks = partial(marked_rows, block, marks, *rest)
                is_narrow = sums.columns <= tiles.SPAN * out.width
                either(is_narrow, partial(tiles.weighted_rows, block, *rest), by_marks)
