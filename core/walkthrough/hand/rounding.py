"""How far a result may stray because the numbers before it were rounded."""

from collections.abc import Callable, Iterator

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.walkthrough.equation import MATMUL, MINUS, PLUS, SUM, Equation, Tensor

Slack = Callable[[Tensor], Array]  # how far each entry of an operand may be off


def carried(equation: Equation, slack: Slack) -> Array:
    if equation.function:
        return _by_nudging(equation.function, equation, slack)
    reach = np.zeros(equation.result.values.shape)
    for operands in _summands(equation):
        sizes = [np.abs(operand.values) for operand in operands]
        widened = [size + slack(operand) for size, operand in zip(sizes, operands, strict=True)]
        reach += _product(equation, widened) - _product(equation, sizes)
    return reach


def _by_nudging(function: Callable[..., Array], equation: Equation, slack: Slack) -> Array:
    """Each entry of each operand is pushed to both ends of its range, and the effects add up."""
    values = [operand.values for operand in equation.operands]
    centre, reach = function(*values), np.zeros(equation.result.values.shape)
    for place, operand in enumerate(equation.operands):
        for index, room in np.ndenumerate(slack(operand)):
            push = np.zeros_like(operand.values)
            push[index] = room
            ends = [
                function(*values[:place], operand.values + sign * push, *values[place + 1 :])
                for sign in (-1, 1)
            ]
            reach += np.nan_to_num(np.abs(ends - centre), nan=0, posinf=0).max(axis=0)
    return reach


def _summands(equation: Equation) -> Iterator[list[Tensor]]:
    operands: list[Tensor] = []
    for term in (*equation.terms, PLUS):
        if isinstance(term, Tensor):
            operands.append(term)
        elif term in (PLUS, MINUS) and operands:
            yield operands
            operands = []


def _product(equation: Equation, factors: list[Array]) -> Array:
    if MATMUL in equation.terms and len(factors) == 2:
        return factors[0] @ factors[1]
    entrywise: Array = np.prod(np.broadcast_arrays(*factors), axis=0)
    return entrywise.sum(keepdims=True) if SUM in equation.terms else entrywise
