"""The two inner loops of every matrix product. Each sums a tile of the result in registers.

A number is summed in the same order whatever tile it falls in, so a product may be cut up freely.
"""

import operator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from backprop_playground.core.compiled.linked import Linked
from backprop_playground.core.compiled.memory import REGISTERS, WIDE, Matrix, neighbours, registers
from backprop_playground.core.compiled.values import (
    Value,
    Variable,
    first_of,
    loop,
    when,
)

SPAN = REGISTERS // 8  # of a tile's row, in registers; its sums then fill three quarters of them


@Linked
def weighted_rows(left: Matrix, right: Matrix, start: Matrix, out: Matrix) -> None:
    """out = start + left · right, at most SPAN registers wide: weighted sums of `right`'s rows."""

    right, start, out = right.unit_step(), start.unit_step(), out.unit_step()

    def tile(top: Value, height: int, counts: list[Any]) -> None:
        rows = neighbours(top, height)
        parts = [(n * out.width, count) for n, count in enumerate(counts)]
        sums = [[Variable(out.filled(0)) for _ in parts] for _ in rows]
        with when(start.rows > 0):
            for i, row_sums in zip(rows, sums, strict=True):
                for running, (at, count) in zip(row_sums, parts, strict=True):
                    running.value = start.load(start.offset(i, at), count)
        lines = [left.row(i) for i in rows]
        for k in loop(0, left.columns):
            terms = [right.load(right.offset(k, at), count) for at, count in parts]
            for line, row_sums in zip(lines, sums, strict=True):
                weight = out.filled(line[line.offset(0, k)])
                for running, term in zip(row_sums, terms, strict=True):
                    running.value += weight * term
        for i, row_sums in zip(rows, sums, strict=True):
            for running, (at, count) in zip(row_sums, parts, strict=True):
                out.store(out.offset(i, at), running.value, count)

    def strip(counts: list[Any]) -> None:
        tall = 6 if len(counts) > SPAN // 2 else 8
        end = out.rows // tall * tall
        for top in loop(0, end, tall):
            tile(top, tall, counts)
        left_over = out.rows - end
        for height in (4, 2, 1):
            with when((left_over & height) > 0):
                tile(end + (left_over & -2 * height), height, counts)

    ways = []
    for whole in range(SPAN):
        last, counts = out.columns - whole * out.width, [None] * whole
        if not WIDE:  # masks are slow there
            ways.append((last.equals(out.width), partial(strip, [*counts, None])))
        ways.append((last <= out.width, partial(strip, [*counts, last])))
    first_of(ways, lambda: None)


@Linked
def dotted_rows(left: Matrix, right: Matrix, start: Matrix, out: Matrix) -> None:
    """out = start + left · right, for a transposed `right`: each number is a dot product."""
    left, right = left.unit_step(), right.flipped().unit_step()
    start, out = (replace(it.unit_step(), lanes=4) for it in (start, out))

    def tile(top: Value, height: int, unit: Value, count: Value | None, bias: Value) -> None:
        rows, units = neighbours(top, height), neighbours(unit, 4, count)
        sums = [[Variable(left.filled(0)) for _ in units] for _ in rows]
        for k, rest in registers(left.columns, left.width, split=True):
            terms = [right.load(right.offset(j, k), rest) for j in units]
            for i, row_sums in zip(rows, sums, strict=True):
                numbers = left.load(left.offset(i, k), rest)
                for running, term in zip(row_sums, terms, strict=True):
                    running.value += numbers * term
        for i, row_sums in zip(rows, sums, strict=True):
            out.store(out.offset(i, unit), totals(*(it.value for it in row_sums)) + bias, count)

    tiled_rows = out.rows // SPAN * SPAN
    for unit, count in registers(right.rows, 4, split=True):
        bias = Variable(out.filled(0))
        with when(start.rows > 0):
            bias.value = start.load(unit, count)
        for top in loop(0, tiled_rows, SPAN):
            tile(top, SPAN, unit, count, bias.value)
        for top in loop(tiled_rows, out.rows):
            tile(top, 1, unit, count, bias.value)


def totals(a: Value, b: Value, c: Value, d: Value) -> Value:
    """The sums of four registers, as four lanes."""
    width = a.ir.type.count

    def merged(left: Value, right: Value, run: int) -> Value:
        """Adds neighbouring runs of lanes; the results alternate between left's and right's."""
        keep = [n + width * (n // run % 2) for n in range(width)]
        swap = [(n ^ run) + width * (n // run % 2) for n in range(width)]
        return left.lanes(keep, right) + left.lanes(swap, right)

    sums = merged(merged(a, b, 1), merged(c, d, 1), 2)
    quarters = [sums.lanes(range(n, n + 4)) for n in range(0, width, 4)]
    return reduce(operator.add, quarters)
