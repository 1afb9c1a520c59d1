"""An exercise worked through: one step, and then forward again to see what it gained."""

from dataclasses import replace

import numpy as np

from backprop_playground.core.errors import InputError
from backprop_playground.core.walkthrough.equation import Stage
from backprop_playground.core.walkthrough.forward_stages import forward_stages
from backprop_playground.core.walkthrough.hand.exercise import Exercise
from backprop_playground.core.walkthrough.stages import stages
from backprop_playground.core.walkthrough.walk import Walk


@np.errstate(all="ignore")
def solution(exercise: Exercise) -> list[Stage]:
    walk = Walk.of(exercise.moment())
    *step, _prediction = stages(walk)
    _given, *again = forward_stages(walk.after(walk.updated.theta))
    worked = [*step, _with_new_weights(again)]
    for stage in worked:
        if not all(np.isfinite(equation.result.values).all() for equation in stage.equations):
            raise InputError("layers", "the numbers overflow; use smaller weights or inputs")
    return worked if exercise.orientation == "Wx" else [_flipped(stage) for stage in worked]


def _with_new_weights(again: list[Stage]) -> Stage:
    return replace(
        again[-1],
        id="again",
        phase="update",
        title="Forward again, with the new parameters",
        why="The same input goes through once more, to see what the step did to the loss.",
        equations=tuple(
            replace(equation, caption="", definition="")
            for stage in again
            for equation in stage.equations
        ),
    )


def _flipped(stage: Stage) -> Stage:
    return replace(stage, equations=tuple(equation.flipped() for equation in stage.equations))
