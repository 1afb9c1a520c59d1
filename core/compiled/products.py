"""Matrix products. Small ones are summed in registers, a tile at a time; large ones go to BLAS."""

import operator
from collections.abc import Callable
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
        transposed = Matrix(weights.data, weights.element, weights.columns, weights.rows, True)
        blas(out, inputs, transposed, keep=1)

    either(
        suits_tiles(out.rows, weights),
        lambda: tiled_affine(out, inputs, weights, biases),
        through_blas,
    )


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
    """Each row of `out` is a weighted sum of the rows of `right`."""
    width, span = out.width, out.width * TILE_REGISTERS

    def strip(column: Value, counts: list[Any]) -> None:
        for top in loop(0, out.rows, TILE_ROWS):
            rows = neighbours(top, TILE_ROWS, out.rows)
            sums = [[Variable(out.filled(0)) for _ in counts] for _ in rows]
            for k in loop(0, left.columns):
                start = right.offset(k, column)
                terms = [right.load(start + n * width, count) for n, count in enumerate(counts)]
                for i, row_sums in zip(rows, sums, strict=True):
                    weight = out.filled(left[left.offset(i, k)])
                    for partial, term in zip(row_sums, terms, strict=True):
                        partial.value += weight * term
            for i, row_sums in zip(rows, sums, strict=True):
                for n, count in enumerate(counts):
                    out.store(out.offset(i, column) + n * width, row_sums[n].value, count)

    for column in loop(0, out.columns, span):
        left_over = smaller(out.columns - column, span)
        for whole in range(TILE_REGISTERS):
            last = left_over - whole * width
            with when((last > 0) & (last <= width)):
                strip(column, [None] * whole + [last])


def tiled_affine(out: Matrix, inputs: Matrix, weights: Matrix, biases: Matrix) -> None:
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
