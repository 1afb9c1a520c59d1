"""How the seeds of one cell did, taken together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array


class Spread(NamedTuple):
    """A value for each reading; None where there is no number to give."""

    median: list[float | None]
    low: list[float | None]
    high: list[float | None]


def spread(curves: Sequence[Array], higher_is_better: bool) -> Spread:
    """Each curve is one seed's, and is not finite from where it diverged.

    A diverged seed counts as the worst in the median: left out, it would flatter its cell.
    `low` and `high` span the others.
    """
    values = np.array(curves)
    sound = np.isfinite(values)
    ranked = np.sort(np.where(sound, values, -np.inf if higher_is_better else np.inf), axis=0)
    median = ranked[(len(values) - 1) // 2] / 2 + ranked[len(values) // 2] / 2
    low = values.min(axis=0, where=sound, initial=np.inf)
    high = values.max(axis=0, where=sound, initial=-np.inf)
    return Spread(finite(median), finite(low), finite(high))


def finite(values: Array) -> list[float | None]:
    return [it if abs(it) < np.inf else None for it in values.tolist()]
