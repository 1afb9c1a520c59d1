"""A cached property that may take long, for objects that several threads look at."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class once(Generic[T]):
    """Is worked out once for each object, and only those who ask the same object wait for it.

    In Python 3.11, `cached_property` makes the scores of a small network wait for those of a
    large one. In later versions it lets two threads do the same work.
    """

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        known, name = vars(instance), self._function.__name__
        with known.setdefault(f"_{name}_lock", threading.Lock()):
            if name not in known:
                known[name] = self._function(instance)
        value: T = known[name]
        return value
