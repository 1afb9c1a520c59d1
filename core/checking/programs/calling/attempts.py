"""Follows a recipe until its gradients can be judged, and gives the code the benefit of any doubt
about how it is meant to be called."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from typing import Any

import numpy as np

from backprop_playground.core.checking.programs.calling.arguments import sizes_in
from backprop_playground.core.checking.programs.calling.data import BATCHES, ONE_SAMPLE, WINDOWS
from backprop_playground.core.checking.programs.calling.recipes import Recipe
from backprop_playground.core.checking.programs.calling.scene import Caller
from backprop_playground.core.checking.programs.calling.search import Choices, Search
from backprop_playground.core.checking.programs.findings import Fault
from backprop_playground.core.checking.programs.judging.anatomy import Hopeless, NotCheckable
from backprop_playground.core.checking.programs.judging.examination import Examination, examine
from backprop_playground.core.checking.programs.judging.faults import (
    error_in_words,
    fault_at,
    site_of_error,
)
from backprop_playground.core.checking.programs.judging.patches import diff_of, with_open_ends
from backprop_playground.core.checking.programs.reading.code import (
    functions_in,
    swapped_in,
    with_changes,
)
from backprop_playground.core.checking.programs.reading.sites import CodeSite
from backprop_playground.core.checking.programs.running.effort import Budget
from backprop_playground.core.checking.programs.running.loops import LoopFinder
from backprop_playground.core.checking.programs.running.state import (
    MODULE,
    Snapshot,
    name_of,
    seed_everything,
)
from backprop_playground.core.checking.programs.running.step import TracedStep, attempt
from backprop_playground.core.checking.programs.running.watchers import Ended, Watcher

MOST_READINGS = 10
NO_GRADIENT = ("targets", "examples", "tokens", "settings")


def first_training_loop(action: Callable[[], object]) -> Examination | None:
    found: list[Examination] = []

    def is_training(step: TracedStep, goes_on: bool) -> bool:
        with suppress(NotCheckable):
            found.append(examine(step))
            raise Ended
        return False

    finder = LoopFinder(is_training, 1)
    seed_everything()
    attempt(action, finder)
    if not found:
        attempt(finder.finish, finder)
    return found[0] if found else None


def kindest(
    search: Search,
    examine_with: Callable[[Choices], Examination | None],
    takes_batches: bool = False,
    is_layer: bool = False,
) -> tuple[Choices, Examination] | None:
    """A call can run by accident, through broadcasting. So a wrong gradient counts only if no
    other way of calling makes as many gradients right."""
    best: tuple[Choices, Examination] | None = None
    was_wrong: dict[str, Any] = {}
    budget = Budget(search.seconds + 1.5)
    for tried, choices in enumerate(islice(search, MOST_READINGS)):
        if budget.is_spent and (tried > 3 or not best):
            break
        is_single = choices.taken.get("layout") in ONE_SAMPLE
        if best and takes_batches and is_single and best[0].taken.get("layout") in BATCHES:
            continue
        if best and is_layer and choices.taken.get("outputs given") == 1:
            continue
        if not (found := examine_with(choices)):
            continue
        if not best:
            search.seconds, search.owed = min(search.seconds, 0.3), 6
        elif len(found.judgement.grades) < len(best[1].judgement.grades):
            continue
        if not best or merit(found) > merit(best[1]):
            best = choices, found
        if found.is_right:
            if is_single and was_wrong and was_wrong.get("layout") in BATCHES:
                found.judgement.warnings.append(
                    f"{found.step.name} is right for one sample a call, and not for a batch."
                )
            if choices.taken.get("outputs given") == 1 and was_wrong:
                found.judgement.warnings.append(f"{found.step.name} is right for one output only.")
            break
        was_wrong = was_wrong or choices.taken
    return best


def merit(found: Examination) -> tuple[bool, bool, bool]:
    judgement = found.judgement
    claimed = [found.measured.claimed[judgement.grades[it].claim] for it in judgement.wrong]
    return found.is_right, not np.isnan(claimed).any(), bool(judgement.right)


def misshapen(found: Examination) -> str:
    """An argument of our own making whose gradient has another shape: we have guessed wrong."""
    for it in found.judgement.wrong if found.step.is_call else []:
        is_argument = len(it.variable.places[0].path) == 1 and not it.is_input
        if is_argument and np.isnan(found.measured.claimed[found.judgement.grades[it].claim]).all():
            return it.name
    return ""


class Attempts:
    def __init__(self, recipe: Recipe, sizes: Sequence[int], seconds: float) -> None:
        self.recipe, self.reason = recipe, ""
        self.namespace = recipe.namespace
        self.sizes = list(dict.fromkeys([*sizes_in(self.namespace), *sizes]))[:16]
        self.before = Snapshot({MODULE: self.namespace})
        self.search = Search(self._perform, seconds)

    def examinations(self, budget: Budget) -> Iterator[Examination | Fault]:
        try:
            best = kindest(
                self.search, self._examine, self.recipe.takes_batches, self.recipe.is_layer
            )
            if not best:
                self.reason = self.reason or self._why_not()
                return
            choices, examination = best
            if name := misshapen(examination):
                self.reason = f"We gave `{name}` a shape that its gradient does not have."
                return
            yield examination
            if "window" in choices.asked:
                self.wrong = {it.name for it in examination.judgement.wrong}
                awkward = self._awkward(choices)
                yield from takewhile(lambda _: not budget.is_spent, awkward)
        finally:
            self.before.restore()

    def _awkward(self, choices: Choices) -> Iterator[Examination | Fault]:
        """Whatever the forward pass accepts, the backward pass must get right."""
        for position, window in enumerate(WINDOWS):
            if position == choices.made.get("window", 0):
                continue
            trial = self.search.run({**choices.made, "window": position})
            if not trial.error:
                if found := self._examine(trial.choices):
                    found.step.setting = window.about
                    yield found
            elif self.scene.forward_ran and (site := site_of_error(trial.error)):
                fault = self._with_fix(site, trial.choices) or fault_at(site)
                fault.evidence = [
                    f"With {window.about} the forward pass runs, and this raises "
                    f"{type(trial.error).__name__}: {trial.error}"
                ]
                yield fault

    def _with_fix(self, site: CodeSite, choices: Choices) -> Fault | None:
        if not (patch := with_open_ends(site)):
            return None
        fault = fault_at(patch.site, patch.node)
        fault.mistakes = [patch.mistake]
        functions_in.cache_clear()
        with swapped_in(with_changes(site, patch.changes), functions_in(site.source)):
            trial = self.search.run(choices.made)
            if trial.error:
                return None
            found = self._examine(trial.choices)
        if found and {it.name for it in found.judgement.wrong} <= self.wrong:
            fault.fix = diff_of(patch)
        return fault

    def _scene(self, choices: Choices) -> Caller:
        self.before.restore()
        seed_everything()
        self.scene = Caller(choices, self.namespace, self.sizes)
        self.recipe.build(self.scene)
        return self.scene

    def _perform(self, choices: Choices) -> None:
        self.recipe.play(self._scene(choices))

    def _examine(self, choices: Choices) -> Examination | None:
        played = self.scene
        if not self.recipe.is_layer and (
            found := first_training_loop(partial(self._perform, choices))
        ):
            return found
        with Watcher().watching():
            scene = self._scene(choices)
            scene.keys, scene.letters, scene.layers = played.keys, played.letters, played.layers
            scene.data = played.data
            for name, make in [it for it in played.made.items() if it[0] not in scene.made]:
                scene.roots[name], scene.made[name] = make(), make
                scene.kinds[name] = played.kinds[name]
        kinds = scene.kinds
        data = [it for it in kinds if kinds[it] in NO_GRADIENT]
        inputs = [it for it in kinds if kinds[it] in ("inputs", "prediction", "state", "")]

        def action() -> None:
            scene.results = {}
            self.recipe.play(scene)

        step = TracedStep(
            self.recipe.title,
            scene.roots,
            action,
            is_call=True,
            data=data if played.is_layer else data + [it for it in inputs if kinds[it] == "inputs"],
            inputs=inputs,
        )
        try:
            return examine(step)
        except NotCheckable as reason:
            if isinstance(reason, Hopeless):
                self.search.seconds, self.search.owed, self.reason = 0, 0, ""
            self.reason = self.reason or f"It ran, but {reason}."
            return None

    def _why_not(self) -> str:
        closest = self.search.closest
        if not closest or not closest.error:
            return "It could not be called."
        self.search.run(closest.choices.made)
        shapes = [
            f"{name_of((name,))} of shape {tuple(it.shape)}"
            for name, it in self.scene.roots.items()
            if hasattr(it, "shape")
        ]
        given = f", with {' and '.join(shapes[:3])}," if shapes else ""
        return (
            f"No way of calling it ran. The one that got furthest{given} ended in "
            f"{error_in_words(closest.error)}. A few lines that call it on small data would help."
        )
