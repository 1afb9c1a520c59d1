"""Transposing a matrix, a square of registers at a time."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from backprop_playground.core.compiled.linked import Linked
from backprop_playground.core.compiled.memory import Matrix, neighbours
from backprop_playground.core.compiled.values import Value, either, loop, smaller, when


@Linked
def turn(matrix: Matrix, out: Matrix) -> None:
    """Copies a matrix that lies column after column into one that lies row after row."""
    width = matrix.width

    def square(top: Value, block: Value, height: Any = None, breadth: Any = None) -> None:
        columns = neighbours(block, width, breadth)
        loaded = [matrix.load(matrix.column_step * j + top, height) for j in columns]
        for n, register in enumerate(transposed(loaded)):
            with nullcontext() if height is None else when(height > n):
                out.store(out.row_step * (top + n) + block, register, breadth)

    for block in loop(0, matrix.columns, width):
        for top in loop(0, matrix.rows, width):
            left_over = matrix.rows - top, matrix.columns - block
            whole, at_edge = partial(square, top, block), partial(square, top, block, *left_over)
            either(smaller(*left_over) >= width, whole, at_edge)


def turning_cost(matrix: Matrix) -> Value:
    """In multiply-adds of whole registers."""
    return 6 * matrix.width * matrix.rows.parts(matrix.width) * matrix.registers_in_a_row


def transposed(square: list[Value]) -> list[Value]:
    """Shuffles are cheapest within 16 bytes, so such blocks are transposed and then moved."""
    width, block = len(square), 16 // square[0].dtype.itemsize
    bands = [interleaved(square[n : n + block], run=1) for n in range(0, width, block)]
    columns = [interleaved(it, run=block) for it in zip(*bands, strict=True)]
    return [row for band in zip(*columns, strict=True) for row in band]


def interleaved(rows: Sequence[Value], run: int) -> Sequence[Value]:
    """Interleaving the top half's rows with the bottom half's, log₂(rows) times, transposes.

    An entry is a run of lanes, and the rows hold as many squares side by side as fit.
    """
    half, width = len(rows) // 2, rows[0].ir.type.count
    lanes = np.arange(2 * width).reshape(2, -1, 2, half, run)  # row, square, side, entry, lane
    orders = lanes.transpose(2, 1, 3, 0, 4).reshape(2, width).tolist()
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [a.lanes(order, b) for a, b in pairs for order in orders]
    return rows
