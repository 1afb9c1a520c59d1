"""When to measure a run for its history, so that measuring never takes the time of training."""

import time

from backprop_playground.core.runs.history import History
from backprop_playground.core.runs.moment import Moment

ALLOWANCE_SECONDS = 0.06  # enough for every point of a small network's run
REFILL = 0.005  # the share of the clock that measuring may take after that


class Recorder:
    """Points grow further apart as a run grows longer, and are skipped while time is short."""

    def __init__(self) -> None:
        self.seconds_left = ALLOWANCE_SECONDS
        self.refilled = time.perf_counter()
        self.sparing = False  # take only the points that are due, as on a crowded server

    def next_point(self, history: History, now: Moment) -> int:
        """The step at which training should pause for a point."""
        last = history.points[-1].step
        gap = last // 8 if self.can_afford() else last
        return last + max(now.steps_per_epoch, 20, gap)

    def wants_point(self, history: History, now: Moment) -> bool:
        """Whether one is worth it where training has paused anyway."""
        last = history.points[-1].step
        gap = max(min(now.steps_per_epoch, 10), last // 25)
        return not self.sparing and now.step - last >= gap and self.can_afford()

    def record(self, history: History, now: Moment) -> History:
        began = time.thread_time()
        history = history.with_point(now)
        self.seconds_left -= time.thread_time() - began
        return history

    def can_afford(self) -> bool:
        earlier, self.refilled = self.refilled, time.perf_counter()
        gained = REFILL * (self.refilled - earlier)
        self.seconds_left = min(ALLOWANCE_SECONDS, self.seconds_left + gained)
        return self.seconds_left > 0
