"""Compiles instrumented code, and swaps edited code into the functions that are running."""

import ast
import copy
import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakSet

from backprop_playground.core.checking.programs.reading.instrument import (
    Changes,
    Instrumenter,
    Scope,
)
from backprop_playground.core.checking.programs.reading.sites import CodeSite
from backprop_playground.core.checking.programs.reading.source import SourceText

instrumenter = cache(Instrumenter)
# Those of a live check. The collector does not list what the process has frozen.
WATCHED_FUNCTIONS: WeakSet[FunctionType] = WeakSet()


def compiled(
    source: SourceText, body: Sequence[ast.stmt], scope: Scope = (), changes: Changes | None = None
) -> CodeType:
    statements = instrumenter(source).block(body, scope, changes or {})
    return compile(ast.Module(statements, []), source.name, "exec", dont_inherit=True)


class OutOfItsFunction(ast.NodeTransformer):
    """Makes statements fit to run by themselves: a `return` just ends them."""

    def generic_visit(self, node: Any) -> Any:
        if isinstance(node, ast.Return):
            ending: Any = ast.parse("_watcher.end()").body[0]
            ending.value.args = [node.value] * bool(node.value)
            return ending
        if isinstance(node, ast.Nonlocal | ast.Global):
            return ast.copy_location(ast.Pass(), node)
        if isinstance(node, ast.FunctionDef | ast.ClassDef) or not hasattr(node, "body"):
            return node
        new = copy.copy(node)
        for name in ("body", "orelse", "finalbody", "handlers"):
            if hasattr(node, name):
                setattr(new, name, [self.visit(it) for it in getattr(node, name)])
        return new


def one_turn(loop: CodeSite, body: Sequence[ast.stmt], changes: Changes) -> CodeType:
    """Statements from inside a loop, to be run once."""
    once: Any = ast.parse("for _once in [0]: pass")
    statements = instrumenter(loop.source).block(body, loop.scope, changes)
    once.body[0].body = [OutOfItsFunction().visit(it) for it in statements]
    return compile(once, loop.source.name, "exec", dont_inherit=True)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from codes_in(constant)


def identity(code: CodeType) -> tuple[object, ...]:
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_freevars


@cache
def functions_in(source: SourceText) -> list[FunctionType]:
    """Those alive now. Call `functions_in.cache_clear()` when more may have been defined."""
    alive = {*WATCHED_FUNCTIONS, *(it for it in gc.get_objects() if type(it) is FunctionType)}
    return [it for it in alive if it.__code__.co_filename == source.name]


@contextmanager
def swapped_in(code: CodeType, functions: Sequence[FunctionType]) -> Iterator[None]:
    """For a while, those of the functions that `code` defines run its version of them."""
    versions = {identity(it): it for it in codes_in(code)}
    counts = Counter(map(identity, codes_in(code)))  # two lambdas may share a line
    originals = [(it, it.__code__) for it in functions if counts[identity(it.__code__)] == 1]
    try:
        for function, original in originals:
            function.__code__ = versions[identity(original)]
        yield
    finally:
        for function, original in originals:
            function.__code__ = original


def with_changes(site: CodeSite, changes: Changes) -> CodeType:
    """The outermost function around a site, inside a shell of its class."""
    depth = next(i for i, it in enumerate(site.scope) if isinstance(it, ast.FunctionDef))
    node = site.scope[depth]
    for outer in reversed(site.scope[:depth]):
        shell = copy.copy(outer)
        shell.body, node = [node], shell
    return compiled(site.source, [node], (), changes)
