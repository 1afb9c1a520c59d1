"""Finds a way of calling that runs, by trying. A recipe asks for each thing that it must guess;
the guesses that got furthest into the code are the ones that are varied next."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

import numpy as np

from backprop_playground.core.checking.programs.running.effort import (
    EFFORT,
    TRIAL,
    seconds_since,
)
from backprop_playground.core.checking.programs.running.state import seed_everything
from backprop_playground.core.checking.programs.running.step import attempt
from backprop_playground.core.checking.programs.running.watchers import Ended, Watcher

Option = TypeVar("Option")
STALLED = 700  # trials that get no further
PATIENCE = 30_000  # values without a new site, after which the code is taken to be training


class Choices:
    def __init__(self, made: dict[str, int]) -> None:
        self.made = made
        self.asked: dict[str, int] = {}  # how many options each question had
        self.shapes: set[str] = set()  # the questions on which a verdict may hang
        self.taken: dict[str, Any] = {}

    def pick(self, question: str, options: Sequence[Option], shapes: bool = False) -> Option:
        self.asked.setdefault(question, len(options))
        if shapes:
            self.shapes.add(question)
        option = options[self.made.get(question, 0) % len(options)]
        self.taken[question] = option
        return option


class Progress(Watcher):
    def __init__(self) -> None:
        super().__init__(1)
        self.sites: set[int] = set()
        self.idle = 0
        self.latest: Any = None  # the last array

    def see(self, site: int, depth: int, value: Any) -> Any:
        self.idle = self.idle + 1 if site in self.sites else 0
        self.sites.add(site)
        if type(value) is np.ndarray:
            self.latest = value
        return super().see(site, depth, value)

    def turn(self, loop: int) -> bool:
        if self.idle > PATIENCE:
            raise Ended
        return super().turn(loop)


class Trial(NamedTuple):
    choices: Choices
    error: BaseException | None
    progress: int


class Search:
    def __init__(self, recipe: Callable[[Choices], object], seconds: float) -> None:
        self.recipe, self.seconds = recipe, seconds
        self.owed = 0  # trials that are made however long they take
        self.closest: Trial | None = None

    def __iter__(self) -> Iterator[Choices]:
        """Those that run without an error. The caller's work is not counted."""
        order, tried, best_at = count(), set[frozenset[tuple[str, int]]](), 0
        waiting: list[tuple[float, int, dict[str, int]]] = [(0, next(order), {})]
        while waiting and max(self.seconds, self.owed) > 0 and len(tried) < best_at + STALLED:
            made = heapq.heappop(waiting)[2]
            if (key := frozenset(made.items())) in tried:
                continue
            tried.add(key)
            self.owed -= 1
            spent = EFFORT.spent
            trial = self.run(made)
            if not self.closest or trial.progress > self.closest.progress:
                self.closest, best_at = trial, len(tried)
            questions = list(trial.choices.asked.items())
            for age, (question, options) in enumerate(reversed(questions)):
                if question not in made and (trial.error or question in trial.choices.shapes):
                    for i in range(1, options):
                        # Getting further counts for most, and then staying near the first guesses.
                        cost = -trial.progress + 3 * len(made) + 0.15 * i + 0.02 * age
                        heapq.heappush(waiting, (cost, next(order), {**made, question: i}))
            self.seconds -= seconds_since(spent)
            if not trial.error:
                yield trial.choices

    def run(self, made: dict[str, int]) -> Trial:
        EFFORT.spent += TRIAL
        choices, progress = Choices(made), Progress()
        seed_everything()
        error = attempt(lambda: self.recipe(choices), progress)
        return Trial(choices, error, len(progress.sites))
