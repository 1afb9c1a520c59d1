"""What instrumented code reports to. The plain watcher lets it run as written."""

import builtins
import operator
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.programs.reading.sites import GIVEN
from backprop_playground.core.checking.programs.running.effort import (
    ARRAY,
    EFFORT,
    EVENT,
    TURN,
    Budget,
    price_of,
    price_of_array,
)
from backprop_playground.core.checking.programs.running.numbers import (
    as_numpy,
    is_array,
    like,
    overwrite,
)

HANGING = 8  # times as long as a run's budget should take
IN_PLACE: dict[str, Any] = {
    "Add": operator.iadd,
    "Sub": operator.isub,
    "Mult": operator.imul,
    "Div": operator.itruediv,
    "FloorDiv": operator.ifloordiv,
    "Mod": operator.imod,
    "Pow": operator.ipow,
    "MatMult": operator.imatmul,
    "BitAnd": operator.iand,
    "BitOr": operator.ior,
    "BitXor": operator.ixor,
    "LShift": operator.ilshift,
    "RShift": operator.irshift,
}


class Stopped(BaseException):
    """Ends a run of the user's code. Their `except Exception` does not catch it."""


class Ended(Stopped):
    """The run has done all that was wanted of it."""


class Watcher:
    depth = 0
    index = np.s_
    forgiving = suppress(Exception)

    def __init__(self, seconds: float = 3) -> None:
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        """Loops are stopped after this much more counted work."""
        self.budget = Budget(seconds)
        # What a library does for a program is not counted, and a loop of that would hang.
        self.hangs_at = time.thread_time() + HANGING * (seconds + 0.1)

    @contextmanager
    def paused(self) -> Iterator[None]:
        spent, began = EFFORT.spent, time.thread_time()
        try:
            yield
        finally:
            self.budget.end += EFFORT.spent - spent
            self.hangs_at += time.thread_time() - began

    @contextmanager
    def watching(self) -> Iterator[None]:
        names = vars(builtins)
        before, names["_watcher"] = names.get("_watcher", IDLE), self
        try:
            yield
        finally:
            names["_watcher"] = before

    def see(self, site: int, depth: int, value: Any) -> Any:
        kind: type = type(value)
        EFFORT.spent += price_of_array(site, value) if kind is np.ndarray else price_of(kind)
        return value

    def wrote(self, site: int, depth: int, value: Any) -> Any:
        """The result of an assignment such as `+=`, which may have been made in place."""
        return value

    def store(
        self, site: int, depth: int, value: Any, box: Any, index: Any, change: str | None, old: int
    ) -> None:
        """`box[index] = value`, or with a change such as `+=`."""
        EFFORT.spent += ARRAY
        whole = is_array(box)
        if change:
            before = box[index] if whole else self.see(old, self.depth, box[index])
            value = IN_PLACE[change](before, value)
            value = value if whole else self.wrote(site, depth, value)
        is_entry = whole and type(value) is np.ndarray and value.size == 1
        box[index] = value.item() if is_entry else value
        if whole:
            self.wrote(site, depth, box)

    def change(self, change: str, before: Any, value: Any) -> Any:
        return IN_PLACE[change](before, value)

    def divide(self, left: Any, right: Any, as_of_old: bool) -> Any:
        """Python 2 rounds whole numbers down. Code that relies on it for a size does not always
        show its age, so a quotient that is whole is always an int."""
        are_whole = type(right) is int and isinstance(left, int | np.integer)
        return (
            left // right
            if are_whole and right and (as_of_old or left % right == 0)
            else left / right
        )

    def single(self, value: Any) -> Any:
        return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value

    def of_a_table(self, value: Any) -> Any:
        """pandas now makes dummy columns boolean, and with them an array of objects."""
        if isinstance(value, np.ndarray) and value.dtype == object:
            with suppress(TypeError, ValueError):
                return (value + 0).astype(float)
        return value

    def ragged(self, value: Any) -> Any:
        """A list of arrays that differ in shape, such as a network's weights."""
        if hasattr(value, "iloc"):
            return self.of_a_table(np.asarray(value))
        is_list = isinstance(value, list) and all(isinstance(it, np.ndarray) for it in value)
        if not is_list or len({it.shape for it in value}) < 2:
            return value
        return np.fromiter(value, object)

    def each(self, site: int, depth: int, items: Any) -> Any:
        return items

    def returns(self, value: Any) -> Any:
        return value

    def end(self, value: Any = None) -> None:
        raise Ended

    def enter(self, loop: int) -> None:
        pass

    def turn(self, loop: int) -> bool:
        """Whether to leave the loop."""
        EFFORT.spent += TURN
        if self.budget.is_spent or time.thread_time() > self.hangs_at:
            raise Stopped("it took too long")
        return False

    def leave(self, loop: int) -> None:
        pass


IDLE = Watcher(1e9)


class Nudge(NamedTuple):
    site: int
    turn: int  # which of the times that the site is reached
    amount: Array


class Sampler(Watcher):
    """Keeps the values of a few sites, and may add a little to one."""

    def __init__(self, sites: Collection[int], nudge: Nudge | None = None, seconds: float = 3):
        super().__init__(seconds)
        self.sites = {*sites, nudge.site} if nudge else sites
        self.nudge = nudge
        self.values: dict[int, list[Array]] = defaultdict(list)

    def see(self, site: int, depth: int, value: Any) -> Any:
        super().see(site, depth, value)
        return self._sample(site, value, False) if site in self.sites else value

    def wrote(self, site: int, depth: int, value: Any) -> Any:
        return self._sample(site, value, True) if site in self.sites else value

    def _sample(self, site: int, value: Any, in_place: bool) -> Any:
        EFFORT.spent += EVENT
        numbers = np.array(np.nan)
        with suppress(TypeError, ValueError):
            numbers = as_numpy(value)
        if self.nudge and self.nudge[:2] == (site, len(self.values[site])):
            numbers = numbers + self.nudge.amount
            if not (in_place and overwrite(value, numbers)):
                value = like(value, numbers)
        self.values[site].append(numbers)
        return value


def show(site: int, value: Any, made_from: Sequence[Any] = ()) -> Any:
    """From our own code, as instrumented code would."""
    watcher = current_watcher()
    depth = watcher.depth
    for it in made_from:
        watcher.see(GIVEN, watcher.depth, it)
    return watcher.see(site, depth, value)


def current_watcher() -> Watcher:
    watcher: Watcher = vars(builtins)["_watcher"]
    return watcher
