"""A run: a network being trained, with its past."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from backprop_playground.core import limits
from backprop_playground.core.data.spec import DataSpec
from backprop_playground.core.errors import InputError
from backprop_playground.core.runs import setup
from backprop_playground.core.runs.history import History
from backprop_playground.core.runs.moment import Moment, blank_memory
from backprop_playground.core.runs.recorder import Recorder
from backprop_playground.core.runs.timeline import Checkpoint, Kind, Timeline, replay
from backprop_playground.core.runs.trainer import Divergence, Trainer
from backprop_playground.core.spec import LayerParameters, Spec, TrainingChange

Stopped = Literal["target", "time", "diverged"]

STRETCH_SECONDS = 0.04  # in the compiled loop at a time, between looks at the clock
WORK_PER_SECOND = 2e9  # rows × parameters; a low guess, until the pace has been measured


class Run:
    """One thread at a time may change a run. `now`, `history` and `timeline` are immutable and
    only ever replaced, so any thread may read them meanwhile."""

    now: Moment
    history: History
    timeline: Timeline
    tables: setup.Tables | None = None
    divergence: Divergence | None = None
    _trainer: Trainer | None = None
    _step_seconds = 0.0
    _seconds_since_checkpoint = 0.0

    def __init__(
        self, spec: Spec | Mapping[str, Any] | None = None, tables: setup.Tables | None = None
    ) -> None:
        spec = Spec.model_validate({} if spec is None else spec)
        data = setup.load_data(spec, tables)
        spec = setup.with_defaults(spec, data)
        setup.check_fit(spec, data)
        theta = setup.starting_theta(spec, setup.layer_sizes(spec, data))
        self.tables = tables
        self.now = Moment(spec, data, theta, blank_memory(spec, theta))
        self.history = History().with_point(self.now)
        self.timeline = Timeline((Checkpoint(self.now, "start"),))

    @classmethod
    def restore(
        cls,
        checkpoints: Sequence[Checkpoint],
        now: Moment,
        history: History,
        tables: setup.Tables | None = None,
    ) -> "Run":
        run = cls.__new__(cls)
        run.timeline, run.now, run.history = Timeline(tuple(checkpoints)), now, history
        run.tables = tables
        return run

    @cached_property
    def recorder(self) -> Recorder:
        return Recorder()

    def advance(
        self,
        steps: int | None = None,
        epochs: int | None = None,
        target_loss: float | None = None,
        max_seconds: float | None = None,
    ) -> Stopped | None:
        """Train for `steps`, or to the end of `epochs` epochs, or with neither until a limit.

        `target_loss` is for the training cost, checked between epochs and after the last step.
        """
        deadline = time.perf_counter() + (float("inf") if max_seconds is None else max_seconds)
        if steps is None and epochs is None and target_loss is None and max_seconds is None:
            steps = 1
        last_step = min(self.step_after(steps, epochs), limits.STEPS)
        already_there = self.now.cursor == 0 and self._reached(target_loss)
        stopped: Stopped | None = "target" if already_there else None
        while not stopped and self.now.step < last_step:
            most = last_step - self.now.step
            if target_loss is not None:
                most = min(most, self.now.steps_left_in_epoch)
            self._train(most, min(STRETCH_SECONDS, deadline - time.perf_counter()))
            finished = self.now.step == last_step
            if self.divergence:
                stopped = "diverged"
            elif (finished or self.now.cursor == 0) and self._reached(target_loss):
                stopped = "target"
            elif not finished and time.perf_counter() >= deadline:
                stopped = "time"
        just_diverged = self.divergence and self.history.points[-1].step < self.now.step
        if just_diverged or self.recorder.wants_point(self.history, self.now):
            self.history = self.recorder.record(self.history, self.now)
        return stopped

    def step_after(self, steps: int | None = None, epochs: int | None = None) -> int:
        """The step at which `advance` would end. An epoch under way counts as the first."""
        now = self.now
        if epochs is not None:
            to_the_end = now.steps_left_in_epoch + (epochs - 1) * now.steps_per_epoch
            steps = max(0, to_the_end if steps is None else min(steps, to_the_end))
        return limits.STEPS if steps is None else now.step + steps

    def _reached(self, target_loss: float | None) -> bool:
        return target_loss is not None and self.now.scores.train.loss <= target_loss

    def _train(self, most_steps: int, seconds: float) -> None:
        start = self.now
        if not (self._trainer and self._trainer.suits(start)):
            self._trainer = Trainer(start)
            self._trainer.loop(start)  # any wait for the compiler is no part of the pace
            self._step_seconds = 1e-6 + start.batch_size * len(start.theta) / WORK_PER_SECOND
        next_point = self.recorder.next_point(self.history, start)
        steps = min(most_steps, next_point - start.step, int(seconds / self._step_seconds))

        began = time.perf_counter()
        end, costs, self.divergence = self._trainer.stretch(start, max(steps, 1))
        if end is start:
            return
        elapsed = time.perf_counter() - began
        self._step_seconds = elapsed / len(costs)
        self._seconds_since_checkpoint += elapsed
        self.history = self.history.with_costs(start.step, costs)
        self.now = end
        if end.step >= next_point:
            self.history = self.recorder.record(self.history, end)
        if self.timeline.is_due(end, self._seconds_since_checkpoint):
            self._keep(end, "auto")

    def change_training(self, change: TrainingChange | Mapping[str, Any]) -> None:
        """Keeps the weights. Another optimiser starts with an empty memory."""
        old = self.now.spec.training
        training = TrainingChange.model_validate(change).applied_to(old)
        if training == old:
            return
        spec = self.now.spec.model_copy(update={"training": training})
        setup.check_fit(spec, self.now.data)
        moment = replace(self.now, spec=spec)
        if training.optimizer != old.optimizer:
            moment = replace(moment, memory=blank_memory(spec, moment.theta), updates=0)
        self._keep(moment, "change")

    def set_parameters(self, layers: Sequence[LayerParameters | Mapping[str, Any]]) -> None:
        parsed = [LayerParameters.model_validate(layer) for layer in layers]
        self.set_theta(setup.theta_from(parsed, self.now.spec, self.now.network.sizes, "layers"))

    def set_theta(self, theta: Any) -> None:
        """Replace all parameters by a vector laid out like `now.theta`."""
        precision = self.now.spec.precision
        if theta.shape != self.now.theta.shape:
            raise InputError("theta", f"must have {len(self.now.theta):,} numbers")
        setup.check_magnitude(theta, precision, "parameters")
        self._keep(replace(self.now, theta=theta.astype(precision)), "edit")

    def change_data(self, data: DataSpec | Mapping[str, Any]) -> None:
        """Keeps the weights, and starts the epoch again."""
        spec = Spec.model_validate(dict(self.now.spec) | {"data": data})
        dataset = setup.load_data(spec, self.tables)
        old, new = self.now.network.sizes, setup.layer_sizes(spec, dataset)
        if new != old:
            raise InputError(
                "data",
                f"has {new[0]} inputs and {new[-1]} outputs, but the network has {old[0]} and "
                f"{old[-1]}; build a new network for it",
            )
        setup.check_fit(spec, dataset)
        spec = spec.model_copy(update={"data": dataset.spec})
        self._keep(replace(self.now, spec=spec, data=dataset, cursor=0), "change")

    def _keep(self, moment: Moment, kind: Kind) -> None:
        self.timeline = self.timeline.with_checkpoint(moment, kind)
        self.now = moment
        self._seconds_since_checkpoint = 0.0
        if kind != "auto":
            self.divergence = None
            if moment.step == 0:
                self.history = History().with_point(moment)

    def at(self, step: int) -> Moment:
        """The run as it stood at a step, with every change made there."""
        now = self.now
        if not 0 <= step <= now.step:
            raise InputError("at", f"must be a step that the run has reached, 0 to {now.step:,}")
        if step == now.step:
            return now
        return replay(self.timeline.until(step).checkpoints[-1].moment, step)

    def fork(self, step: int | None = None) -> "Run":
        """A new run that shares this one's past up to a step."""
        now = self.now if step is None else self.at(step)
        checkpoints = self.timeline.until(now.step).checkpoints
        return Run.restore(checkpoints, now, self.history.until(now.step), self.tables)
