"""A flat slice through a data set, on which a network's answers can be drawn."""

from dataclasses import dataclass

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.data.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Plane:
    """Two raw columns, with all others at typical values.

    Data with one column has its target, in its own units, for a second axis.
    """

    preparation: Preparation
    axes: tuple[int, ...]
    names: tuple[str, str]
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    train_points: Array  # (rows, 2)
    test_points: Array

    def grid(self, size: int) -> Array:
        """Prepared inputs at the centres of size × size cells, top row first."""
        centres = (np.arange(size) + 0.5) / size
        x, y = np.meshgrid(
            np.interp(centres, (0, 1), self.x_range), np.interp(centres, (0, 1), self.y_range[::-1])
        )
        return self.inputs_at(np.column_stack([x.ravel(), y.ravel()]))

    def line(self, size: int) -> Array:
        """Prepared inputs at `size` even steps from one end of the first axis to the other."""
        return self.inputs_at(np.linspace(*self.x_range, size)[:, None])

    def inputs_at(self, points: Array) -> Array:
        encoding = self.preparation.encoding
        raw = np.tile(encoding.fills, (len(points), 1))
        for axis, values in zip(self.axes, points.T, strict=False):
            levels = len(encoding.sources[axis].levels)
            raw[:, axis] = np.rint(values).clip(0, levels - 1) if levels else values
        return self.preparation.inputs(raw)


def padded_range(values: Array) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    margin = 0.08 * (high - low) or max(1.0, 0.08 * abs(high))
    return low - margin, high + margin
