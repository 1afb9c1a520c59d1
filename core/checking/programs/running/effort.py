"""The checker's budgets are of counted work, so that every machine gives the same verdict.

Work is counted in nanoseconds, at prices that were measured on real programs, and a budget of one
second takes about that long on a fast laptop. No clock is read.
"""

from functools import lru_cache
from typing import Any

from backprop_playground.core.checking.programs.reading.sites import SITES

# The prices
VALUE = 100  # that a program reads or computes
ARRAY = 700  # likewise
IN_LIBRARIES = {"pandas": 40_000, "jax": 20_000, "jaxlib": 20_000, "torch": 3_000}  # likewise
NUMBER = 2  # in an array that is computed or copied
TURN = 500  # of a loop
EVENT = 3_000  # a value that is entered in a trace, or kept as a sample
PART = 2_000  # of a program's state, noted or put back
RUN = 50_000  # of a step, besides its values
TRIAL = 500_000  # of a way of calling, besides its run
FIT = 30_000  # of claimed slopes to measured ones
GUESS = 50_000  # at an edit
EDIT = 2_000_000  # that is compiled


class WorkCount:
    spent = 0


EFFORT = WorkCount()


@lru_cache
def price_of(kind: type) -> int:
    return IN_LIBRARIES.get(str(kind.__module__).partition(".")[0], VALUE)


def price_of_array(site: int, array: Any) -> int:
    is_computed = array.base is None and not SITES[site].is_variable
    return ARRAY + NUMBER * int(array.size) if is_computed else ARRAY


class Budget:
    """Of all the work that is done from now on."""

    def __init__(self, seconds: float) -> None:
        self.end = EFFORT.spent + round(seconds * 1e9)

    @property
    def seconds_left(self) -> float:
        return (self.end - EFFORT.spent) / 1e9

    @property
    def is_spent(self) -> bool:
        return EFFORT.spent > self.end


def seconds_since(spent: int) -> float:
    return (EFFORT.spent - spent) / 1e9
