"""The formulas of live numbers, goals and claims. They look like Python, but are only read."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from backprop_playground.core.model import Model

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.float_power,
    ast.MatMult: np.matmul,
    ast.USub: np.negative,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
SYNTAX = (
    *OPERATORS,
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.And, ast.Or),
)
FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "exp": lambda values: np.exp(values),
    "log": lambda values: np.log(values),
    "abs": lambda values: np.abs(values),
    "sum": lambda values: np.sum(values),
    "column_sums": lambda values: np.sum(values, axis=0),
    "mean": lambda values: np.mean(values),
    "max": lambda values: np.max(values),
    "min": lambda values: np.min(values),
    "norm": lambda values: np.linalg.norm(values),
    "diag": lambda values: np.diag(values),
    "outer": lambda left, right: np.outer(left, right),
    "transpose": lambda values: np.transpose(values),
    "same": lambda left, right: np.allclose(left, right, rtol=1e-9, atol=1e-12),
}


class Scope(Protocol):
    def look_up(self, name: str) -> Any: ...


@lru_cache(maxsize=2048)
def parse(formula: str) -> ast.expr:
    try:
        tree = ast.parse(formula.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"“{formula}” cannot be read: {error.msg}") from None
    if not all(isinstance(node, SYNTAX) for node in ast.walk(tree)):
        raise ValueError(f"“{formula}” may hold only names, numbers, arithmetic and comparisons")
    return tree


def names_in(formula: str) -> set[str]:
    nodes = ast.walk(parse(formula))
    return {node.id for node in nodes if isinstance(node, ast.Name)} - set(FUNCTIONS)


@np.errstate(all="ignore")
def evaluate(formula: str, scope: Scope) -> Any:
    try:
        return _value(parse(formula), scope)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"“{formula}” cannot be worked out: {error}") from None


def holds(formula: str, scope: Scope) -> bool:
    return bool(np.all(evaluate(formula, scope)))


def _value(node: ast.expr, scope: Scope) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return FUNCTIONS.get(name) or scope.look_up(name)
        case ast.Attribute(owner, name):
            parent = _value(owner, scope)
            return dict(parent)[name] if isinstance(parent, Model) else parent.look_up(name)
        case ast.Subscript(items, position):
            if (index := _value(position, scope)) < 1:
                raise IndexError("positions count from 1")
            return _value(items, scope)[index - 1]
        case ast.Call(function, arguments):
            return _value(function, scope)(*(_value(it, scope) for it in arguments))
        case ast.BinOp(left, sign, right):
            return OPERATORS[type(sign)](_value(left, scope), _value(right, scope))
        case ast.UnaryOp(sign, operand):
            return OPERATORS[type(sign)](_value(operand, scope))
        case ast.BoolOp(word, parts):
            combine = all if isinstance(word, ast.And) else any
            return combine(np.all(_value(it, scope)) for it in parts)
    assert isinstance(node, ast.Compare)
    sides = [_value(it, scope) for it in (node.left, *node.comparators)]
    return all(np.all(OPERATORS[type(it)](*sides[i : i + 2])) for i, it in enumerate(node.ops))
