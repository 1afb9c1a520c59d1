"""Numbers so far from the rest of their column that they are slips, or codes such as −9999."""

from dataclasses import replace

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.data.table import Column

Bounds = tuple[float, float]

UNBOUNDED = (-np.inf, np.inf)
MIDDLE = (0.1, 0.9)
REACH = 20  # in widths of the middle: far enough to spare a long tail, such as that of incomes


def usual_bounds(values: Array) -> Bounds:
    """A column that is mostly one value has none: the others are all that it has to say."""
    known = values[~np.isnan(values)]
    low, high = np.quantile(known, MIDDLE).tolist() if len(known) else (0, 0)
    return (low - REACH * (high - low), high + REACH * (high - low)) if low < high else UNBOUNDED


def blanked(values: Array, bounds: Bounds) -> Array:
    if bounds == UNBOUNDED:
        return values
    return np.where((values < bounds[0]) | (values > bounds[1]), np.nan, values)


def without_outliers(column: Column) -> Column:
    return replace(column, values=blanked(column.values, usual_bounds(column.values)))
