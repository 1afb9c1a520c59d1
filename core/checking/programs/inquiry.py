"""The check of one program: first as its author runs it, then by calling what is left."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from backprop_playground.core.checking.programs.calling.attempts import Attempts
from backprop_playground.core.checking.programs.calling.definitions import (
    LOSS,
    Definition,
    sizes_mentioned,
)
from backprop_playground.core.checking.programs.calling.engines import (
    engine_recipes,
    missing_library,
)
from backprop_playground.core.checking.programs.calling.recipes import Recipe, recipes_for
from backprop_playground.core.checking.programs.findings import Checked, Fault, Unchecked
from backprop_playground.core.checking.programs.judging import behaviour
from backprop_playground.core.checking.programs.judging.examination import Examination
from backprop_playground.core.checking.programs.judging.faults import fault_of
from backprop_playground.core.checking.programs.judging.repair import Repair
from backprop_playground.core.checking.programs.reading.code import functions_in
from backprop_playground.core.checking.programs.reading.source import SourceText
from backprop_playground.core.checking.programs.report import Report
from backprop_playground.core.checking.programs.running.effort import (
    Budget,
)
from backprop_playground.core.checking.programs.wording import listed

SECONDS = 18  # of counted work; after that nothing new is begun
REPAIR_SECONDS = 4


class Inquiry:
    def __init__(self, file: str, on_news: Callable[[Report], Any] = id) -> None:
        self.report, self.on_news = Report(file), on_news
        self.compared: set[ast.AST] = set()
        self.has_parameters = False  # whether any gradient that was compared is a parameter's
        self.budget = Budget(SECONDS)

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds_left

    def record(self, examination: Examination, otherwise: Fault | None = None) -> bool:
        """Whether it counts. Where nothing is right and no loss is written, we may have misread."""
        judgement, faults = examination.judgement, []
        if judgement.wrong:
            functions_in.cache_clear()
            repair = Repair(examination, min(REPAIR_SECONDS, self.seconds_left / 2))
            wrong = [it.name for it in repair.wrong()]
            name = examination.step.name
            known = [it for done in self.report.checked if done.name == name for it in done.wrong]
            if set(wrong) <= set(known):
                return True
            culprits = repair.culprits(known)
            is_doubtful = judgement.objective.kind == "standard" and not judgement.right
            if not culprits or (is_doubtful and not repair.kept and not repair.blame.right):
                return False
            faults += [fault_of(it, examination) for it in culprits]
            if otherwise and not any(it.mistakes for it in faults):
                faults = [it for it in faults if it.fix] or [otherwise]
                faults[0].mistakes = otherwise.mistakes
        else:
            faults += [*behaviour.accumulation(examination), *behaviour.constant_loss(examination)]
            wrong = [name for it in faults for name in it.gradients]
            judgement.warnings += behaviour.overflow(
                examination.step, examination.measured.points[0]
            )
        right = [
            it.name for it in judgement.grades if it in judgement.right and it.name not in wrong
        ]
        checked = Checked(examination.step.name, judgement.objective.name, right, wrong)
        self.compared |= examination.compared
        self.has_parameters |= not all(it.is_input for it in judgement.grades)
        if names := examination.unmeasured:
            judgement.warnings.append(f"No slope could be measured for {listed(names)}.")
        self.report.warnings += [it for it in judgement.warnings if it not in self.report.warnings]
        self.add(checked, faults)
        return True

    def add(self, checked: Checked | None, faults: Sequence[Fault]) -> None:
        report = self.report
        if checked:
            same = [it for it in report.checked if it.name == checked.name]
            if same:  # at other settings
                same[0].wrong += [it for it in checked.wrong if it not in same[0].wrong]
                same[0].right = [it for it in same[0].right if it not in same[0].wrong]
            else:
                report.checked.append(checked)
        places = {
            (it.file, it.cell or 0, it.line or 0): it for it in [*report.faults, *faults][::-1]
        }
        report.faults = [places[it] for it in sorted(places)]
        self.on_news(report)

    def left(self, subjects: Sequence[Definition]) -> list[Definition]:
        """Without those that were compared, and those that only call one that was."""
        done = {it.name for it in subjects if it.node in self.compared}
        for _ in range(3):
            done |= {it.name for it in subjects if it.called & done and it.only_calls}
        return [
            it
            for it in subjects
            if it.node not in self.compared and not (it.called & done and it.only_calls)
        ]

    def call_definitions(
        self,
        subjects: Sequence[Definition],
        everything: Sequence[Definition],
        sources: Sequence[SourceText],
    ) -> None:
        sizes, reasons = sizes_mentioned(sources), {}
        # A whole network first: it knows what its layers expect of one another.
        for subject in sorted(
            self.left(subjects), key=lambda it: not it.roles & {"targets", "examples"}
        ):
            engines = engine_recipes(subject, everything)
            if not subject.is_written:
                reasons[subject] = "It is not written yet."
            elif missing := missing_library(subject):
                reasons[subject] = missing
            elif self.seconds_left < 0:
                reasons[subject] = (
                    f"There was no time left. Check it alone, as FILE:{subject.title}"
                )
            elif engines:
                reasons[subject] = max(self._follow(subject, it, sizes, 1) for it in engines)
            elif subject in self.left(subjects):
                share = min(1.0, self.seconds_left / 3 / len(self.left(subjects)))
                for recipe in recipes_for(subject, everything):
                    reason = self._follow(subject, recipe, sizes, share)
                    reasons.setdefault(subject, reason)
                    if subject.node in self.compared or self.seconds_left < 0:
                        break
        self.report.unchecked += [
            Unchecked(
                it.title, reasons.get(it) or "It had no part in the gradients that were compared."
            )
            for it in self.left(subjects)
            if it.is_written or not is_abstract(it, everything)
        ]

    def withhold_praise(self, subjects: Sequence[Definition]) -> None:
        """A right helper does not make a network correct whose own backward pass never ran."""
        report, left = self.report, [it for it in self.left(subjects) if it.is_written]
        owners = {it.owner for it in subjects if it.owner and it.node in self.compared}
        is_main_left = any(
            it.owner in owners or (it.roles & {"targets", "examples"} and not LOSS.search(it.title))
            for it in left
        )
        if is_main_left and report.checked and not (report.faults or self.has_parameters):
            names = listed([it.name for it in report.checked])
            report.warnings.append(f"Only {names} could be compared, and matched.")
            report.checked.clear()

    def _follow(
        self, subject: Definition, recipe: Recipe, sizes: Sequence[int], seconds: float
    ) -> str:
        """Returns why nothing could be checked, if so."""
        attempts = Attempts(recipe, sizes, seconds)
        for found in attempts.examinations(self.budget):
            if isinstance(found, Fault):
                self.add(None, [found])
            elif subject.only_reshapes and not found.is_right:  # -1 accepts any shape of ours
                return "It only reshapes, and we do not know which shapes it is meant for."
            elif not self.record(found, recipe.otherwise):
                return "No standard loss fits it. Add a function that computes its loss."
            elif recipe.is_layer:
                self.compared.add(subject.node)
        return attempts.reason


def is_abstract(definition: Definition, everything: Sequence[Definition]) -> bool:
    owners = [it.owner for it in everything if it.owner]
    bases = {ast.unparse(base) for it in owners for base in it.bases}
    return bool(definition.owner and definition.owner.name in bases)
