"""Finds the first statement whose inputs are right and whose result is not."""

import ast
from collections.abc import Sequence

import numpy as np

from backprop_playground.core.checking.programs.judging.claims import TracedParameter, laid_out
from backprop_playground.core.checking.programs.judging.examination import Examination
from backprop_playground.core.checking.programs.judging.measure import Slopes, fit
from backprop_playground.core.checking.programs.reading.sites import SITES, CodeSite
from backprop_playground.core.checking.programs.running.effort import (
    Budget,
)

SECONDS = 1.0
DIRECTIONS = 3


class Blame:
    def __init__(self, examination: Examination) -> None:
        self.examination, anatomy = examination, examination.anatomy
        judgement, self.trace = examination.judgement, anatomy.trace
        self.forward = self.trace.ancestors(judgement.objective.events or anatomy.forward)
        self.backward = self._behind(judgement.wrong) - self.forward
        sources = [i for it in anatomy.parameters for i in it.sources]
        self.moving = self.trace.descendants(sources)
        self.right = self._true_gradients() | set(self._seeds())
        self.cleared = self.trace.ancestors(
            i for it in judgement.right for i in judgement.grades[it].claim.events
        )

    def _behind(self, parameters: Sequence[TracedParameter]) -> set[int]:
        grades = self.examination.judgement.grades
        return self.trace.ancestors(i for it in parameters for i in grades[it].claim.events)

    def _seeds(self) -> Sequence[int]:
        objective = self.examination.judgement.objective
        return objective.seeds if objective.kind == "upstream" else []

    def _true_gradients(self) -> set[int]:
        """The values of the backward pass that are the gradient by some value of the forward."""
        events, objective = self.trace.events, self.examination.judgement.objective
        random, budget, found = np.random.default_rng(0), Budget(SECONDS), set()
        by_size: dict[int, list[int]] = {}
        for it in self.backward:
            by_size.setdefault(events[it].value.size, []).append(it)
        for at, turn, position in self._uses():
            shape, size = events[position].value.shape, events[position].value.size
            if budget.is_spent or size not in by_size:
                continue
            directions = [random.normal(size=shape) for _ in range(DIRECTIONS if size > 1 else 1)]
            measure = self.examination.measured.of_event
            slopes = Slopes(*np.transpose([measure(objective, at, turn, it) for it in directions]))
            if not slopes.usable.all():
                continue
            for it in by_size[size]:
                value = laid_out(events[it].value, shape)
                if value is None or it in found:
                    continue
                result = fit(np.array([np.vdot(value, d) for d in directions]), slopes, None)
                is_plain = min(abs(abs(result.factor) - it) for it in (0.5, 1, 2)) < 1e-5
                if result.is_right and (size > 1 or is_plain):
                    found.add(it)
        return found

    def _uses(self) -> list[tuple[int, int, int]]:
        """Results from the loss backwards, and then each single use of one that has several."""
        results: list[tuple[int, int, int]] = []
        uses = results.copy()
        statements = {self.trace.events[it].site.statement for it in self.forward}
        for at, turns in self.trace.seen.items():
            site = SITES[at]
            for turn, it in turns.items():
                if it in self.forward and it in self.moving and site.statement in statements:
                    is_result = self.trace.events[it][:2] == (at, turn) and not site.is_variable
                    (results if is_result else uses).append((at, turn, it))
        return [it for group in (results, uses) for it in sorted(group, key=lambda it: -it[2])]

    def suspects(self, parameter: TracedParameter) -> list[CodeSite]:
        """The statements between the last right values and a wrong gradient, likeliest first."""
        events = self.trace.events
        grade = self.examination.judgement.grades[parameter]
        # An optimiser such as Adam is not to blame for the gradient that it is given.
        inner = [it for it in parameter.claims if it.kind == "inner" and not grade.is_scaled]
        is_adaptive = any(events[it].site.operation in ("sqrt", "clip") for it in self.backward)
        start = next((it for it in inner[::-1] if is_adaptive), grade.claim)
        region, waiting = set(start.events), list(start.events)
        while waiting:
            for it in events[waiting.pop()].inputs:
                is_known = (it in self.right and not grade.is_scaled) or it in self.cleared
                if it in self.backward and it not in region and not is_known:
                    region.add(it)
                    waiting.append(it)
        gradients = self.trace.descendants(self.right | (self.cleared - self.forward))
        shared = {
            events[it].site.statement
            for it in self.forward & self.moving
            if events[it].inputs and events[it].site.is_root
        }

        def rank(it: int) -> tuple[bool, bool, bool, int]:
            site = events[it].site
            is_result = site.is_root or isinstance(site.statement, ast.Return | ast.Expr)
            is_unlikely = site.statement in shared or not events[it].inputs
            return it not in gradients, is_unlikely, not is_result, -it if grade.is_scaled else it

        region |= parameter.writes if grade.climbs else set()
        order = [*sorted(region, key=rank), *sorted(self._behind([parameter]) - self.forward)[::-1]]
        self.first_wrong = order[0]
        sites: dict[ast.stmt, CodeSite] = {}
        aliases: dict[ast.stmt, CodeSite] = {}
        for it in order:
            site = events[it].site
            is_simple = not hasattr(site.statement, "body")
            if is_simple and site.source.file and (site.statement not in shared or not sites):
                sites.setdefault(site.statement, site)
        # `db = delta` computes nothing, but it may pick the wrong value.
        read = ({i for it in region for i in events[it].inputs} | region) - self.forward
        for at, turns in self.trace.seen.items():
            site = SITES[at]
            is_alias = site.is_root and site.is_variable and site.target and site.source.file
            if is_alias and not read.isdisjoint(turns.values()):
                aliases.setdefault(site.statement, site)
        self.near = len(aliases) + len({events[it].site.statement for it in region})
        return list((dict(list(sites.items())[:1]) | aliases | sites).values())
