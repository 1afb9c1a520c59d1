"""A run at one step. It never changes, so looking at it cannot disturb anything."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from backprop_playground.core import limits
from backprop_playground.core.arrays import Array, Indices
from backprop_playground.core.caching import once
from backprop_playground.core.data.dataset import Dataset
from backprop_playground.core.errors import InputError
from backprop_playground.core.formulas.chance import row_order
from backprop_playground.core.layers.mistake import Rule
from backprop_playground.core.network.mistakes import rule_for
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.passes import backward, cost, forward, penalty, record_of
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.scores import Score, Scores, passes, score
from backprop_playground.core.runs.setup import architecture_of, check_fit, in_precision, network_of
from backprop_playground.core.spec import Spec
from backprop_playground.core.training.optimizers import OPTIMIZERS, Descent, descend
from backprop_playground.core.training.schedules import SCHEDULES

ESTIMATE_ROWS = 2_000
ESTIMATE_WORK = 200_000_000  # rows × parameters
ESTIMATE_CELLS = 10_000_000  # rows × values


@dataclass(frozen=True, eq=False)
class Moment:
    spec: Spec
    data: Dataset
    theta: Array
    memory: Array  # the optimiser's vectors, one per row
    step: int = 0
    epoch: int = 0  # epochs completed
    cursor: int = 0  # rows of this epoch used so far
    updates: int = 0  # steps since the optimiser's memory was last cleared

    def __post_init__(self) -> None:
        self.theta.flags.writeable = self.memory.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is cached, whose views of theta a pickle would turn into copies."""
        return Moment, tuple(getattr(self, it.name) for it in fields(self))

    def __repr__(self) -> str:
        return f"<Moment {self.summary}>"

    def _repr_html_(self) -> str:
        from backprop_playground.core.notebook.pictures import of_moment

        return of_moment(self)

    @property
    def summary(self) -> str:
        return f"at step {self.step:,}, epoch {self.epoch:,}: {self.network.summary}"

    @cached_property
    def network(self) -> Network:
        return network_of(self.spec, self.data, self.theta)

    @property
    def rule(self) -> Rule:
        return rule_for(self.spec.training.backward, self.spec.training.learning_rate)

    @property
    def train_rows(self) -> int:
        return len(self.data.train.inputs)

    @property
    def batch_size(self) -> int:
        return min(self.spec.training.batch_size, self.train_rows)

    @property
    def steps_per_epoch(self) -> int:
        return -(-self.train_rows // self.batch_size)

    @property
    def steps_left_in_epoch(self) -> int:
        return -(-(self.train_rows - self.cursor) // self.batch_size)

    def row_order(self, epochs: int = 1) -> Indices:
        """The training rows in order of use, from the start of this epoch."""
        spec = self.spec
        return row_order(spec.seed, spec.training.shuffle, self.train_rows, self.epoch, epochs)

    @property
    def batch_rows(self) -> Indices:
        """The training rows that the next step will use."""
        return self.row_order()[self.cursor : self.cursor + self.batch_size]

    def learning_rates(self, steps: int = 1) -> Array:
        """η for each of the coming steps."""
        training = self.spec.training
        return training.learning_rate * SCHEDULES[training.schedule].share(
            np.arange(steps) + (self.step - training.schedule_start),
            training.schedule_steps,
            training.schedule_factor,
        )

    def question(self, sample: int | None = None) -> tuple[Network, Record]:
        """What a pass starts from: the next mini-batch, or one row without penalty or dropout."""
        network, train = self.network, self.data.train
        if sample is None:
            rows = self.batch_rows
            inputs, targets, seed = train.inputs[rows], train.targets[rows], self.spec.seed
            record = record_of(network, inputs, targets, training=True, seed=seed, step=self.step)
            return network, record
        if not 0 <= sample < self.train_rows:
            raise InputError("sample", f"must be a training row, 0 to {self.train_rows - 1:,}")
        alone = network.without_penalty()
        return alone, record_of(alone, train.inputs[[sample]], train.targets[[sample]])

    @np.errstate(all="ignore")
    def trace(self, sample: int | None = None, rule: Rule | None = None) -> Record:
        """Both passes on `question(sample)`, by the run's own backward rule or another."""
        _, record = self.question(sample)
        forward(record)
        cost(record)
        backward(record, self.rule if rule is None else rule)
        return record

    @np.errstate(all="ignore")
    def trace_each(
        self, inputs: Array, targets: Array, rule: Rule | None = None, to_inputs: bool = True
    ) -> Record:
        """Both passes without dropout, penalty or mean: each row's deltas are of its own loss."""
        record = record_of(replace(self.network, mean=False, l1=0.0, l2=0.0), inputs, targets)
        forward(record)
        cost(record)
        backward(record, self.rule if rule is None else rule, to_inputs)
        return record

    def descent(self, theta: Array, memory: Array) -> Descent:
        """The optimiser, set to work on these copies of theta and memory."""
        training = self.spec.training
        biases_learn = self.spec.bias and training.update_biases
        learning = self.network.architecture.end_of("bias" if biases_learn else "gain")
        m, v, *_ = *memory[:, :learning], theta[:0], theta[:0]
        return Descent(
            optimizer=list(OPTIMIZERS).index(training.optimizer),
            theta=theta[:learning],
            m=m,
            v=v,
            momentum=float(training.momentum),
            weight_decay=float(training.weight_decay),
            clip_norm=float(training.clip_norm or 0),
        )

    @np.errstate(all="ignore")
    def updated(self, gradient: Array) -> tuple[Array, Array]:
        """The theta and memory that the next step would leave, given this gradient."""
        theta, memory = self.theta.copy(), self.memory.copy()
        rate = float(self.learning_rates()[0])
        descend(self.descent(theta, memory), gradient.copy(), rate, self.updates + 1)
        return theta, memory

    @np.errstate(all="ignore")
    def run_forward(self, inputs: Array) -> Record:
        """Every layer's values for these prepared inputs, with dropout off."""
        record = record_of(self.network, inputs)
        forward(record)
        return record

    @np.errstate(all="ignore")
    def predict(self, inputs: Array) -> Array:
        return np.concatenate([record.h[-1].copy() for record in passes(self.network, inputs)])

    @once
    def scores(self) -> Scores:
        return self._scores(score(self.network, self.data, self.data.train))

    @property
    def estimate_rows(self) -> int | None:
        """How many training rows, and as many test rows, `estimate` uses; None for all."""
        work, cells = self.network.architecture.work, self.network.architecture.cells
        most = max(200, min(ESTIMATE_ROWS, ESTIMATE_WORK // work, ESTIMATE_CELLS // cells))
        return most if max(self.train_rows, len(self.data.test)) > most else None

    @once
    def estimate(self) -> Scores:
        """`scores`, from a sample of the rows where all of them would take long."""
        most = self.estimate_rows
        return self._scores(self._train_estimate, most) if most else self.scores

    @once
    def quick_scores(self) -> Scores:
        """From all the test rows, and as many training rows as `estimate` uses."""
        return self._scores(self._train_estimate)

    @once
    def _train_estimate(self) -> Score:
        return score(self.network, self.data, self.data.train, self.estimate_rows)

    def _scores(self, train: Score, test_rows: int | None = None) -> Scores:
        network, data = self.network, self.data
        return Scores(
            train,
            score(network, data, data.test, test_rows) if len(data.test.inputs) else None,
            penalty(network),
        )

    def to_arrays(self) -> dict[str, Any]:
        """With the spec and the data, this is the whole moment."""
        position = np.array([self.step, self.epoch, self.cursor, self.updates], np.int64)
        return {"theta": self.theta, "memory": self.memory, "position": position}

    @classmethod
    def from_arrays(cls, spec: Spec, data: Dataset, arrays: Mapping[str, Any]) -> "Moment":
        """The arrays may come from a file, and the compiled loop trusts them: check it all."""
        check_fit(spec, data)
        count = architecture_of(spec, data).size
        expected = {
            "theta": ((count,), spec.precision),
            "memory": ((OPTIMIZERS[spec.training.optimizer].memory, count), spec.precision),
            "position": ((4,), "int64"),
        }
        for name, (shape, dtype) in expected.items():
            array = arrays.get(name)
            if array is None or array.shape != shape or array.dtype != dtype:
                raise InputError(name, f"must be {dtype} of shape {shape}")
            if not np.isfinite(array).all():
                raise InputError(name, "must be finite")
        step, epoch, cursor, updates = arrays["position"].tolist()
        in_range = 0 <= min(epoch, updates) <= max(epoch, updates) <= step <= limits.STEPS
        if not (in_range and 0 <= cursor < len(data.train.inputs)):
            raise InputError("position", "is not a step of this run")
        data = in_precision(data, spec.precision)
        return cls(spec, data, arrays["theta"], arrays["memory"], step, epoch, cursor, updates)


def blank_memory(spec: Spec, theta: Array) -> Array:
    return np.zeros((OPTIMIZERS[spec.training.optimizer].memory, len(theta)), theta.dtype)
