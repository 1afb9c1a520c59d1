"""Takes a moment to a later one through the training loop, and stops short of a divergence."""

import math
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from backprop_playground.core import compiled, limits
from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.shapes import is_sequence
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.passes import Call, downward, upward
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.training.loop import Routine, Workspace, train

MOST_ROWS_AT_ONCE = 100_000  # bounds the shuffles that are drawn ahead
PART_BYTES = 250_000  # of values; with their gradients, about what the second cache holds


class Divergence(NamedTuple):
    step: int  # the step that could not be taken; the run stays at the one before
    tensor: str  # the first one that overflowed, such as "a(3)", "loss" or "∇W(1)"


class Stretch(NamedTuple):
    end: Moment
    costs: Array  # of each step's batch
    divergence: Divergence | None


class Trainer:
    """Buffers, made once, for all moments with the same spec and data. One thread at a time."""

    def __init__(self, moment: Moment, loop_name: str | None = None, wait: bool = True) -> None:
        """The loop is "compiled" if it can be, or else "numpy", which rounds differently.

        Without `wait`, it does not wait for the compiler, and suits only until that is done.
        """
        self.spec, self.data = moment.spec, moment.data
        self.theta = aligned(moment.theta.shape, moment.theta.dtype)
        self.memory = aligned(moment.memory.shape, moment.theta.dtype)
        self.network, self.rule = moment.network.with_theta(self.theta), moment.rule
        full, train = self.routine(moment.batch_size), moment.data.train
        descent, ceiling = (
            moment.descent(self.theta, self.memory),
            limits.CEILING[self.spec.precision],
        )
        products = len(full.inputs) * self.network.architecture.work
        self.work = Workspace(descent, train.inputs, train.targets, full, full, ceiling, products)
        self.loaded: Moment | None = None  # whose numbers the buffers hold
        self.loops: dict[int, compiled.Loop] = {}  # by the size of an epoch's last batch
        self.stands_in = not (wait or loop_name or compiled.is_ready(self.work))
        if self.stands_in:
            threading.Thread(target=compiled.bind, args=[self.work], daemon=True).start()
        self.loop_name = "numpy" if self.stands_in else loop_name or "compiled"
        self.loop(moment)

    def suits(self, moment: Moment) -> bool:
        is_relieved = self.stands_in and compiled.is_ready(self.work)
        return moment.spec is self.spec and moment.data is self.data and not is_relieved

    def routine(self, rows: int) -> Routine:
        parts = 1 if self.rule else parts_for(self.network, rows)  # a mistake may count the rows
        seed = self.spec.seed
        record = Record(self.network, rows // parts, training=True, seed=seed, allocate=aligned)
        return Routine.of(record, self.rule, parts)

    def stretch(self, start: Moment, most_steps: int) -> Stretch:
        """Take up to `most_steps` steps: at least one, unless that one diverges."""
        steps = min(most_steps, max(1, MOST_ROWS_AT_ONCE // start.batch_size))
        if start.cursor % start.batch_size:  # a changed batch size: this epoch ends differently
            steps = min(steps, start.steps_left_in_epoch)
        if whole := self.attempt(start, steps):
            return whole

        # Runs are deterministic, so the last good step can be found by bisection.
        good, taken = Stretch(start, np.empty(0), None), 0
        while steps - taken > 1:
            middle = (taken + steps) // 2
            if shorter := self.attempt(start, middle):
                good, taken = shorter, middle
            else:
                steps = middle
        return good._replace(divergence=Divergence(good.end.step + 1, self.culprit(good.end)))

    def attempt(self, start: Moment, steps: int) -> Stretch | None:
        """None if any of the steps diverges."""
        epochs, cursor = position_after(start, steps)
        if start is not self.loaded:
            self.theta[...], self.memory[...] = start.theta, start.memory
        self.loaded = None
        costs = np.empty(steps + 1)
        order, rates = start.row_order(epochs + 1), start.learning_rates(steps)
        stayed_low = self.loop(start)(order, start.cursor, start.step, start.updates, rates, costs)
        if not (stayed_low and self.is_sound(self.theta) and is_finite(self.memory)):
            return None
        end = Moment(
            self.spec,
            self.data,
            self.theta.copy(),
            self.memory.copy(),
            step=start.step + steps,
            epoch=start.epoch + epochs,
            cursor=cursor,
            updates=start.updates + steps,
        )
        self.loaded = end
        return Stretch(end, costs[:steps], None)

    def loop(self, start: Moment) -> compiled.Loop:
        last_batch = (start.train_rows - start.cursor) % start.batch_size
        if last_batch not in self.loops:
            work = self.work._replace(short=self.routine(last_batch)) if last_batch else self.work
            loop = compiled.bind(work) if self.loop_name == "compiled" else None
            self.loop_name = "compiled" if loop else "numpy"
            self.loops[last_batch] = loop or np.errstate(all="ignore")(partial(train, work))
        return self.loops[last_batch]

    def is_sound(self, array: Array) -> bool:
        return bool(-self.work.ceiling < array.min() and array.max() < self.work.ceiling)

    def culprit(self, last: Moment) -> str:
        """The first tensor, in the order of computing, to break down in the step after `last`."""
        record = last.trace()
        theta, memory = last.updated(record.gradient)
        epochs, cursor = position_after(last, 1)
        after = Moment(
            last.spec, last.data, theta, memory, last.step + 1, last.epoch + epochs, cursor
        )
        tensors = [
            *results(upward(record, "forward", "loss")),
            *results(downward(record)),
            *((it.symbol, it.of(theta)) for it in last.network.tensors),
            *results(upward(after.trace(), "forward", "loss")),
        ]
        fallback = "loss" if is_finite(memory) else "the optimiser's memory"
        return next((name for name, array in tensors if not self.is_sound(array)), fallback)


def parts_for(network: Network, rows: int) -> int:
    """A batch that overflows the processor's cache is up to twice as fast in parts that fit.

    Each part costs a pass over the parameters. Its rows must not depend on those of the others,
    as they do under batch norm, or count for more, as longer sequences do.
    """
    plan = network.architecture
    mixes = is_sequence(plan.shapes[0]) or any(it.mixes_samples for it in plan.layers.values())
    if mixes or not network.mean:
        return 1
    least = max(PART_BYTES // network.theta.itemsize, 4 * plan.size)
    return next((it for it in range(rows * plan.cells // least, 1, -1) if rows % it == 0), 1)


def results(calls: Iterable[Call]) -> Iterator[tuple[str, Array]]:
    """What these steps fill, but for the activations: the sums beside them tell more."""
    for node, step, _ in calls:
        for name in step.results(node):
            symbol = "loss" if name == "losses" else node.symbol(name)
            if not symbol.lstrip("∇").startswith(("x", "h", "f", "g′")):
                yield symbol, getattr(node, name)


def is_finite(memory: Array) -> bool:
    """A running gradient that overflows takes θ with it; a running square only stalls it."""
    return not memory.size or math.isfinite(memory[-1].max())


def position_after(start: Moment, steps: int) -> tuple[int, int]:
    """How many epochs these steps complete, and the cursor that they leave."""
    if steps < start.steps_left_in_epoch:
        return 0, start.cursor + steps * start.batch_size
    epochs, batches = divmod(steps - start.steps_left_in_epoch, start.steps_per_epoch)
    return 1 + epochs, batches * start.batch_size


def aligned(shape: int | tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Zeros that start on a cache line, which vector loads would otherwise straddle."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * dtype.itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
