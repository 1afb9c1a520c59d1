"""A run: a network being trained, with its past."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from backprop_playground.core.data.dataset import Dataset
from backprop_playground.core.data.from_arrays import from_arrays
from backprop_playground.core.data.spec import DataSpec, TableData
from backprop_playground.core.data.table import Table
from backprop_playground.core.errors import InputError
from backprop_playground.core.runs import setup
from backprop_playground.core.runs.goal import Goal, Stopped
from backprop_playground.core.runs.history import History, Point
from backprop_playground.core.runs.moment import Moment, blank_memory
from backprop_playground.core.runs.progress import ProgressLine
from backprop_playground.core.runs.replay import past
from backprop_playground.core.runs.timeline import Checkpoint, Kind, Timeline
from backprop_playground.core.runs.trainer import Divergence, Trainer
from backprop_playground.core.runs.work import step_seconds
from backprop_playground.core.spec import LayerParameters, Spec, Training, TrainingChange
from backprop_playground.core.training.schedules import SCHEDULES

STRETCH_SECONDS = 0.04  # in the compiled loop at a time, between looks at the clock
PROGRESS_SECONDS = 0.25  # between reports, and the most that an interrupt takes back
SLOW_START = 10  # a step is taken to be this much slower than it should, until it is measured


class Run:
    """One thread at a time may change a run. `now`, `history` and `timeline` are immutable and
    only ever replaced, so any thread may read them meanwhile."""

    now: Moment
    history: History
    timeline: Timeline
    tables: setup.Tables | None = None
    divergence: Divergence | None = None
    _trainer: Trainer | None = None
    _next_point: tuple[tuple[Point, ...], int] = ((), 0)  # after these points, at this step
    _step_seconds = 0.0
    _seconds_since_checkpoint = 0.0

    def __init__(
        self,
        spec: Spec | Mapping[str, Any] | None = None,
        tables: setup.Tables | None = None,
        loaded: Dataset | None = None,
    ) -> None:
        """If the data that is already `loaded` is what the spec asks for, it is shared."""
        self.tables = tables
        spec = self._validated({} if spec is None else spec)
        self._start(spec, setup.load_data(spec, self.tables, loaded))

    def _validated(self, spec: Spec | Mapping[str, Any]) -> Spec:
        if isinstance(spec, Mapping) and "data" in spec:
            data, made = from_arrays(spec["data"])
            spec = {**spec, "data": data}
            if made:
                self.tables = partial(table_of, made, self.tables)
        return Spec.model_validate(spec)

    def _start(self, spec: Spec, data: Dataset) -> None:
        spec = setup.with_defaults(spec, data)
        spec = spec.model_copy(update={"training": scheduled_by(spec.training, 0)})
        setup.check_fit(spec, data)
        theta = setup.starting_theta(spec, setup.architecture_of(spec, data))
        self.now = Moment(spec, data, theta, blank_memory(spec, theta))
        self.history = History().with_point(self.now)
        self.timeline = Timeline.of([Checkpoint(self.now, "start", trained_here=True)])

    def restarted(self, changes: Mapping[str, Any]) -> "Run":
        """A new run with these fields of the spec changed. The same data is not loaded again."""
        run = Run.restore(self.timeline, self.now, self.history, self.tables)
        spec = run._validated(dict(self.now.spec) | dict(changes))
        run._start(spec, setup.load_data(spec, run.tables, self.now.data))
        return run

    @classmethod
    def restore(
        cls,
        timeline: Timeline,
        now: Moment,
        history: History,
        tables: setup.Tables | None = None,
    ) -> "Run":
        run = cls.__new__(cls)
        run.timeline, run.now, run.history = timeline, now, history
        run.tables = tables
        return run

    def advance(
        self,
        steps: int | None = None,
        epochs: int | None = None,
        target_loss: float | None = None,
        max_seconds: float | None = None,
    ) -> Stopped | None:
        """Train for `steps`, or to the end of `epochs` epochs, or with neither until a limit.

        `target_loss` is for the training cost, checked between epochs and after the last step.
        An interrupt leaves the run at a whole step, from which it can go on.
        """
        goal = Goal(steps, epochs, target_loss, max_seconds)
        is_counted = goal.steps is not None or epochs is not None
        progress = ProgressLine(self.now.step + goal.steps_left(self.now) if is_counted else None)
        whole = vars(self).copy()
        try:
            while not goal.done:
                self.pursue(goal, PROGRESS_SECONDS)
                whole = vars(self).copy()
                progress.show(self.now, self.history)
        except KeyboardInterrupt:
            self.__dict__ = whole | {"_trainer": None}
            raise
        finally:
            progress.close()
        return goal.stopped

    def pursue(self, goal: Goal, seconds: float = math.inf) -> None:
        """Train until the goal is done or, taking one step at least, until `seconds` are up."""
        pause = min(goal.deadline, time.perf_counter() + seconds)
        if self.now.cursor == 0 and goal.meets_target(self.now):
            goal.done, goal.stopped = True, "target"
        goal.done = goal.done or not goal.steps_left(self.now)
        while not goal.done:
            before, left = self.now, pause - time.perf_counter()
            self._train(goal.steps_until_check(before), min(STRETCH_SECONDS, left), goal.waits)
            goal.count(before, self.now, self.divergence is not None)
            if time.perf_counter() >= pause:
                break

    @property
    def trains_at_once(self) -> bool:
        """Whether the next steps need no compiler, and run at the compiled loop's speed."""
        trainer = self._trainer
        return trainer is not None and trainer.suits(self.now) and trainer.loop_name == "compiled"

    def _train(self, most_steps: int, seconds: float, waits: bool) -> None:
        start, trainer = self.now, self._trainer
        if not (trainer and trainer.suits(start)) or (waits and trainer.stands_in):
            self._trainer = trainer = Trainer(start, wait=waits)
            self._step_seconds = SLOW_START * step_seconds(start, trainer.loop_name)
        if self._next_point[0] is not self.history.points:
            step = self.history.next_point(start, self.timeline.changes[-1].step)
            self._next_point = self.history.points, step
        next_point = self._next_point[1]
        steps = min(most_steps, next_point - start.step, int(seconds / self._step_seconds))

        began = time.perf_counter()
        end, costs, self.divergence = trainer.stretch(start, max(steps, 1))
        if end is not start:
            elapsed = time.perf_counter() - began
            self._step_seconds = elapsed / len(costs)
            self._seconds_since_checkpoint += elapsed
            self.timeline = self.timeline.trained_on(start, trainer.loop_name)
            # The costs up to an edit are what a replay of them is checked against.
            edited = self.timeline.changes[-1][:2] == (start.step, "edit")
            self.history = self.history.with_costs(start.step, costs, new_span=edited)
            self.now = end
        if end.step == next_point or self.divergence:
            self.history = self.history.with_point(end)
        if self.timeline.is_due(end, self._seconds_since_checkpoint):
            self._keep(end, "auto")

    def change_training(self, change: TrainingChange | Mapping[str, Any]) -> None:
        """Keeps the weights. Another optimiser starts with an empty memory."""
        old, step = self.now.spec.training, self.now.step
        change = TrainingChange.model_validate(change)
        training = scheduled_by(change.applied_to(old), step)
        if "schedule_start" not in change.model_fields_set and starts_over(old, training, step):
            training = training.model_copy(update={"schedule_start": step})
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
        spec, plan = self.now.spec, self.now.network.architecture
        self.set_theta(setup.theta_from(parsed, spec, plan, self.now.theta, "layers"))

    def set_theta(self, theta: Any) -> None:
        """Replace all parameters by a vector laid out like `now.theta`."""
        precision = self.now.spec.precision
        if theta.shape != self.now.theta.shape:
            raise InputError("theta", f"must have {len(self.now.theta):,} numbers")
        setup.check_magnitude(theta, precision, "parameters")
        self._keep(replace(self.now, theta=theta.astype(precision)), "edit")

    def change_data(self, data: DataSpec | Mapping[str, Any]) -> None:
        """Keeps the weights, and starts the epoch again."""
        spec = self._validated(dict(self.now.spec) | {"data": data})
        dataset = setup.load_data(spec, self.tables)
        old = self.now.data
        if (dataset.shape, dataset.outputs) != (old.shape, old.outputs):
            raise InputError(
                "data",
                f"has {math.prod(dataset.shape)} inputs and {dataset.outputs} outputs, but the "
                f"network has {math.prod(old.shape)} and {old.outputs}; build a new network for it",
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
            self.history = self.history.measured_again(moment)

    def at(self, step: int) -> Moment:
        """The run as it stood at a step, with every change made there."""
        return deque(self.rewind(step), maxlen=1).pop()

    def rewind(self, step: int, near: Moment | None = None) -> Iterator[Moment]:
        """`at`, in short slices: the last moment is the answer. An earlier one can shorten it."""
        now = self.now
        if not 0 <= step <= now.step:
            raise InputError("at", f"must be a step that the run has reached, 0 to {now.step:,}")
        if step == now.step:
            return iter([now])
        return past(self.timeline, self.history, now, step, near)

    def fork(self, at: int | Moment | None = None) -> "Run":
        """A new run that shares this one's past up to a step, or a moment that `at` gave."""
        now = self.now if at is None else at if isinstance(at, Moment) else self.at(at)
        timeline, history = self.timeline.until(now.step), self.history.until(now.step)
        return Run.restore(timeline, now, history, self.tables)

    def history_at(self, moment: Moment) -> History:
        """The history up to a moment of this run, ending with a point for that moment."""
        return self.history.until(moment.step).with_point(moment)

    def used_tables(self) -> dict[str, Table]:
        """Those that it has ever trained on, by name."""
        data = (it.spec.data for it in self.timeline.changes)
        names = {it.table for it in data if isinstance(it, TableData)}
        return {name: table_of({}, self.tables, name) for name in sorted(names)}

    # The file format and the server belong to the application, which is loaded only if asked for.

    def save(self, path: str | PathLike[str]) -> None:
        """As a project file, with its past and its data. The playground opens it too."""
        from backprop_playground.app.projects.from_python import save

        save(self, Path(path))

    @staticmethod
    def load(path: str | PathLike[str]) -> "Run":
        from backprop_playground.app.projects.from_python import load

        return load(Path(path))

    def open(self, browser: bool = True) -> str:
        """Shows a copy of it in the playground, and returns the address."""
        from backprop_playground.app.projects.from_python import PLAYGROUND

        return PLAYGROUND.open(self, browser)

    def __copy__(self) -> "Run":
        twin = Run.__new__(Run)
        twin.__dict__ = vars(self).copy()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Without machine code, or the function that found its tables. Another machine may round
        differently, so it must check its replays."""
        stored = [replace(it, trained_here=False, proven={}) for it in self.timeline.checkpoints]
        return vars(self) | {
            "_trainer": None,
            "tables": partial(table_of, self.used_tables(), None),
            "timeline": replace(self.timeline, checkpoints=tuple(stored)),
        }

    def __repr__(self) -> str:
        return f"<Run {self.now.summary}{', diverged' if self.divergence else ''}>"

    def _repr_html_(self) -> str:
        from backprop_playground.core.notebook.pictures import of_run

        return of_run(self)


def table_of(own: Mapping[str, Table], others: setup.Tables | None, name: str) -> Table:
    if name in own:
        return own[name]
    if others is None:
        raise InputError("data.table", "no uploaded tables are available here")
    return others(name)


def scheduled_by(training: Training, step: int) -> Training:
    """Settings that were taken from a later step cannot have their schedule start there."""
    return training.model_copy(update={"schedule_start": min(training.schedule_start, step)})


def starts_over(old: Training, new: Training, step: int) -> bool:
    """A schedule starts where it is chosen, and again if a new rate or length finds it over."""
    if new.schedule != old.schedule:
        return True
    steps = np.array([step - new.schedule_start])
    is_over = SCHEDULES[new.schedule].share(steps, new.schedule_steps, new.schedule_factor)[0] == 0
    adjusted = (new.learning_rate, new.schedule_steps) != (old.learning_rate, old.schedule_steps)
    return bool(is_over) and adjusted
