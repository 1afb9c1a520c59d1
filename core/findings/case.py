"""A run at one step, with the measurements that several findings share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.caching import once
from backprop_playground.core.data.dataset import Rows
from backprop_playground.core.findings.trial import guessing_loss
from backprop_playground.core.formulas.shapes import is_sequence, units_of
from backprop_playground.core.network.mistakes import MISTAKES
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.history import Point
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.probe import probe, unpadded
from backprop_playground.core.runs.replay import UnknownPast
from backprop_playground.core.runs.run import Run
from backprop_playground.core.runs.scores import spread
from backprop_playground.core.runs.timeline import Change
from backprop_playground.core.spec import Spec
from backprop_playground.core.wording import figure

SAMPLED_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Case:
    run: Run
    moment: Moment

    @property
    def spec(self) -> Spec:
        return self.moment.spec

    @once
    def probe(self) -> Record:
        return probe(self.moment)

    @once
    def loss(self) -> float:
        """Per probed row, whatever the reduction. An overflow is infinite."""
        mean = float(unpadded(self.probe, self.probe.losses.ravel()).mean(dtype=np.float64))
        return np.inf if np.isnan(mean) else mean

    @once
    def guessing_loss(self) -> float:
        return guessing_loss(self.probe.network, unpadded(self.probe, self.probe.output.y))

    @property
    def unlearnt(self) -> float:
        """0 for a perfect fit, 1 for no better than guessing. What harms no fit is no fault."""
        return self.loss / self.guessing_loss

    @once
    def changes(self) -> tuple[Change, ...]:
        """Since the weights were drawn, or last set by hand."""
        past = self.run.timeline.until(self.moment.step).changes
        return past[max(i for i, it in enumerate(past) if it.kind != "change") :]

    @once
    def points(self) -> tuple[Point, ...]:
        return self.run.history_at(self.moment).points

    @once
    def origin(self) -> "Case":
        return self.at(self.changes[0].step)

    def at(self, step: int) -> "Case":
        if step == self.moment.step:
            return self
        try:
            return Case(self.run, self.run.at(step))
        except UnknownPast as unknown:
            return self.at(min(unknown.nearest[1], self.moment.step))

    def first_step_with(self, blamed: Callable[[Spec], bool]) -> int:
        """Where the blamed settings began, on the present data. No earlier step is evidence."""
        first = self.moment.step
        for change in reversed(self.changes):
            if not (blamed(change.spec) and change.spec.data == self.spec.data):
                break
            first = change.step
        return first

    def points_from(self, step: int) -> list[Point]:
        return [point for point in self.points if point.step >= step]

    def worst_stretch(self, harm: Callable[[Point], float]) -> str:
        """When this measure grew most, and under what, to end a sentence."""
        ends = [*(change.step for change in self.changes[1:]), self.moment.step]

        def growth(i: int) -> float:
            within = [it for it in self.points_from(self.changes[i].step) if it.step <= ends[i]]
            return harm(within[-1]) - harm(within[0]) if len(within) > 1 else -np.inf

        worst = max(range(len(ends)), key=growth)
        first, training = self.changes[worst].step, self.changes[worst].spec.training
        under = f"at a learning rate of {figure(training.learning_rate)}"
        if training.backward != "exact":
            under += f" with the planted mistake “{MISTAKES[training.backward].label}”"
        return f"in steps {first:,} to {ends[worst]:,}, {under}"

    def summed_over(self, rows: Rows) -> int:
        """What to divide a cost on these rows by, for the loss of one."""
        if self.spec.training.reduction == "mean":
            return 1
        return int((rows.inputs >= 0).sum()) if is_sequence(self.moment.data.shape) else len(rows)

    def units(self, k: int) -> int:
        """Of an image, its channels."""
        return units_of(self.moment.network.architecture.shapes[k])

    def layer_name(self, k: int) -> str:
        return "the output layer" if k == self.moment.network.depth else f"layer {k}"


def sampled(rows: Array) -> Array:
    """Enough rows to judge a column by."""
    return rows[spread(len(rows), max(50, SAMPLED_CELLS // rows.shape[1]))].astype(np.float64)
