"""One run as a graph: every floating-point value, and the values that it was made from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.programs.reading.sites import SITES, CodeSite
from backprop_playground.core.checking.programs.running.effort import (
    EFFORT,
    EVENT,
)
from backprop_playground.core.checking.programs.running.numbers import (
    as_numpy,
    is_array,
    is_numeric,
)
from backprop_playground.core.checking.programs.running.state import is_ragged
from backprop_playground.core.checking.programs.running.watchers import Stopped, Watcher

MOST_EVENTS = 150_000
MOST_NUMBERS = 60_000_000
SHAPE_ONLY = {"zeros_like", "ones_like", "empty_like", "full_like", "len", "shape", "size"}


class Event(NamedTuple):
    at: int  # the site
    turn: int
    value: Array
    inputs: tuple[int, ...]

    @property
    def site(self) -> CodeSite:
        return SITES[self.at]


class Trace(Watcher):
    """Values are told apart by identity, so it follows them through calls and containers.

    While an expression is evaluated its parts' events pile up in `pending`; `depth` is the height
    of that pile when the expression began.
    """

    def __init__(self, seconds: float = 1.5) -> None:
        super().__init__(seconds)
        self.events: list[Event] = []
        self.latest: dict[int, int] = {}  # by a value's id
        self.first: dict[int, int] = {}
        self.seen: dict[int, dict[int, int]] = defaultdict(dict)  # by site and turn
        self.turns: dict[int, int] = defaultdict(int)
        self.wholes: dict[int, set[int]] = {}  # the ints at each site, such as sizes
        self.objects: list[Any] = []  # kept alive, so that no id is used twice
        self.pending: list[int] = []
        self.returned: Any = None
        self.numbers = 0

    def see(self, site: int, depth: int, value: Any) -> Any:
        super().see(site, depth, value)
        inputs, facts = self._taken(site, depth), SITES[site]
        is_ours, self.returned = value is self.returned and value is not None, None
        if facts.operation in SHAPE_ONLY or is_ours:
            inputs = []
        if not facts.is_variable and (value is None or id(value) in self.latest):
            self._notice_changes(site, inputs)
        is_mask = isinstance(value, np.ndarray | np.integer) and value.dtype.kind in "bic"
        if is_numeric(value) or (
            is_mask and (inputs or id(value) in self.latest or value.dtype == bool)
        ):
            found = self._known(site, value)
            event = self._add(site, value, inputs) if found is None else found
            self.seen[site][self.turns[site] - 1] = event
            self.pending.append(event)
        elif isinstance(value, list | tuple) or is_ragged(value):
            if not facts.is_variable and inputs:
                for it in numbers_in(value):
                    if id(it) not in self.latest:
                        self._add(site, it, inputs)
            if facts.spread or is_ragged(value):
                self.pending += [self._read(site, it) for it in numbers_in(value)]
        elif type(value) is int:
            self.wholes.setdefault(site, set()).add(value)
        elif isinstance(value, Iterator):
            self.pending += inputs
        self.depth = len(self.pending)
        return value

    def wrote(self, site: int, depth: int, value: Any) -> Any:
        inputs = self._taken(site, depth)
        if is_numeric(value):
            self.seen[site][self.turns[site] - 1] = self._rewrite(site, value, inputs)
        self.depth = len(self.pending)
        return value

    def each(self, site: int, depth: int, items: Any) -> Iterator[Any]:
        inputs = self._taken(site, depth)
        self.depth = len(self.pending)
        return (self._item(site, it, inputs) for it in items)

    def returns(self, value: Any) -> Any:
        self.returned = value
        return value

    def _item(self, site: int, item: Any, inputs: list[int]) -> Any:
        for it in item if type(item) is tuple else [item]:
            if type(it) is tuple:
                self._item(site, it, inputs)
            elif is_numeric(it) and id(it) not in self.latest:
                self._add(site, it, [i for i in inputs if self.events[i].value.ndim > np.ndim(it)])
        return item

    def _taken(self, site: int, depth: int) -> list[int]:
        EFFORT.spent += EVENT
        self.turns[site] += 1
        inputs = self.pending[depth:]
        del self.pending[depth:]
        return inputs

    def _read(self, site: int, value: Any) -> int:
        found = self._known(site, value)
        return self._add(site, value, []) if found is None else found

    def _known(self, site: int, value: Any) -> int | None:
        found = self.latest.get(id(value))
        whole = self.latest.get(id(getattr(value, "base", None)), -1)
        if found is not None and whole > found and self.events[whole].inputs:
            return self._add(site, value, [found, whole])  # a view of what has changed since
        return found

    def _notice_changes(self, site: int, inputs: list[int]) -> None:
        """A call such as `np.add.at(a, …)` or `np.clip(a, out=a)` writes to its argument."""
        for i in inputs:
            array, old = self.objects[i], self.events[i].value
            is_current = is_array(array) and self.latest[id(array)] == i
            if is_current and not np.array_equal(as_numpy(array), old, equal_nan=True):
                self._rewrite(site, array, inputs)

    def _rewrite(self, site: int, value: Any, inputs: list[int]) -> int:
        event = self._add(site, value, inputs)
        base = getattr(value, "base", None)
        if id(base) in self.latest:
            self._add(site, base, [self.latest[id(base)], event])
            self.latest[id(value)] = event = self._add(site, value, [event])
        return event

    def _add(self, site: int, value: Any, inputs: list[int]) -> int:
        position, turn = len(self.events), self.turns[site] - 1
        is_bulk = isinstance(value, np.ndarray) and value.size * (turn + 1) > 2_000_000
        numbers = value if is_bulk else as_numpy(value)
        self.numbers += 0 if is_bulk else numbers.size
        if position > MOST_EVENTS or self.numbers > MOST_NUMBERS:
            raise Stopped("one step is too large to follow")
        self.events.append(Event(site, turn, numbers, tuple(dict.fromkeys(inputs))))
        self.objects.append(value)
        self.latest[id(value)] = position
        self.first.setdefault(id(value), position)
        return position

    def ancestors(self, events: Iterable[int]) -> set[int]:
        """With the events themselves."""
        found = set(events)
        waiting = list(found)
        while waiting:
            for it in self.events[waiting.pop()].inputs:
                if it not in found:
                    found.add(it)
                    waiting.append(it)
        return found

    def descendants(self, events: Iterable[int]) -> set[int]:
        """With the events themselves."""
        found = set(events)
        for i in range(min(found, default=len(self.events)), len(self.events)):
            if not found.isdisjoint(self.events[i].inputs):
                found.add(i)
        return found


def numbers_in(items: Any, depth: int = 3) -> Iterator[Any]:
    if len(items) <= 5_000:
        for it in items:
            if is_numeric(it):
                yield it
            elif depth and isinstance(it, list | tuple):
                yield from numbers_in(it, depth - 1)
