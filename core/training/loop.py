"""The training loop. It runs as it stands, or compiled together with the steps that it calls."""

from typing import Any, NamedTuple

from backprop_playground.core.arrays import Array, Indices
from backprop_playground.core.formulas.kernels import copy, elementwise, jitable, run, take_rows
from backprop_playground.core.layers.mistake import Rule
from backprop_playground.core.network.output import OutputNode
from backprop_playground.core.network.passes import Call, downward, upward
from backprop_playground.core.network.record import Record
from backprop_playground.core.training.optimizers import Descent, descend


class Routine(NamedTuple):
    """What one training step does with a record, and the arrays that it begins and ends with.

    The record holds the batch, or one of its equal `parts` at a time, whose gradients are averaged.
    """

    inputs: Array
    targets: Array
    step: Indices
    forward: list[Call]
    cost: Array
    backward: list[Call]
    parts: int
    part_gradient: Array
    gradient: Array

    @classmethod
    def of(cls, record: Record, rule: Rule, parts: int) -> "Routine":
        is_fused = record.output.cross_entropy and not rule  # f − y needs no ∇f
        unused = OutputNode.output_gradient if is_fused else None
        backward = [it for it in downward(record, rule, to_inputs=False) if it.step is not unused]
        return cls(
            record.inputs,
            record.targets,
            record.batch.step,
            list(upward(record, "load", "forward", "loss")),
            record.output.cost,
            [*backward, *upward(record, "update")],
            parts,
            record.gradient,
            record.gradient if parts == 1 else record.batch.allocate(record.gradient.shape),
        )


class Workspace(NamedTuple):
    """What stays the same from one call of the loop to the next."""

    descent: Descent
    inputs: Array
    targets: Array
    full: Routine
    short: Routine  # for an epoch's last batch
    ceiling: float  # a cost this high has diverged
    products: int  # about how many multiply-adds a forward pass takes


@elementwise
def with_share(mean: Any, part: Any, share: float) -> Any:
    return mean + share * part


@jitable
def train(
    work: Workspace,
    order: Indices,
    cursor: int,
    step: int,
    updates: int,
    rates: Array,
    costs: Array,
) -> bool:
    """Take a step for each of `rates`, noting its batch's cost. False if a cost diverged.

    The forward pass runs once more at the end, to vouch for the state that is left.
    """
    rows = len(work.inputs)
    left_in_epoch = rows - cursor
    for i in range(len(rates) + 1):
        is_full = left_in_epoch >= work.full.parts * len(work.full.inputs)
        routine = work.full if is_full else work.short
        size, parts = len(routine.inputs), routine.parts
        costs[i] = 0
        if parts > 1:
            copy(0.0, out=routine.gradient)
        for part in range(parts):
            take_rows(work.inputs, order[cursor : cursor + size], out=routine.inputs)
            take_rows(work.targets, order[cursor : cursor + size], out=routine.targets)
            routine.step[0], routine.step[1] = step + i, part
            cursor += size

            run(routine.forward)
            costs[i] += routine.cost[0] / parts
            if i < len(rates):
                run(routine.backward)
            if parts > 1:
                with_share(routine.gradient, routine.part_gradient, 1 / parts, out=routine.gradient)

        if not costs[i] < work.ceiling:
            return False
        if i < len(rates):
            descend(work.descent, routine.gradient, rates[i], updates + i + 1)
        left_in_epoch = left_in_epoch - parts * size or rows
    return True
