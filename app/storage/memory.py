"""Which runs and tables are in memory. Leaving it costs nothing: they are on disk."""

import gc
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from backprop_playground.app.errors import Refusal
from backprop_playground.app.settings import MB

IDLE_SECONDS = 60
RECENT_COUNT = 128
RECENT_BYTES = 400 * MB

NETWORK = "network"
Key = tuple[str, str, str]  # owner, kind (that, or a kind of file), id


@dataclass(frozen=True)
class _Use:
    thing: Any
    when: float


class Memory:
    """Holds what was used lately. Whatever is in use elsewhere stays findable, so that
    there are never two copies of one run."""

    def __init__(self, quota: int | None = None) -> None:
        self._quota = quota
        self._lock = threading.RLock()
        self._alive: WeakValueDictionary[Key, Any] = WeakValueDictionary()
        self._sizes: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._recent: OrderedDict[Key, _Use] = OrderedDict()

    def __len__(self) -> int:
        return len(self._alive)

    def find(self, key: Key) -> Any | None:
        with self._lock:
            thing = self._alive.get(key)
            if thing is not None:
                self._touch(key, thing)
            return thing

    def hold(self, key: Key, thing: Any, size: int) -> Any:
        """Returns the one copy: another thread may have loaded the same thing first."""
        with self._lock:
            thing = self._alive.setdefault(key, thing)
            self._sizes[thing] = size
            self._touch(key, thing)
            held = sum(self._sizes[use.thing] for use in self._recent.values())
            while len(self._recent) > (1 if held > RECENT_BYTES else RECENT_COUNT):
                held -= self._sizes[self._recent.popitem(last=False)[1].thing]
            return thing

    def forget(self, key: Key) -> None:
        with self._lock:
            self._recent.pop(key, None)
            self._alive.pop(key, None)

    def resize(self, key: Key, size: int) -> None:
        with self._lock:
            if (thing := self._alive.get(key)) is not None:
                self.hold(key, thing, size)

    def holds(self, key: Key) -> bool:
        return key in self._alive

    def release(self, key: Key) -> bool:
        """Let it go. False if it stays all the same, because it is in use."""
        with self._lock:
            self._recent.pop(key, None)
            return key not in self._alive

    def release_idle(self, seconds: float = IDLE_SECONDS) -> None:
        with self._lock:
            since = time.monotonic() - seconds
            for key in [key for key, use in self._recent.items() if use.when <= since]:
                del self._recent[key]

    def make_room(self, key: Key, size: int) -> bool:
        """Let the owner's idle things go until this one fits their quota. False if it does not."""
        quota, owner = self._quota, key[0]
        if quota is None:
            return True
        with self._lock:
            for idle in [other for other in self._recent if other[0] == owner and other != key]:
                if self._beside(key) + size <= quota:
                    return True
                del self._recent[idle]
            if size <= quota < self._beside(key) + size:
                gc.collect()
            return self._beside(key) + size <= quota

    def check_room(self, key: Key, size: int) -> None:
        """Only for what is new. What is stored always opens, however much it has grown."""
        if not self.make_room(key, size) and self._quota:
            advice = "close other tabs, or use" if size <= self._quota else "use"
            raise Refusal(
                413,
                "memory",
                f"this needs {size / MB:,.1f} MB, and your quota is {self._quota / MB:g} MB for "
                f"all that you have open; {advice} a smaller network or less data",
            )

    def _beside(self, key: Key) -> int:
        others = (
            thing for other, thing in self._alive.items() if other[0] == key[0] and other != key
        )
        return sum(self._sizes[thing] for thing in others)

    def _touch(self, key: Key, thing: Any) -> None:
        self._recent[key] = _Use(thing, time.monotonic())
        self._recent.move_to_end(key)
