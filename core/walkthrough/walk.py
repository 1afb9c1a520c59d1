"""The passes of one training step, taken a call at a time so that each can be shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array, Indices
from backprop_playground.core.caching import once
from backprop_playground.core.errors import InputError
from backprop_playground.core.layers.mistake import Rule
from backprop_playground.core.layers.node import Node, Step
from backprop_playground.core.network.network import Network, Tensor
from backprop_playground.core.network.passes import (
    Call,
    downward,
    penalty,
    same_question,
    upward,
)
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.moment import Moment


class TakenStep(NamedTuple):
    """A step of a node, with twins of that node whose arrays no later step changes."""

    node: Node
    step: Step
    before: Node
    after: Node  # by the right step, even where a mistake is planted
    planted: Node | None = None  # by the mistake
    gradients: tuple[Array, Array] | None = None  # all of them, before and after the mistake


@dataclass(frozen=True, eq=False)
class Walk:
    moment: Moment
    sample: int | None  # a training row alone, or None for the next mini-batch
    follow: int | None  # the one sample of the batch that per-sample equations show; None for all
    record: Record
    steps: list[TakenStep]
    is_after: bool = False  # a forward pass with the updated parameters

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls,
        moment: Moment,
        sample: int | None = None,
        follow: int | None = None,
        rule: Rule | None = None,
    ) -> "Walk":
        _, record = moment.question(sample)
        if follow is not None and not 0 <= follow < record.batch.rows:
            last = record.batch.rows - 1
            raise InputError("follow", f"must be a place in the batch, 0 to {last:,}")
        record.gradient[...] = 0
        calls = [
            *upward(record, "forward", "loss"),
            *downward(record, moment.rule if rule is None else rule),
            *(upward(record, "update") if record.batch.training else ()),
        ]
        return cls(moment, sample, follow, record, [_take(call, record) for call in calls])

    @np.errstate(all="ignore")
    def after(self, theta: Array) -> "Walk":
        """The same samples and dropout masks, forward through other parameters."""
        record = same_question(self.record, self.network.with_theta(theta))
        steps = [_take(call, record) for call in upward(record, "forward", "loss")]
        return replace(self, record=record, steps=steps, is_after=True)

    @property
    def network(self) -> Network:
        return self.record.network

    @property
    def depth(self) -> int:
        return self.network.depth

    @once
    def rows(self) -> Indices:
        """The training rows that the passes were run on."""
        return self.moment.batch_rows if self.sample is None else np.array([self.sample])

    @once
    def owners(self) -> dict[int, Node]:
        """By layer, the node that has its parameters."""
        return {it.layer: it for it in self.record.nodes if it.site.parameters}

    @property
    def is_batch(self) -> bool:
        return self.record.batch.rows > 1

    @property
    def focus(self) -> int:
        """The sample to show where there is room for only one."""
        return self.follow or 0

    @property
    def is_next_step(self) -> bool:
        """Whether training would make exactly this update."""
        if self.sample is None:
            return True
        if self.moment.batch_rows.tolist() != [self.sample]:
            return False
        in_training = self.moment.question()[1].nodes  # with penalty and dropout
        return list(map(type, in_training)) == list(map(type, self.record.nodes))

    @property
    def is_penalized(self) -> bool:
        return bool(self.network.l1 or self.network.l2)

    @property
    def objective_letter(self) -> str:
        return "J" if self.record.losses.size > 1 or self.is_penalized else r"\ell"

    @property
    def cost(self) -> float:
        return float(self.record.output.cost[0])

    @property
    def objective(self) -> float:
        return self.cost + penalty(self.network)

    def learning(self, layer: int | None = None) -> Iterator[Tensor]:
        """The tensors that the optimiser moves."""
        biases_learn = self.moment.spec.training.update_biases
        for it in self.network.tensors:
            if (layer is None or layer == it.layer) and (biases_learn or it.role != "bias"):
                yield it

    @once
    def updated(self) -> tuple[Array, Array]:
        """The theta and the optimiser's memory that the step leaves."""
        return self.moment.updated(self.record.gradient)


def _take(call: Call, record: Record) -> TakenStep:
    node, step = call.node, call.step
    if not call.is_exact:
        every = [name for name, it in vars(node).items() if isinstance(it, np.ndarray)]
        before, right, gradient = _twin(node, every), _twin(node, every), record.gradient.copy()
        step(right)
        call()
        gradients = gradient, record.gradient.copy()
        return TakenStep(node, step, before, right, _twin(node, every), gradients)
    # Only a penalty adds to what an earlier step has filled, and only an update changes theta.
    is_rewritten = step.phase == "update" or record.network.l1 or record.network.l2
    shared = step.results(node) if is_rewritten else []
    before = _twin(node, shared)
    if step.phase == "update":  # theta is read-only
        step(after := _twin(node, shared))
        return TakenStep(node, step, before, after)
    call()
    return TakenStep(node, step, before, _twin(node, shared))


def _twin(node: Node, names: list[str]) -> Node:
    return (
        node.changed(**{name: np.array(getattr(node, name)) for name in names}) if names else node
    )
