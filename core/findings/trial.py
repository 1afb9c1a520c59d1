"""Short rehearsals on a copy. Trying another learning rate is the one sure way to judge it."""

from dataclasses import replace
from statistics import median

import numpy as np

from backprop_playground.core.findings.finding import rounded
from backprop_playground.core.inspection.probe import typical_size
from backprop_playground.core.runs.health import probe_rows
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.scores import score
from backprop_playground.core.runs.trainer import Trainer

WORK = 30_000_000  # steps × rows × parameters of one rehearsal, as far as LEAST_STEPS allows
LEAST_STEPS, MOST_STEPS = 6, 240
STEP_WORK = 50_000_000  # a larger mini-batch is cut down, but not below LEAST_ROWS
LEAST_ROWS = 32
LOOKS = 3  # the middle one of three losses ignores a lucky or an unlucky step
RUNGS = 12


class Trial:
    def __init__(self, moment: Moment) -> None:
        parameters = len(moment.theta)
        self.moment = moment
        self.batch_size = min(moment.batch_size, max(LEAST_ROWS, STEP_WORK // parameters))
        steps = min(MOST_STEPS, max(LEAST_STEPS, WORK // (self.batch_size * parameters)))
        self.steps = steps - steps % LOOKS
        self._losses: dict[float, float] = {}

    def loss(self, rate: float) -> float:
        """The loss per probed row while training on at this rate; infinite if that diverges."""
        if rate not in self._losses:
            self._losses[rate] = self._rehearse(self._with_rate(rate))
        return self._losses[rate]

    def lowered(self, rate: float) -> float:
        """Down from `rate` by factors of ten, for as long as that is clearly better."""
        for _ in range(RUNGS):
            loss, lower = self.loss(rate), rounded(rate / 10)
            if loss < 1.05 * self.start_loss() and self.loss(lower) > 0.9 * loss:
                break
            rate = lower
        return rate

    def raised(self, rate: float) -> float:
        """Up from `rate` by factors of ten, for as long as that is better."""
        rate = max(rate, self._least_telling_rate())
        for _ in range(RUNGS):
            if not self.loss(10 * rate) < self.loss(rate):
                break
            rate *= 10
        return rate

    def start_loss(self) -> float:
        if 0 not in self._losses:
            self._losses[0] = probed_loss(self.moment)
        return self._losses[0]

    def _least_telling_rate(self) -> float:
        """At which a step moves the parameters by a hundred-thousandth: less gets rounded away."""
        moment = self._with_rate(1.0)
        change = moment.updated(moment.trace().gradient)[0] - moment.theta
        rate = 1e-5 * typical_size(moment.theta) / (typical_size(change) or np.inf)
        return rounded(rate) if np.isfinite(rate) else 0.0

    def _with_rate(self, rate: float) -> Moment:
        spec = self.moment.spec
        changes = {"learning_rate": rate, "schedule": "constant", "batch_size": self.batch_size}
        training = spec.training.model_copy(update=changes)
        return replace(self.moment, spec=spec.model_copy(update={"training": training}))

    def _rehearse(self, moment: Moment) -> float:
        trainer, losses = Trainer(moment), []
        for _ in range(LOOKS):
            stretch = trainer.attempt(moment, self.steps // LOOKS)
            if stretch is None:
                return np.inf
            moment = stretch.end
            losses.append(probed_loss(moment))
        return median(losses)


def probed_loss(moment: Moment) -> float:
    network, data = moment.network._replace(mean=True), moment.data
    loss = score(network, data, data.train, len(probe_rows(moment))).loss
    return np.inf if np.isnan(loss) else loss
