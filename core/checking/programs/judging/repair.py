"""Turns wrong gradients into faults: a line for each, and an edit that has been shown to fix it."""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from backprop_playground.core.checking.programs.judging.anatomy import NotCheckable
from backprop_playground.core.checking.programs.judging.blame import Blame
from backprop_playground.core.checking.programs.judging.claims import TracedParameter
from backprop_playground.core.checking.programs.judging.edits import Guesser
from backprop_playground.core.checking.programs.judging.examination import Examination, examine
from backprop_playground.core.checking.programs.judging.guess import Guess
from backprop_playground.core.checking.programs.judging.judgement import Judgement
from backprop_playground.core.checking.programs.judging.naming import name_for
from backprop_playground.core.checking.programs.judging.patches import (
    Patch,
    by_function,
    joined,
    moves,
    old_weights_kept,
    patch_of,
    with_open_ends,
    with_strides,
)
from backprop_playground.core.checking.programs.judging.surroundings import Surroundings
from backprop_playground.core.checking.programs.reading.instrument import Changes
from backprop_playground.core.checking.programs.reading.sites import SITES, CodeSite
from backprop_playground.core.checking.programs.running.effort import (
    EFFORT,
    GUESS,
    Budget,
)


class Culprit(NamedTuple):
    site: CodeSite
    parameters: list[TracedParameter]  # whose gradients it spoils
    patch: Patch | None = None  # only if it was verified on fresh numbers
    mistake: str = ""
    node: ast.expr | ast.stmt | None = None


class Repair:
    """Patches are tried against the slopes that are already measured, the likeliest first. One
    is kept if it puts some gradient right and none wrong."""

    def __init__(self, examination: Examination, seconds: float) -> None:
        self.examination, self.step = examination, examination.step
        self.blame = Blame(examination)
        self.budget = Budget(seconds)
        self.kept: list[tuple[Patch, list[TracedParameter]]] = []
        self.current = examination.judgement
        self.arounds: dict[CodeSite, Surroundings] = {}

    def culprits(self, known: Collection[str] = ()) -> list[Culprit]:
        """`known` names the parameters whose faults have been found already."""
        hopeless: dict[TracedParameter, CodeSite | None] = {
            it: None for it in self.wrong() if it.name in known
        }
        while wrong := [it for it in self.wrong() if it not in hopeless]:
            suspects = self.blame.suspects(wrong[0])
            if not self._find_patch(wrong[0], suspects):
                after = self.blame.trace.descendants([self.blame.first_wrong])
                spoilt = [it for it in wrong if not after.isdisjoint(it.claims[0].events)]
                site = self._premature_reader(wrong[0]) or next(iter(suspects), None)
                if other := self.current.instead:
                    site, spoilt = self.blame.trace.events[other.seeds[0]].site, wrong
                hopeless |= dict.fromkeys([wrong[0], *spoilt], site)
        verified = len(self.kept)
        while verified and not self._passes_afresh(self.kept[:verified]):
            verified -= 1
        found = [
            Culprit(it.site, fixed, it if i < verified else None, it.mistake, it.node)
            for i, (patch, fixed) in enumerate(self.kept)
            for it in by_function(patch)
        ]
        left: dict[ast.stmt, Culprit] = {}
        for parameter, site in hopeless.items():
            if site and parameter in self.current.wrong:
                culprit = Culprit(site, [], mistake=self._mistake_without_patch(parameter))
                left.setdefault(site.statement, culprit).parameters.append(parameter)
        return [*found, *left.values()]

    def _mistake_without_patch(self, parameter: TracedParameter) -> str:
        if self.current.instead:
            return "loss_differs"
        if self.current.grades[parameter].is_swapped:
            return "gradients_swapped"
        claimed = self.examination.measured.claimed[self.current.grades[parameter].claim]
        return "" if claimed.any() else "bias_missing"

    def wrong(self) -> list[TracedParameter]:
        """Counting back from the loss."""
        last_use = {}
        for position in sorted(self.blame.forward):
            for it in self.blame.trace.events[position].inputs:
                last_use[it] = position
        return sorted(
            self.current.wrong, key=lambda it: -max(last_use.get(i, 0) for i in it.sources)
        )

    def _premature(self, parameter: TracedParameter) -> list[tuple[int, int]]:
        """The sites at which its gradient reads an updated parameter, each with that update."""
        trace, anatomy = self.blame.trace, self.examination.anatomy
        writes = {i for it in anatomy.parameters if it is not parameter for i in it.writes}
        writes &= trace.ancestors(parameter.claims[0].events) & anatomy.stale
        updates = {trace.events[it].site.statement for it in writes}
        reads = {
            at: it
            for at, turns in trace.seen.items()
            if SITES[at].is_variable and SITES[at].statement not in updates
            for it in turns.values()
            if it in writes
        }
        return list(reads.items())

    def _premature_reader(self, parameter: TracedParameter) -> CodeSite | None:
        is_small = self.current.grades[parameter].fit.error < 0.05
        return next((SITES[at] for at, _ in self._premature(parameter) if is_small), None)

    def _patches(
        self, parameter: TracedParameter, suspects: list[CodeSite]
    ) -> Iterator[Patch | None]:
        moved = [
            (it, self._judged_with(it, parameter))
            for it in islice(self._reorderings(parameter), 30)
        ]
        yield from (
            it
            for it, after in sorted(moved, key=lambda it: -len(it[1].right) if it[1] else 0)
            if after
        )
        if suspects and self.step.setting:
            yield from (with_strides(suspects[0]), with_open_ends(suspects[0]))
        guesses: list[tuple[int, CodeSite, Guess]] = []
        arounds = self.arounds
        for position, site in enumerate(suspects[:25]):
            distance = min(position, 3) + 6 * (position >= self.blame.near)
            arounds[site] = around = Surroundings(self.blame, site)
            guesses += [(distance + 2 * it.rank, site, it) for it in Guesser(around).all()]
        EFFORT.spent += GUESS * len(guesses)
        guesses.sort(key=lambda it: it[0])
        for position, (_, site, guess) in enumerate(guesses):
            yield patch_of(site, [guess])
            if position == min(20, len(guesses) - 1):
                yield from self._sums(suspects[0])
            text = ast.unparse(guess.node)
            same = [it for it in ast.walk(site.statement) if ast.unparse(it) == text]
            if len(same) > 1 and guess.rank < 2 and isinstance(guess.node, ast.expr):
                yield patch_of(
                    site, [guess._replace(node=it) for it in same if isinstance(it, ast.expr)]
                )
        for site in suspects[: self.blame.near]:
            yield from moves(Surroundings(self.blame, site), "")

    def _sums(self, near: CodeSite) -> Iterator[Patch | None]:
        """`+=` for `=` on several lines at once: in one function, or in all of a graph's."""
        seen, end = self.blame.trace.seen, max(self.blame.forward)
        later = [SITES[at] for at, turns in seen.items() if max(turns.values(), default=0) > end]
        patches = [
            patch_of(site, [guess])
            for site in later
            if site.is_root and site.source is near.source and re.search(r"[.\[]", site.target)
            for guess in islice(Guesser(Surroundings(self.blame, site)).assignments(), 1)
            if isinstance(site.statement, ast.Assign)
        ]
        found = list({it.site.statement: it for it in patches if it}.values())
        yield joined([it for it in found if it.site.scope == near.scope])
        yield joined(found)

    def _reorderings(self, parameter: TracedParameter) -> Iterator[Patch]:
        for at, update in self._premature(parameter)[:3]:
            writer, reader = self.blame.trace.events[update].site, SITES[at]
            yield from moves(Surroundings(self.blame, writer), "update_before_backward")
            whole = reader.node
            while isinstance(whole, ast.Subscript):
                whole = whole.value
            name = ast.unparse(whole)
            uses = [it for it in ast.walk(reader.statement) if ast.unparse(it) == name]
            yield from old_weights_kept(Surroundings(self.blame, reader), name, uses)  # type: ignore[arg-type]

    def _find_patch(self, parameter: TracedParameter, suspects: list[CodeSite]) -> bool:
        if self.budget.is_spent:
            return False
        tried = set()
        for patch in self._patches(parameter, suspects):
            if self.budget.is_spent:
                break
            if not patch or (key := (patch.site.source, *patch.splices)) in tried:
                continue
            tried.add(key)
            if any(it in patch.changes for kept, _ in self.kept for it in kept.changes):
                continue
            after = self._judged_with(patch, parameter)
            if after and parameter in after.right and after.improves_on(self.current):
                patch = self._pruned(patch, parameter)
                if patch.guess and patch.site in self.arounds:
                    patch = patch._replace(mistake=name_for(patch.guess, self.arounds[patch.site]))
                self.kept.append((patch, [it for it in self.current.wrong if it in after.right]))
                self.current = after
                return True
        return False

    def _pruned(self, patch: Patch, parameter: TracedParameter) -> Patch:
        """Without the parts that are not needed."""
        whole = patch.parts and self._judged_with(patch, parameter)
        for part in patch.parts:
            rest = joined([it for it in patch.parts if it is not part])
            after = rest and self._judged_with(rest, parameter)
            if rest and after and whole and after.right >= whole.right:
                patch = rest
        return patch

    def _applied(self, patches: list[Patch]) -> ExitStack:
        changes: Changes = {old: new for it in patches for old, new in it.changes.items()}
        with ExitStack() as stack:
            sites = {it.site.scope: it.site for patch in patches for it in patch.parts or [patch]}
            for site in sites.values():
                stack.enter_context(self.step.edited(site, changes))
            return stack.pop_all()

    def _judged_with(self, patch: Patch, parameter: TracedParameter) -> Judgement | None:
        measured, judge = self.examination.measured, self.examination.judge
        with (
            suppress(SyntaxError, NotCheckable),
            self._applied([*(it for it, _ in self.kept), patch]),
        ):
            rows, objectives = [], [self.current.objective, *self.current.rivals]
            for i in range(len(measured.points)):
                rows.append(measured.claims_at(i))
                claimed = {it: np.array([row[it] for row in rows]) for it in rows[0]}
                objectives = [it for it in objectives if judge.may_fit(it, parameter, claimed)]
                if not objectives:
                    return None
            after = max((judge.judge(it, claimed) for it in objectives), key=lambda it: it.merit)
            return after if after.grades.keys() >= self.current.grades.keys() else None
        return None

    def _passes_afresh(self, kept: list[tuple[Patch, list[TracedParameter]]]) -> bool:
        """The edited code is examined from the start, in case an edit has changed the loss."""
        start = self.step.start
        wanted = [it for _, fixed in kept for it in fixed]
        wanted += self.examination.judgement.right & self.current.right
        try:
            with suppress(NotCheckable), self._applied([it for it, _ in kept]):
                again = examine(self.step, seed=100).judgement
                return {it.name for it in again.right} >= {it.name for it in wanted}
        finally:
            self.step.start = start
        return False
