"""Runs a program as its author does, and finds the loops in which it trains.

The state is noted as each loop begins its first turn. When that turn is over, it is played again
as a step. Inner loops finish a turn first, so the step found is the smallest that learns.
"""

import ast
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any

from backprop_playground.core.checking.programs.reading.code import one_turn
from backprop_playground.core.checking.programs.reading.instrument import Changes
from backprop_playground.core.checking.programs.reading.sites import SITES, CodeSite
from backprop_playground.core.checking.programs.running.state import MODULE, Snapshot
from backprop_playground.core.checking.programs.running.step import Action, TracedStep
from backprop_playground.core.checking.programs.running.watchers import Watcher

LEAVING = (ast.Break, ast.Continue, ast.Return, ast.Raise)


class Locals(dict[str, Any]):
    """A function's variables, for statements that are run outside it."""

    def __missing__(self, name: str) -> Any:
        return self[MODULE][name]


def variables_of(frame: FrameType) -> dict[str, Any]:
    if frame.f_locals is frame.f_globals:
        return frame.f_globals
    return Locals({**frame.f_locals, MODULE: frame.f_globals})


@dataclass(eq=False)
class OpenLoop:
    at: int
    frame: FrameType
    step: TracedStep | None = None
    first: Snapshot | None = None
    retries: int = 3


class LoopFinder(Watcher):
    """`is_training` is told whether there is another turn, and answers None to be shown it."""

    def __init__(
        self, is_training: Callable[[TracedStep, bool], bool | None], seconds: float
    ) -> None:
        super().__init__(seconds)
        self.is_training = is_training
        self.open: list[OpenLoop] = []
        self.tried: set[int] = set()
        self.training: set[int] = set()

    def enter(self, loop: int) -> None:
        if loop not in self.tried and may_train(SITES[loop]):
            self.tried.add(loop)
            self.open.append(OpenLoop(loop, sys._getframe(1)))

    def turn(self, loop: int) -> bool:
        if loop in self.training:
            return True
        if found := self._innermost(loop):
            while self.open and self.open[-1] is not found:
                self._try(self.open.pop())
            if found in self.open and found.step and self._try(found, True) is None:
                self._undo(found)
            elif found.step and found in self.open:
                self.open.remove(found)
            if not found.step:
                found.step = step_of(SITES[loop], variables_of(found.frame))
                found.first = found.step.start
        return loop in self.training or super().turn(loop)

    def _undo(self, loop: OpenLoop) -> None:
        """The first turn is taken back, so that the next sample finds no momentum."""
        names, target = variables_of(loop.frame), getattr(SITES[loop.at].node, "target", None)
        counters = [it.id for it in ast.walk(target or ast.Pass()) if isinstance(it, ast.Name)]
        current = {it: names[it] for it in counters}
        if loop.first:
            loop.first.restore()
        names.update(current)
        loop.step, loop.retries = None, loop.retries - 1

    def leave(self, loop: int) -> None:
        while self._innermost(loop):
            self._try(self.open.pop())

    def finish(self) -> None:
        """Loops that an error has cut short may have made an update before it."""
        while self.open:
            self._try(self.open.pop())
        self.tried -= self.training
        self.training.clear()

    def _innermost(self, loop: int) -> OpenLoop | None:
        return next((it for it in self.open if it.at == loop), None) if self.open else None

    def _try(self, loop: OpenLoop, goes_on: bool = False) -> bool | None:
        if not loop.step:
            return False
        with self.paused():
            now = Snapshot({"then": loop.step.roots, "now": variables_of(loop.frame)})
            try:
                if answer := self.is_training(loop.step, goes_on and loop.retries > 1):
                    self.training |= {loop.at, *(it.at for it in self.open)}
                    self.open.clear()
                return answer
            finally:
                now.restore()


def may_train(loop: CodeSite) -> bool:
    nodes = list(ast.walk(loop.node))
    if any(isinstance(it, ast.Yield | ast.YieldFrom | ast.Await) for it in nodes):
        return False
    return any(isinstance(it, ast.Call | ast.BinOp | ast.AugAssign) for it in nodes)


def step_of(loop: CodeSite, names: dict[str, Any]) -> TracedStep:
    body = loop.node.body  # type: ignore[union-attr]

    def action(statements: Sequence[ast.stmt], changes: Changes) -> Action:
        return partial(exec, one_turn(loop, statements, changes), names)

    afterwards = [action([it], {}) for it in (*reports(body), *sequel(loop))]
    where = f"{loop.function}, " if loop.scope else ""
    cell = "" if loop.source.cell is None else f"cell {loop.source.cell}, "
    name = f"the training loop ({where}{cell}line {loop.node.lineno})"
    return TracedStep(name, names, action(body, {}), afterwards, partial(action, body))


def reports(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """What is done only now and then, under an `if`, such as printing the loss."""
    for statement in body:
        if isinstance(statement, ast.If):
            for it in statement.body:
                inside = list(ast.walk(it))
                calls = any(isinstance(node, ast.Call) for node in inside)
                if calls and not any(isinstance(node, LEAVING) for node in inside):
                    yield it


def sequel(loop: CodeSite) -> list[ast.stmt]:
    """What follows a loop over batches, at the end of each epoch, up to the line with the loss."""
    for outer in ast.walk(loop.scope[-1] if loop.scope else loop.source.tree):
        if isinstance(outer, ast.For | ast.While) and loop.node in outer.body:
            after = outer.body[outer.body.index(loop.node) + 1 :]
            rest: list[ast.stmt] = [it for it in after if isinstance(it, ast.Assign)]
            losses = [i for i, it in enumerate(rest[:5]) if re.search("loss|cost", ast.unparse(it))]
            return rest[: losses[0] + 1] if losses else []
    return []
