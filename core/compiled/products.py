"""Matrix products. Small ones are summed in registers, a tile at a time; large ones go to BLAS."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import get_cython_function_address

from backprop_playground.core.compiled.kernels import elementwise
from backprop_playground.core.compiled.memory import WIDE, Matrix, registers
from backprop_playground.core.compiled.values import (
    FLOAT32,
    FLOAT64,
    INT32,
    Value,
    Variable,
    call,
    emit,
    loop,
    smaller,
    when,
)

TILE_ROWS = 4
TILE_REGISTERS = 4 if WIDE else 2
# With wide registers, tiles keep up with BLAS for as long as the right-hand matrix stays in the
# cache. Without, they only save BLAS's overhead.
CACHED_NUMBERS = 600_000
SMALL_PRODUCT = 4_096
SHORT_ROW = 128

GEMM = {FLOAT32: "sgemm", FLOAT64: "dgemm"}
for name in GEMM.values():
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    binding.add_symbol(f"backprop_{name}", address)


def either(condition: Value, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
    with emit().if_else(condition.ir) as (if_true, if_false):
        with if_true:
            then()
        with if_false:
            otherwise()


def suits_tiles(rows: Value, right: Matrix) -> Value:
    if WIDE:
        return (right.size < CACHED_NUMBERS) | (rows < 4 * TILE_ROWS)
    return rows * right.size < SMALL_PRODUCT


def matmul(out: Matrix, left: Matrix, right: Matrix) -> None:
    either(
        suits_tiles(out.rows, right),
        lambda: tiled_matmul(out, left, right),
        lambda: blas(out, left, right, keep=0),
    )


def affine(out: Matrix, inputs: Matrix, weights: Matrix, biases: Matrix) -> None:
    def through_blas() -> None:
        for i in loop(0, out.rows):
            elementwise(lambda numbers: numbers, out.row(i), biases)
        flipped = Matrix(weights.data, weights.element, weights.columns, weights.rows, True)
        blas(out, inputs, flipped, keep=1)

    def through_tiles() -> None:
        either(
            (inputs.columns <= SHORT_ROW)
            & (out.rows >= 2 * TILE_ROWS)
            & (out.columns >= out.width),
            lambda: transposing_affine(out, inputs, weights, biases),
            lambda: dotting_affine(out, inputs, weights, biases),
        )

    either(suits_tiles(out.rows, weights), through_tiles, through_blas)


def blas(out: Matrix, left: Matrix, right: Matrix, keep: float) -> None:
    """out = left·right + keep·out. Fortran sees each matrix transposed, so the two swap."""

    def reference(value: Any, kind: Any = INT32) -> Any:
        narrow = emit().trunc(value.ir, kind) if isinstance(value, Value) else kind(value)
        return cgutils.alloca_once_value(emit(), narrow)

    def stride(matrix: Matrix) -> Any:
        return reference(matrix.rows if matrix.transposed else matrix.columns)

    call(
        f"backprop_{GEMM[out.element]}",
        ir.VoidType(),
        *(reference(ord("T" if it.transposed else "N"), ir.IntType(8)) for it in (right, left)),
        *map(reference, (out.columns, out.rows, left.columns)),
        reference(1.0, out.element),
        *(right.data, stride(right), left.data, stride(left)),
        reference(float(keep), out.element),
        *(out.data, stride(out)),
    )


def neighbours(first: Value, count: int, end: Value) -> list[Value]:
    """A tile that overhangs the edge repeats the last row, which is cheaper than a branch."""
    return [first, *(smaller(first + n, end - 1) for n in range(1, count))]


def tiled_matmul(out: Matrix, left: Matrix, right: Matrix) -> None:
    for column in loop(0, out.columns, out.width * TILE_REGISTERS):
        weighted_rows(out, column, left, replace(right, data=right.address(column)))


def weighted_rows(
    out: Matrix, column: Value, left: Matrix, right: Matrix, biases: Matrix | None = None
) -> None:
    """One tile's width of `out`, from `column` on: each row is a weighted sum of `right`'s rows."""

    def strip(counts: list[Any]) -> None:
        parts = [(n * out.width, count) for n, count in enumerate(counts)]
        starts = [
            biases.load(column + at, count) if biases else out.filled(0) for at, count in parts
        ]
        for top in loop(0, out.rows, TILE_ROWS):
            rows = neighbours(top, TILE_ROWS, out.rows)
            sums = [[Variable(start) for start in starts] for _ in rows]
            for k in loop(0, left.columns):
                terms = [right.load(right.offset(k, at), count) for at, count in parts]
                for i, row_sums in zip(rows, sums, strict=True):
                    weight = out.filled(left[left.offset(i, k)])
                    for partial, term in zip(row_sums, terms, strict=True):
                        partial.value += weight * term
            for i, row_sums in zip(rows, sums, strict=True):
                for partial, (at, count) in zip(row_sums, parts, strict=True):
                    out.store(out.offset(i, column) + at, partial.value, count)

    left_over = smaller(out.columns - column, out.width * TILE_REGISTERS)
    for whole in range(TILE_REGISTERS):
        last = left_over - whole * out.width
        with when((last > 0) & (last <= out.width)):
            strip([None] * whole + [last])


def transposing_affine(out: Matrix, inputs: Matrix, weights: Matrix, biases: Matrix) -> None:
    """For short rows and many samples, transposing the weights beats summing across lanes."""
    width, span = out.width, out.width * TILE_REGISTERS
    scratch = cgutils.alloca_once(emit(), out.register, size=SHORT_ROW * TILE_REGISTERS)
    start = emit().bitcast(scratch, out.data.type)
    panel = Matrix(start, out.element, inputs.columns, out.columns.like(span))
    for column in loop(0, out.columns, span):
        for block in loop(0, smaller(out.columns - column, span), width):
            units = neighbours(column + block, width, weights.rows)
            for k, count in registers(inputs.columns, width):
                square = [weights.load(weights.offset(j, k), count) for j in units]
                for n, register in enumerate(transposed(square)):
                    panel.store(panel.offset(k + n, block), register)
        weighted_rows(out, column, inputs, panel, biases)


def transposed(square: list[Value]) -> list[Value]:
    """Interleaving the top half's rows with the bottom half's, log₂(width) times, transposes."""
    width, half = len(square), len(square) // 2
    zipped = [n // 2 + width * (n % 2) for n in range(2 * width)]
    for _ in range(half.bit_length()):
        pairs = zip(square[:half], square[half:], strict=True)
        square = [a.lanes(part, b) for a, b in pairs for part in (zipped[:width], zipped[width:])]
    return square


def dotting_affine(out: Matrix, inputs: Matrix, weights: Matrix, biases: Matrix) -> None:
    """Each number of `out` is the dot product of a row of inputs and a row of weights."""

    def strip(unit: Value, height: int, start: Any, stop: Any) -> None:
        units, count = neighbours(unit, 4, weights.rows), smaller(weights.rows - unit, 4)
        bias = biases.load(unit, count)
        for top in loop(start, stop, height):
            rows = neighbours(top, height, out.rows)
            sums = [[Variable(out.filled(0)) for _ in units] for _ in rows]
            for k, rest in registers(inputs.columns, out.width, split=True):
                terms = [weights.load(weights.offset(j, k), rest) for j in units]
                for i, row_sums in zip(rows, sums, strict=True):
                    numbers = inputs.load(inputs.offset(i, k), rest)
                    for partial, term in zip(row_sums, terms, strict=True):
                        partial.value += numbers * term
            for i, row_sums in zip(rows, sums, strict=True):
                out.store(out.offset(i, unit), totals(*(it.value for it in row_sums)) + bias, count)

    height = TILE_REGISTERS
    tiled_rows = out.rows // height * height
    for unit in loop(0, weights.rows, 4):
        strip(unit, height, 0, tiled_rows)
        strip(unit, 1, tiled_rows, out.rows)


def totals(a: Value, b: Value, c: Value, d: Value) -> Value:
    """The sums of four registers, in the first four lanes of one."""
    width = a.ir.type.count

    def merged(left: Value, right: Value, run: int) -> Value:
        """Adds neighbouring runs of lanes; the results alternate between left's and right's."""
        keep = [n + width * (n // run % 2) for n in range(width)]
        swap = [(n ^ run) + width * (n // run % 2) for n in range(width)]
        return left.lanes(keep, right) + left.lanes(swap, right)

    sums = merged(merged(a, b, 1), merged(c, d, 1), 2)
    quarters = [sums.lanes(range(n, n + 4)) for n in range(0, width, 4)]
    return reduce(operator.add, quarters).lanes([n % 4 for n in range(width)])
