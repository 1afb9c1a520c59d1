"""Does what a lesson says, to see whether its claims hold and its goals can be met."""

from collections.abc import Iterator

import numpy as np

from backprop_playground.app.lessons.blocks import Doing
from backprop_playground.app.lessons.expressions import evaluate, holds
from backprop_playground.app.lessons.lesson import Lesson, blaming
from backprop_playground.app.lessons.readings import Bench, Work
from backprop_playground.core.runs.run import Run


def after(lesson: Lesson, doing: Doing) -> Bench:
    setups = lesson.front.setups(doing.choose, doing.setup)
    runs = {name: Run(setup.spec) for name, setup in setups.items()}
    first = next(iter(setups))
    steps = doing.steps + doing.train * setups[first].epochs * runs[first].now.steps_per_epoch
    for run in runs.values():
        run.advance(steps)
    moments = {name: run.now for name, run in runs.items()}
    bench = lesson.front.bench(setups, moments, Work())
    pasted = "\n\n".join(str(np.asarray(evaluate(it, bench)).tolist()) for it in doing.paste)
    return lesson.front.bench(setups, moments, Work(answers=doing.answers, gradients=pasted))


def faults(lesson: Lesson) -> Iterator[str]:
    with blaming(lesson.file):
        start = after(lesson, Doing())
        for formula in lesson.live_formulas:
            evaluate(formula, start)
    for line, claim in lesson.claims.items():
        place = f"{lesson.file}, claim at line {line}"
        with blaming(place):
            bench = after(lesson, claim)
            yield from (f"{place}: “{it}” is false" for it in claim.holds if not holds(it, bench))
    for line, goal in lesson.goals.items():
        place = f"{lesson.file}, goal at line {line}"
        with blaming(place):
            if holds(goal.when, start):
                yield f"{place}: it is met before anything is done"
            if not holds(goal.when, after(lesson, goal.solution)):
                yield f"{place}: its solution does not meet it"
