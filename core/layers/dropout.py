"""An activation whose units are dropped at random while training.

It is inverted: the survivors are scaled up, so that evaluation needs no correction.
"""

from typing import ClassVar

import numpy as np

from backprop_playground.core.formulas.activations import activate, differentiate
from backprop_playground.core.formulas.chance import draw_mask
from backprop_playground.core.formulas.kernels import multiply
from backprop_playground.core.layers.activation import ActivationNode
from backprop_playground.core.layers.mistake import Need, Usual, mistake
from backprop_playground.core.layers.node import step


class DropoutNode(ActivationNode):
    letters: ClassVar = ActivationNode.letters | {"mask": "d(k)"}

    def set_up(self) -> None:
        super().set_up()
        batch = self.site.batch
        self.rate = float(self.options.dropout)
        self.seed, self.step, self.depth = batch.seed, batch.step, batch.depth
        self.mask = self.array(*self.x.shape)

    @step("load", "The mask", "{mask} = 0 or 1/(1 − rate)", "Each step drops other units.")
    def draw(self) -> None:
        draw = 1 + int(self.step[0]) * self.depth + self.layer
        first = int(self.step[1]) * self.mask.size
        draw_mask(
            self.seed, draw, first, int(self.rate * 2**32), 1 / (1 - self.rate), out=self.mask
        )

    @step(
        "forward",
        "Activations",
        "{out} = g({x}) ⊙ {mask}",
        "Each sum goes through the activation. Then dropout's mask silences some units for this "
        "step, and scales up the rest.",
    )
    def activations(self) -> None:
        activate(self.g, self.x, out=self.out)
        multiply(self.out, self.mask, out=self.out)

    @step(
        "backward",
        "Back through the activations",
        "{slope} = g′({x})\n{grad_x} = {grad_out} ⊙ {slope} ⊙ {mask}",
        "The gradient passes the same two gates as the signal did: the activation's slope, and "
        "dropout's mask. A dropped unit passes nothing back.",
    )
    def delta(self) -> None:
        differentiate(self.g, self.x, out=self.slope)
        multiply(self.grad_out, self.slope, out=self.grad_x)
        multiply(self.grad_x, self.mask, out=self.grad_x)


# Mistakes

DELTA = "∇a(k) = ∇h(k) ⊙ g′(a(k)) ⊙ d(k)"
DROPOUT = Need(DropoutNode, "No unit is dropped here.")


@mistake(
    DropoutNode.delta,
    "Dropout's mask not repeated",
    "Units that were dropped on the way forward still pass a gradient back.",
    "∇a(k) = ∇h(k) ⊙ g′(a(k))",
    DELTA,
    DROPOUT,
)
def dropout_mask_missing(node: DropoutNode, usual: Usual) -> None:
    usual.step(node.changed(mask=np.ones_like(node.mask)))


@mistake(
    DropoutNode.delta,
    "Dropout's scale not repeated",
    "The survivors were scaled up on the way forward, but their gradients are not.",
    "∇a(k) = ∇h(k) ⊙ g′(a(k)) ⊙ [d(k) > 0]",
    DELTA,
    DROPOUT,
)
def dropout_scale_missing(node: DropoutNode, usual: Usual) -> None:
    usual.step(node.changed(mask=np.sign(node.mask)))
