"""Shuffles and dropout masks as pure functions of the seed and the epoch or step.

Nothing is drawn from a stream, so no way of splitting or inspecting a run can disturb them.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from backprop_playground.core.arrays import Array, Indices


def scramble(counter: Any) -> Any:
    """SplitMix64: neighbouring unsigned 64-bit counters give unrelated bits."""
    z = counter * 0x9E3779B97F4A7C15
    z ^= z >> 30
    z *= 0xBF58476D1CE4E5B9
    z ^= z >> 27
    z *= 0x94D049BB133111EB
    z ^= z >> 31
    return z


def kept(unit: Any, key: Any, draw: Any, threshold: Any) -> Any:
    """Whether a unit survives: 32 random bits against the rate, scaled to the same range."""
    return scramble(scramble(scramble(key) + draw) + unit) >> 32 >= threshold


def draw_mask(seed: int, draw: int, first: int, threshold: int, scale: float, out: Array) -> None:
    """For the units of a batch from the `first` on."""
    units = np.arange(first, first + out.size, dtype=np.uint64).reshape(out.shape)
    out[...] = kept(units, np.array([seed], np.uint64), draw, threshold) * scale


@lru_cache(maxsize=8)
def row_order(seed: int, shuffle: bool, rows: int, first_epoch: int, epochs: int) -> Indices:
    """The training rows in the order of use, epoch after epoch."""
    order = np.arange(rows, dtype=np.uint64)
    if not shuffle:
        return np.tile(order, epochs).view(np.int64)
    counters = np.arange(first_epoch * rows, (first_epoch + epochs) * rows, dtype=np.uint64)
    counters += scramble(np.array([seed], np.uint64))
    keys = scramble(counters).reshape(epochs, rows)
    # Each row's number rides in its key's low bits: a plain sort is faster than argsort. Signed
    # keys sort faster still, and in the same order once their top bit is flipped.
    low_bits = rows.bit_length()
    keys <<= low_bits
    keys ^= order | 1 << 63
    shuffled: Indices = keys.view(np.int64)
    shuffled.sort()
    shuffled &= (1 << low_bits) - 1
    return shuffled.ravel()
