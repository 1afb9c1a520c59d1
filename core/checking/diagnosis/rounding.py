"""How coarsely numbers were written down, read off the numbers themselves."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array

SAMPLE = 100


class Digits(NamedTuple):
    """The most that any of the numbers has."""

    decimals: int
    figures: int
    fixed_point: bool  # more of them reach `decimals` than reach `figures`

    @property
    def last_place(self) -> float:
        return float(10.0**-self.decimals)

    @property
    def by_hand(self) -> bool:
        """Few enough digits to have been written down, and enough to calculate on with."""
        return self.figures <= 7 and max(self.figures, self.decimals) >= 2

    @np.errstate(divide="ignore")
    def slack(self, values: Array) -> Array:
        """Half a unit in the last place, whether that was set by decimals or by figures."""
        leading = np.floor(np.log10(np.abs(np.nan_to_num(values, posinf=0, neginf=0))))
        slack: Array = 0.5001 * np.maximum(self.last_place, 10.0 ** (leading + 1 - self.figures))
        return slack


def digits_of(arrays: Iterable[Array]) -> Digits | None:
    """None if there is nothing but zeros, which says nothing about rounding."""
    written = [digits_in(value) for array in arrays for value in sample_of(array)]
    if not written:
        return None
    decimals, figures = zip(*written, strict=True)
    fixed_point = decimals.count(max(decimals)) >= figures.count(max(figures))
    return Digits(max(0, *decimals), max(figures), fixed_point)


def sample_of(array: Array) -> Array:
    values: Array = array[np.isfinite(array) & (array != 0)]
    return values[:: len(values) // SAMPLE + 1]


def digits_in(value: float) -> tuple[int, int]:
    """Decimals and significant figures. 0.1234 stored as float32 still has four of each."""
    shortest = np.float32(value) if float(np.float32(value)) == value else value
    mantissa, exponent = np.format_float_scientific(shortest, trim="-").split("e")
    figures = sum(map(str.isdigit, mantissa))
    return figures - 1 - int(exponent), figures
