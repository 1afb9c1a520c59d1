"""The vectorised bodies of the kernels in core/formulas/kernels.py, matrix products apart."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from backprop_playground.core.compiled.elementary import larger
from backprop_playground.core.compiled.memory import Matrix, registers
from backprop_playground.core.compiled.values import (
    FLOAT64,
    INT64,
    Value,
    Variable,
    converted,
    emit,
    loop,
    where,
    with_element,
)
from backprop_playground.core.formulas.chance import kept
from backprop_playground.core.formulas.kernels import Formula


def elementwise(formula: Formula, *arguments: Any) -> None:
    """Loads that the formula does not use, such as SGD's of m and v, are optimised away."""
    *operands, out = arguments
    first = out[0] if isinstance(out, tuple) else out
    for offset, count in registers(first.size, first.width):
        result = formula(
            *(it.load(offset, count) if isinstance(it, Matrix) else it for it in operands)
        )
        pairs = zip(out, result, strict=False) if isinstance(out, tuple) else [(out, result)]
        for matrix, value in pairs:
            matrix.store(offset, value, count)


def one_of(formulas: Sequence[Formula], choice: Value, *arguments: Any) -> None:
    builder = emit()
    end = builder.append_basic_block("chosen")
    switch = builder.switch(choice.ir, end)
    for position, formula in enumerate(formulas):
        case = builder.append_basic_block(formula.__name__)
        switch.add_case(INT64(position), case)
        builder.position_at_end(case)
        elementwise(formula, *arguments)
        builder.branch(end)
    builder.position_at_end(end)


def broadcasting(formula: Formula, *arguments: Any) -> None:
    def for_row(operand: Any, i: Value) -> Any:
        if isinstance(operand, tuple):
            return tuple(for_row(it, i) for it in operand)
        if not isinstance(operand, Matrix):
            return operand
        return operand[i] if operand.is_vector else operand.row(where(operand.rows > 1, i, 0))

    out = arguments[-1]
    for i in loop(0, (out[0] if isinstance(out, tuple) else out).rows):
        elementwise(formula, *(for_row(it, i) for it in arguments))


def reduce(vector: Matrix, combine: Any, neutral: float) -> Value:
    result = Variable(vector.filled(neutral))
    for offset, count in registers(vector.size, vector.width):
        result.value = combine(result.value, vector.load(offset, count, neutral))
    return result.value.reduced(combine)


def row_sums(matrix: Matrix, out: Matrix) -> None:
    for i in loop(0, matrix.rows):
        out[i] = reduce(matrix.row(i), operator.add, 0)


def sums(matrix: Matrix, out: Matrix) -> None:
    (row_sums if out.is_vector else column_sums)(matrix, out)


def row_maxima(matrix: Matrix, out: Matrix) -> None:
    for i in loop(0, matrix.rows):
        out[i] = reduce(matrix.row(i), larger, -math.inf)


def total(vector: Matrix) -> Value:
    return Value(converted(reduce(vector, operator.add, 0), FLOAT64))


def length(vector: Matrix) -> Value:
    doubles = with_element(vector.register, FLOAT64)
    squares = Variable(Value(converted(0, doubles)))
    for offset, count in registers(vector.size, vector.width):
        numbers = Value(converted(vector.load(offset, count), doubles))
        squares.value += numbers * numbers
    return squares.value.reduced(operator.add).intrinsic("sqrt")


def column_sums(matrix: Matrix, out: Matrix) -> None:
    def add_up(lanes: int, column: Value, count: Value | None = None) -> None:
        strip = replace(matrix, lanes=lanes)
        sums = Variable(strip.filled(0))
        for i in loop(0, matrix.rows):
            sums.value += strip.load(matrix.offset(i, column), count)
        replace(out, lanes=lanes).store(column, sums.value, count)

    wide = 4 * matrix.width  # one register alone would wait for each of its additions
    whole = matrix.columns // wide * wide
    for column in loop(0, whole, wide):
        add_up(wide, column)
    for column, count in registers(matrix.columns - whole, matrix.width):
        add_up(matrix.width, whole + column, count)


def draw_mask(
    seed: Value, draw: Value, first: Value, threshold: Value, scale: Value, out: Matrix
) -> None:
    lanes = Value(with_element(out.register, INT64)(list(range(out.width))))
    for offset, count in registers(out.size, out.width):
        survives = kept(lanes + (first + offset), seed, draw, threshold)
        out.store(offset, where(survives, out.filled(scale), 0), count)
