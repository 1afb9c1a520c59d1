"""Gives each call its own copy of whatever a function remembers.

Code that adds to a buffer between calls is one of the mistakes to find. Without this, the first
wrong guess at its conventions would leave that buffer in the wrong shape for good.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

LARGEST_COPY = 100_000  # entries; more than that is a data set, not a buffer


def fresh(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as it is now. Calling the copy leaves the original's variables alone."""
    if isinstance(function, partial):
        return partial(fresh(function.func), *function.args, **function.keywords)
    home = getattr(function, "__globals__", {})
    namespace, memo = dict(home), dict[int, Any]()

    def duplicate(value: Any) -> Any:
        if isinstance(value, FunctionType) and value.__globals__ is home:
            return memo.get(id(value)) or duplicate_function(value)
        if isinstance(value, MethodType):
            return MethodType(duplicate(value.__func__), duplicate(value.__self__))
        if not isinstance(value, ModuleType) and not is_large(value):
            with suppress(Exception):  # what cannot be copied is shared
                return copy.deepcopy(value, memo)
        return value

    def duplicate_function(original: FunctionType) -> FunctionType:
        cells = original.__closure__ or ()
        closure = tuple(memo.setdefault(id(cell), CellType()) for cell in cells)
        twin = FunctionType(original.__code__, namespace, original.__name__, None, closure)
        memo[id(original)] = twin
        twin.__defaults__ = duplicate(original.__defaults__)
        twin.__kwdefaults__ = duplicate(original.__kwdefaults__)
        twin.__dict__.update(duplicate(original.__dict__))
        for new, old in zip(closure, cells, strict=True):
            with suppress(ValueError):  # an empty cell
                new.cell_contents = duplicate(old.cell_contents)
        for name in home.keys() & set(names_in(original.__code__)):
            namespace[name] = duplicate(home[name])
        return twin

    twin: Callable[..., Any] = duplicate(function)
    return twin


def is_large(value: Any) -> bool:
    size = value.size if isinstance(value, np.ndarray) else 0
    return max(size, len(value) if isinstance(value, list | dict) else 0) > LARGEST_COPY


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
