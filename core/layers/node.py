"""A node is one operation at work on one batch: its arrays, and its steps forward and backward.

Arrays are matrices with a sample, or one position of a sample, in each row.
"""

import copy
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from backprop_playground.core.arrays import Array, Indices
from backprop_playground.core.formulas.shapes import Shape, is_sequence

# "load" runs once for a batch, "loss" after the forward pass, and "update" with the optimiser.
Phase = Literal["load", "forward", "loss", "backward", "update"]
Text = str | Callable[[Any], str]  # it may depend on the node


@dataclass(eq=False)
class Step:
    """A method of a node, with the words and the formula that explain it.

    The formula has an equation on each line, and names the node's arrays in braces. Where it is
    more than matrix arithmetic, `entries` says the same with indices, so that Step through can work
    out any entry (see walkthrough/algebra/syntax.py).
    """

    phase: Phase
    function: Callable[[Any], None]
    title: Text
    formula: Text
    why: Text
    entries: Text = ""
    owner: type["Node"] = field(init=False)
    name: str = field(init=False)

    def __set_name__(self, owner: type["Node"], name: str) -> None:
        self.owner, self.name = owner, name

    def __call__(self, node: "Node") -> None:
        self.function(node)

    def is_form_of(self, other: "Step") -> bool:
        """Whether this is that step, or overrides it."""
        return self.name == other.name and issubclass(self.owner, other.owner)

    def results(self, node: "Node") -> list[str]:
        """The arrays that it fills."""
        return re.findall(r"(?m)^\{(\w+)\} \+?=", node.text(self.formula))


def step(
    phase: Phase, title: Text, formula: Text, why: Text, entries: Text = ""
) -> Callable[[Callable[[Any], None]], Step]:
    return lambda function: Step(phase, function, title, formula, why, entries)


class Wire(NamedTuple):
    """What one node hands to the next, and its gradient."""

    values: Array
    gradient: Array
    shape: Shape
    symbol: str  # such as "a(2)"


class Batch(NamedTuple):
    """What all the nodes of a pass share."""

    rows: int
    training: bool  # dropout is on, and batch norm uses the batch's own statistics
    seed: int
    step: Indices  # the training loop counts it up, and then the part of the batch that this is
    depth: int
    bias: bool
    tokens: Array  # of sequences: one for each row, and −1 for padding
    present: Array  # likewise: 1, and 0 for padding
    allocate: Callable[..., Array]  # from a shape


class Site(NamedTuple):
    """Where a node stands."""

    layer: int
    below: Wire
    above: Wire
    parameters: Mapping[str, tuple[Array, Array]]  # by letter: values and gradient
    batch: Batch


class Node:
    """It takes `x` to `out`, and then `grad_out` back to `grad_x` and to its parameters.

    Steps run in the order in which they are written. The one that fills `grad_x` is left out
    where nothing needs it, if it is called `gradient_below`.
    """

    steps: ClassVar[dict[Phase, list[Step]]]
    letters: ClassVar[dict[str, str]] = {}  # for the arrays that it saves along the way
    stacked: ClassVar[tuple[str, ...]] = ()  # those with several blocks of rows for each sample
    compiles: ClassVar[bool] = False  # its steps use kernels only, and no other NumPy

    def __init_subclass__(cls) -> None:
        members = {name: it for base in cls.__mro__[::-1] for name, it in vars(base).items()}
        cls.steps = {}
        for it in members.values():
            if isinstance(it, Step):
                cls.steps.setdefault(it.phase, []).append(it)

    def __init__(self, site: Site, options: Any) -> None:
        self.site, self.options, self.layer = site, options, site.layer
        self.x, self.grad_x = site.below[:2]
        self.out, self.grad_out = site.above[:2]
        for letter, (values, gradient) in site.parameters.items():
            vars(self).update({letter: values, f"grad_{letter}": gradient})
        self.set_up()

    def set_up(self) -> None:
        """Read the options, and make room for what the steps save."""

    def array(self, *shape: int) -> Array:
        return self.site.batch.allocate(shape)

    def presence(self) -> Array:
        """For each row of `x`, 1, or 0 where a sequence is padded."""
        if is_sequence(self.site.below.shape):
            return self.site.batch.present
        return np.ones(len(self.x), self.x.dtype)

    def by_sample(self, name: str) -> Array:
        """One of its arrays as (samples, a sample's rows, columns)."""
        array: Array = getattr(self, name)
        if array.ndim == 3:  # by position first
            return array.swapaxes(0, 1)
        return array.reshape(self.site.batch.rows, -1, array.shape[1] if array.ndim == 2 else 1)

    def changed(self, **arrays: Any) -> Self:
        """A twin that has these in place of its own."""
        twin = copy.copy(self)
        vars(twin).update(arrays)
        return twin

    def sides(self) -> NDArray[Any]:
        """On which side of a kink each value lies; empty if the node is smooth."""
        return np.empty(0)

    def maps(self) -> dict[str, tuple[Array, Array]]:
        """Worth drawing, with their gradients: (samples, maps, positions, positions)."""
        return {}

    def gradient_parts(self) -> dict[str, Array]:
        """Terms that add up to `grad_x`, if they are worth seeing apart."""
        return {}

    def text(self, text: Text) -> str:
        return text(self) if callable(text) else text

    def symbol(self, name: str) -> str:
        """What the formulas call one of its arrays, such as ∇W(2)."""
        if name.startswith("grad_"):
            return "∇" + self.symbol(name.removeprefix("grad_"))
        wires = {"x": self.site.below.symbol, "out": self.site.above.symbol}
        return wires.get(name) or self.letters.get(name, name + "(k)").replace(
            "(k)", f"({self.layer})"
        )
