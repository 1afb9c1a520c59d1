"""Optional inputs computed from the one or two coordinates of a point."""

from dataclasses import dataclass

import numpy as np

from backprop_playground.core.arrays import Array


@dataclass(frozen=True)
class Feature:
    """A product of raw columns, or its sine: plain data, so that exports can carry it."""

    label: str
    formula: str
    factors: tuple[int, ...]
    sine: bool = False

    @property
    def columns_needed(self) -> int:
        return max(self.factors) + 1

    def __call__(self, raw: Array) -> Array:
        product: Array = raw[:, self.factors].prod(axis=1)
        return np.sin(product) if self.sine else product


FEATURES = {
    "x1": Feature("x₁", "x_1", (0,)),
    "x2": Feature("x₂", "x_2", (1,)),
    "x1_squared": Feature("x₁²", "x_1^2", (0, 0)),
    "x2_squared": Feature("x₂²", "x_2^2", (1, 1)),
    "x1_x2": Feature("x₁x₂", "x_1 x_2", (0, 1)),
    "sin_x1": Feature("sin x₁", r"\sin x_1", (0,), sine=True),
    "sin_x2": Feature("sin x₂", r"\sin x_2", (1,), sine=True),
}
