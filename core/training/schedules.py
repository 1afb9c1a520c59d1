"""Schedules: the share of the learning rate that each step uses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backprop_playground.core.arrays import Array, Indices


@dataclass(frozen=True)
class Schedule:
    label: str
    about: str
    share: Callable[[Indices, int, float], Array]  # (steps, schedule_steps, schedule_factor)
    formula: str


def constant(steps: Indices, period: int, factor: float) -> Array:
    return np.ones(len(steps))


def stepped(steps: Indices, period: int, factor: float) -> Array:
    return np.power(factor, steps // period, dtype=np.float64)


def cosine(steps: Indices, period: int, factor: float) -> Array:
    return np.asarray(0.5 + 0.5 * np.cos(np.pi * np.minimum(steps / period, 1)))


SCHEDULES = {
    "constant": Schedule("Constant", "The learning rate never changes.", constant, r"\eta"),
    "step": Schedule(
        "Step",
        "Multiplies the learning rate by a factor at regular intervals.",
        stepped,
        r"\eta\,\gamma^{\lfloor t/T\rfloor}",
    ),
    "cosine": Schedule(
        "Cosine",
        "Eases the learning rate down to zero, where it stays.",
        cosine,
        r"\tfrac{\eta}{2}\left(1+\cos\frac{\pi\min(t,T)}{T}\right)",
    ),
}
