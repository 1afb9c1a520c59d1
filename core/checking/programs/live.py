"""Checks a function, a class or an object that is alive in this process, as in a notebook."""

import ast
import inspect
import io
import linecache
import random
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from backprop_playground.core.checking.programs.calling.definitions import Definition, members
from backprop_playground.core.checking.programs.findings import Unchecked
from backprop_playground.core.checking.programs.inquiry import Inquiry
from backprop_playground.core.checking.programs.reading.code import (
    WATCHED_FUNCTIONS,
    compiled,
    swapped_in,
)
from backprop_playground.core.checking.programs.reading.source import SourceText
from backprop_playground.core.checking.programs.report import Report
from backprop_playground.core.checking.programs.running.state import (
    Snapshot,
    is_users_module,
    walk,
)
from backprop_playground.core.checking.programs.running.watchers import IDLE


def check_backprop(subject: Any, **statement: Any) -> Report:
    """Check a function, a method, a class or an object. The report is true if all is right.

    With no more than that, its own forward pass is the truth. To hold
    `function(weights, biases, inputs, targets)` to an objective, state its `activation`, `loss`
    and `reduction`, and perhaps `output`, `l1`, `l2`, `sizes`, `layout`, `samples`, `biases` and
    `targets`.
    """
    inquiry = Inquiry(getattr(subject, "__name__", type(subject).__name__))
    functions = functions_around(subject)
    namespace = functions[0].__globals__ if functions else {}
    with watched(functions), left_as_found({"subject": subject, "namespace": namespace}):
        if statement:
            from backprop_playground.core.checking.programs.stated.check import StatedCheck
            from backprop_playground.core.checking.programs.stated.statement import statement_of

            return StatedCheck(
                inquiry.report.file, subject, namespace, statement_of(statement)
            ).check()
        everything = definitions_of(functions, subject, namespace)
        subjects = [it for it in everything if is_meant(it, subject)]
        sources = list(dict.fromkeys(it.source for it in subjects))
        inquiry.call_definitions(subjects, everything, sources)
    if not subjects:
        reason = "Its source cannot be read, or nothing in it looks like a backward pass."
        inquiry.report.unchecked.append(Unchecked(inquiry.report.file, reason))
    return inquiry.report


def functions_around(subject: Any) -> list[FunctionType]:
    """The user's own that it may come to call, the nearest first."""
    found: dict[FunctionType, None] = {}
    waiting, visited = [{"subject": subject}], set()
    for roots in waiting:
        for _, value, _ in walk(roots):
            value = getattr(value, "__func__", value) if inspect.isroutine(value) else value
            more: Any = None
            if isinstance(value, FunctionType) and is_users_module(value.__module__):
                found[value], more = None, value.__globals__
            elif isinstance(value, partial):
                more = (value.func, value.args, value.keywords)
            elif is_users_module(getattr(value, "__module__", "builtins")):
                more = members_of(value) if isinstance(value, type) else type(value)
            key = id(value if isinstance(value, type) else more)
            if more is not None and (key, type(more)) not in visited:
                visited.add((key, type(more)))
                waiting.append({"more": more})
    return list(found)


def members_of(kind: type) -> list[Any]:
    return [*kind.__bases__, *(it for it in vars(kind).values() if inspect.isroutine(it))]


def source_of(function: FunctionType) -> SourceText | None:
    file = function.__code__.co_filename
    linecache.checkcache(file)
    return readable(file, "".join(linecache.getlines(file, function.__globals__)))


@cache
def readable(file: str, text: str) -> SourceText | None:
    with suppress(SyntaxError, ValueError):
        source = SourceText(file, text)
        return source if source.tree.body else None
    return None


@cache
def instrumented(source: SourceText) -> Any:
    return compiled(source, source.tree.body)


@contextmanager
def watched(functions: list[FunctionType]) -> Iterator[None]:
    WATCHED_FUNCTIONS.update(functions)
    files = {it.__code__.co_filename: it for it in functions}
    with ExitStack() as stack, IDLE.watching():
        for source in filter(None, map(source_of, files.values())):
            stack.enter_context(swapped_in(instrumented(source), functions))
        yield


@contextmanager
def left_as_found(roots: dict[str, Any]) -> Iterator[None]:
    """Its variables and the state of chance are put back, and its prints are held back."""
    before, states = Snapshot(roots), (random.getstate(), np.random.get_state())  # noqa: NPY002
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            np.errstate(all="ignore"),
        ):
            yield
    finally:
        before.restore()
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


def definitions_of(
    functions: list[FunctionType], subject: Any, namespace: dict[str, Any]
) -> list[Definition]:
    instance = getattr(subject, "__self__", subject)
    kind = instance if isinstance(instance, type) else type(instance)
    found = []
    for function in functions:
        source, (*outer, name) = source_of(function), function.__qualname__.split(".")
        owner = outer[-1] if outer and outer[-1] != "<locals>" else None
        if not source or function.__globals__ is not namespace:
            continue
        for node in ast.walk(source.tree):
            if getattr(node, "name", None) == (owner or name):
                for it in members(source, node, namespace):  # type: ignore[arg-type]
                    first = min([it.node.lineno, *(part.lineno for part in it.node.decorator_list)])
                    if (it.name, first) == (name, function.__code__.co_firstlineno):
                        is_ours = any(owner == base.__name__ for base in kind.__mro__)
                        it.live = function if not owner else instance if is_ours else None
                        found.append(it)
    return found


def is_meant(definition: Definition, subject: Any) -> bool:
    if inspect.isroutine(subject):
        function = getattr(subject, "__func__", subject)
        return (
            function.__qualname__.endswith(definition.title)
            and definition.name == function.__name__
        )
    return definition.live is subject and definition.is_backward
