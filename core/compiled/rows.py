"""The vectorised bodies of the kernels that move rows about."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any

from backprop_playground.core.compiled.linked import Linked
from backprop_playground.core.compiled.memory import Matrix, registers
from backprop_playground.core.compiled.turning import turn
from backprop_playground.core.compiled.values import (
    INT64,
    Value,
    converted,
    either,
    first_of,
    is_float,
    loop,
    smaller,
)

USUAL_WIDTHS = 1, 2, 3, 4, 5, 8, 16

Move = Callable[[Matrix, Matrix | None, Any, Any], None]  # piece, row or none, offset, count


def take(piece: Matrix, row: Matrix | None, at: Any, count: Any) -> None:
    piece.store(at, row.load(at, count) if row else 0, count)


def put(piece: Matrix, row: Matrix | None, at: Any, count: Any) -> None:
    if row:
        row.store(at, piece.load(at, count), count)


def add(piece: Matrix, row: Matrix | None, at: Any, count: Any) -> None:
    if row:
        row.store(at, row.load(at, count) + piece.load(at, count), count)


def each_piece(
    move: Move, cut: Matrix, rows: Matrix, other: Matrix, lanes: int = 0, exact: bool = False
) -> None:
    """With `lanes`, a piece is known to be a multiple of that wide, or just that if `exact`."""
    width = cut.rows.like(lanes) if exact else cut.size // rows.size
    cut = replace(cut, row_step=width, lanes=lanes)
    other = replace(other, row_step=smaller(other.columns, width), lanes=lanes)

    def move_all(i: Value, row: Value, exists: bool) -> None:
        parts = zip(loop(0, width, lanes), repeat(None)) if lanes else registers(width, cut.width)
        for at, count in [(0, None)] if exact else parts:
            move(cut.row(i), other.row(row) if exists else None, at, count)

    for i in loop(0, rows.size):
        row = Value(converted(rows[i], INT64))
        either(row >= 0, partial(move_all, i, row, True), partial(move_all, i, row, False))


def mover(move: Move) -> Callable[[Matrix, Matrix, Matrix], None]:
    def by_width(cut: Matrix, rows: Matrix, other: Matrix) -> None:
        """A pixel's few channels take less time to move than a loop and a mask take to set up.

        Pieces that overlap go a row at a time: a load waits long for two stores that it straddles.
        """
        walk = partial(each_piece, move, cut, rows, other)
        overlap = cut.size > rows.size * other.columns
        ways = [(cut.size.equals(rows.size * it), partial(walk, it, True)) for it in USUAL_WIDTHS]
        if move is add:
            ways += [(overlap & other.columns.equals(it), partial(walk, it)) for it in (4, 8)]
        first_of(ways, walk)

    by_width.__name__ = f"{move.__name__}_rows"
    linked = Linked(by_width)

    def body(matrix: Matrix, rows: Matrix, out: Matrix) -> None:
        cut, other = (out, matrix) if move is take else (matrix, out)
        (partial(each_piece, move) if is_float(rows.element) else linked)(cut, rows, other)

    return body


take_rows, put_rows, add_rows = map(mover, (take, put, add))


def transpose_each(stack: Matrix, blocks: Value, rows: Value, out: Matrix) -> None:
    size = stack.size // blocks
    for start in loop(0, stack.size, size):
        block = Matrix.of(stack.address(start), stack.element, rows, size // rows)
        turn(block.flipped(), Matrix.of(out.address(start), out.element, size // rows, rows))
