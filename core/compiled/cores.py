"""When a large step may use more cores: while they are idle, and it gains by them."""

import ctypes
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

MOST_HELPERS = 3
JUDGED_SECONDS = 0.2 if os.name == "nt" else 0.03  # the CPU clock of Windows is coarse
FAIR_SHARE = 0.8  # a thread that gets less of its core than this is competing for it
FIRST_REST, LONGEST_REST = 0.1, 16.0
TRIES_ALONE = 3


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores or 1, int(asked)) if asked.isdecimal() and int(asked) else cores or 1


@dataclass
class Pace:
    """Of one loop without help. Cores that share no cache can be slower together than one alone."""

    seconds: float = math.inf  # for a step, at best
    tries: int = 0


class Helpers:
    """Threads that wait in compiled code for calls to make, for as long as a loop wants them."""

    def __init__(self) -> None:
        self.board = (ctypes.c_int64 * 8)()  # its first word says how many are wanted
        self._count = self._loops = 0
        self._turns = threading.Semaphore(0)
        self._counting = threading.Lock()
        self._offered = self._used = 0.0  # seconds on the clock and on the processor
        self._saved = 0.0
        self._rest, self._resting_until = FIRST_REST, 0.0

    def start(self, help_out: Callable[[int], None], count: int) -> None:
        def work() -> None:
            while self._turns.acquire():
                with self._measured():
                    help_out(0)

        for _ in range(count):
            threading.Thread(target=work, name="helper", daemon=True).start()
        self._count = count

    @contextmanager
    def offered(self, alone: Pace | None, steps: int) -> Iterator[None]:
        """Around every loop; small ones have no pace. Only a loop that runs by itself is helped."""
        with self._counting:
            self._loops += 1
            began = time.perf_counter()
            is_idle = self._count and self._loops == 1 and began >= self._resting_until
            is_helped = bool(is_idle and alone and alone.tries >= TRIES_ALONE)
            self.board[0] = self._count * is_helped
        try:
            if is_helped:
                self._turns.release(self._count)
            with self._measured() if is_helped else nullcontext():
                yield
        finally:
            with self._counting:
                self._loops -= 1
                self.board[0] = 0
                seconds = time.perf_counter() - began
                if alone and is_helped:
                    self._saved += alone.seconds * steps - seconds
                    self._judge()
                elif alone:
                    alone.seconds = min(alone.seconds, seconds / steps)
                    alone.tries += 1

    @contextmanager
    def _measured(self) -> Iterator[None]:
        began, had = time.perf_counter(), time.thread_time()
        yield
        self._offered += time.perf_counter() - began
        self._used += time.thread_time() - had

    def _judge(self) -> None:
        """Where help is in the way, stay away for longer each time."""
        if self._offered < JUDGED_SECONDS:
            return
        if self._used < FAIR_SHARE * self._offered or self._saved < 0:
            self._resting_until = time.perf_counter() + self._rest
            self._rest = min(2 * self._rest, LONGEST_REST)
        else:
            self._rest = FIRST_REST
        self._offered = self._used = self._saved = 0.0


HELPERS = Helpers()
