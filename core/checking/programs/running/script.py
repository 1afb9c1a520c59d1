"""Runs a program one statement at a time, and goes on where one fails."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from types import CodeType
from typing import Any, NamedTuple

from backprop_playground.core.checking.programs.reading.absent import Absent
from backprop_playground.core.checking.programs.reading.code import compiled
from backprop_playground.core.checking.programs.reading.source import SourceText
from backprop_playground.core.checking.programs.running.step import attempt
from backprop_playground.core.checking.programs.running.watchers import Watcher

DEFINING = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class TopLine(NamedTuple):
    """A statement at the top level of a program."""

    source: SourceText
    node: ast.stmt

    def run(self, namespace: dict[str, Any]) -> None:
        exec(code_of(self), namespace)

    @property
    def assigned(self) -> list[str]:
        if isinstance(self.node, DEFINING):
            return []
        names = (it for it in ast.walk(self.node) if isinstance(it, ast.Name))
        return list(dict.fromkeys(it.id for it in names if isinstance(it.ctx, ast.Store)))


@cache
def code_of(line: TopLine) -> CodeType:
    return compiled(line.source, [line.node])


def is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__ ==" in ast.unparse(node.test)


def lines_of(sources: Sequence[SourceText], main: bool) -> Iterator[TopLine]:
    for source in sources:
        for node in source.tree.body:
            if not is_main_block(node):
                yield TopLine(source, node)
            elif main:
                yield from (TopLine(source, it) for it in node.body)  # type: ignore[attr-defined]


def run_lines(
    lines: Sequence[TopLine],
    namespace: dict[str, Any],
    watcher: Watcher,
    seconds: float,
    after_each: Callable[[], bool] = lambda: False,
) -> list[tuple[TopLine, BaseException]]:
    """Returns the failures. Once the time is up, or `after_each` is true, loops get no time."""
    failures, is_hurried = [], False
    for line in lines:
        allowed = 0.02 if is_hurried or seconds < 0 else 1.5
        watcher.allow(allowed)
        if error := attempt(partial(line.run, namespace), watcher):
            failures.append((line, error))
            for name in line.assigned:
                namespace.setdefault(name, Absent(name))
        if not isinstance(line.node, DEFINING):
            seconds -= allowed - watcher.budget.seconds_left
        is_hurried = after_each()
    return failures
