"""The optimiser's update, shared between cores: each then keeps its own weights in its cache."""

from functools import partial
from typing import Any

from backprop_playground.core.compiled import kernels, team
from backprop_playground.core.compiled.linked import Linked, words_on_stack
from backprop_playground.core.compiled.memory import Matrix
from backprop_playground.core.compiled.values import FLOAT64, INT64, Value, either
from backprop_playground.core.formulas.kernels import CHOICES
from backprop_playground.core.training import optimizers
from backprop_playground.core.training.optimizers import Knobs

WORTH_SHARING = 30_000  # parameters

alone = partial(kernels.one_of, CHOICES[optimizers.optimize])


@Linked
def optimize_part(theta: Matrix, m: Matrix, v: Matrix, g: Matrix, words: Matrix) -> None:
    knobs = Knobs._make(words[1 + n].reinterpreted(FLOAT64) for n in range(len(Knobs._fields)))
    alone(words[0], theta, m, v, g, knobs, (theta, m, v))


def optimize(choice: Value, *arguments: Any) -> None:
    """Its `out` is θ, m and v themselves."""
    *vectors, knobs, _ = arguments
    size = vectors[0].size

    def in_parts() -> None:
        words, width = words_on_stack(1 + len(knobs)), team.part_of(size, 16)
        for n, it in enumerate([choice, *knobs]):
            words[n] = it.reinterpreted(INT64)
        team.share(
            optimize_part.address(vectors[0]),
            size.parts(width),
            lambda i: (*(it.part(0, 1, i * width, width) for it in vectors), words),
        )

    either(
        team.is_at_hand() & (size >= WORTH_SHARING), in_parts, partial(alone, choice, *arguments)
    )
