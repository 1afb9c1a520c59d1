"""How well a network does on many rows, with dropout off."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backprop_playground.core import limits
from backprop_playground.core.arrays import Array, Indices
from backprop_playground.core.data.dataset import Dataset, Rows
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.passes import cost, forward, loaded
from backprop_playground.core.network.record import Record

CELLS_AT_ONCE = 500_000  # rows × units; keeps a pass over a large table in the processor's cache
SMALL = 30_000  # values and parameters


class Score(NamedTuple):
    loss: float  # the cost over the rows; not finite if the network overflows on one of them
    accuracy: float | None
    r2: float | None


class Scores(NamedTuple):
    train: Score
    test: Score | None
    penalty: float


def passes(network: Network, inputs: Array, targets: Array | None = None) -> Iterator[Record]:
    """Forward passes over the rows, a block at a time. The next block overwrites a record."""
    cells = network.architecture.cells
    # Enough rows to be worth reading the weights for; an image or a sequence counts as many.
    least = 8 if network.architecture.shares_weights else 64
    block = max(1, min(least, limits.BATCH_CELLS // cells), CELLS_AT_ONCE // cells)
    if len(inputs) * cells + network.architecture.size < SMALL:
        with spare_record(network, len(inputs)) as record:
            forward(loaded(record, inputs, targets))
            yield record
        return
    for start in range(0, max(len(inputs), 1), block):
        rows = slice(start, start + block)
        if not (start and record.batch.rows == len(inputs[rows])):
            record = Record(network, len(inputs[rows]))
        forward(loaded(record, inputs[rows], None if targets is None else targets[rows]))
        yield record


@contextmanager
def spare_record(network: Network, rows: int) -> Iterator[Record]:
    """Wiring up a small network takes longer than its pass, so a few records are used again."""
    settings = network.output, network.loss, network.bias, network.mean, network.theta.dtype
    spares = spare_records(network.architecture, rows, *settings)
    try:
        record = spares.pop()
        record.network.theta[...] = network.theta
    except IndexError:  # none yet, or other threads have them
        record = Record(network.without_penalty().with_theta(network.theta.copy()), rows)
    yield record
    spares.append(record)


@lru_cache(maxsize=16)
def spare_records(*kind: Hashable) -> list[Record]:
    return []


@np.errstate(all="ignore")
def score(network: Network, data: Dataset, rows: Rows, most_rows: int | None = None) -> Score:
    """With `most_rows`, an estimate from that many evenly spread rows."""
    inputs, targets = rows.inputs, rows.targets
    if most_rows and len(inputs) > most_rows:
        chosen = spread(len(inputs), most_rows)
        inputs, targets = inputs[chosen], targets[chosen]
    summing = replace(network, mean=False)
    summed, count, right, blocks = 0.0, 0, 0, []
    for record in passes(summing, inputs, targets):
        summed += cost(record)
        present = record.present > 0  # a sequence has a target at each such position
        count += int(np.count_nonzero(present))
        if data.task == "classification":
            guessed, true = data.labels(record.h[-1]), data.labels(record.y)
            right += int(np.count_nonzero((guessed == true) & present))
        else:
            blocks.append(record.h[-1].copy())
    loss = summed / count if network.mean else summed * (len(rows.inputs) / len(inputs))
    if data.task == "classification":
        return Score(loss, right / count, None)
    return Score(loss, None, r_squared(np.concatenate(blocks), targets))


def r_squared(outputs: Array, targets: Array) -> float | None:
    """The share of the targets' variance that is explained; None if they have none."""
    variation = np.square(targets - targets.mean(axis=0), dtype=np.float64).sum()
    r2 = 1 - np.square(outputs - targets, dtype=np.float64).sum() / variation
    return float(r2) if np.isfinite(r2) else None


def spread(count: int, most: int) -> Indices:
    """At most `most` of `count` positions, evenly spaced."""
    chosen = min(count, most)
    return np.arange(chosen) * count // max(chosen, 1)
