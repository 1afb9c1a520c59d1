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
    rows: int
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
            parts * record.batch.rows,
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
def run_passes(work: Workspace, routine: Routine, batch: Indices, go_back: bool) -> float:
    """Returns the cost of these rows of the data."""
    size, parts, cost = len(routine.inputs), routine.parts, 0.0
    if parts > 1:
        copy(0.0, out=routine.gradient)
    for part in range(parts):
        rows = batch[part * size : (part + 1) * size]
        take_rows(work.inputs, rows, out=routine.inputs)
        take_rows(work.targets, rows, out=routine.targets)
        routine.step[1] = part

        run(routine.forward)
        cost += routine.cost[0]
        if go_back:
            run(routine.backward)
        if parts > 1:
            with_share(routine.gradient, routine.part_gradient, 1 / parts, out=routine.gradient)
    return cost / parts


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
        routine = work.full if left_in_epoch >= work.full.rows else work.short
        routine.step[0] = step + i
        batch = order[cursor : cursor + routine.rows]

        costs[i] = run_passes(work, routine, batch, i < len(rates))
        if not costs[i] < work.ceiling:
            return False
        if i < len(rates):
            descend(work.descent, routine.gradient, rates[i], updates + i + 1)

        cursor += len(batch)
        left_in_epoch = left_in_epoch - len(batch) or rows
    return True
