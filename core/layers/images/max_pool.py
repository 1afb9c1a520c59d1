"""Max pooling: the largest number of each window goes on, and takes all of its gradient."""

from typing import Any, ClassVar, Literal

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.kernels import add_rows, copy, elementwise, take_rows
from backprop_playground.core.formulas.shapes import Shape
from backprop_playground.core.layers.forms import OnnxGraph, TorchForm
from backprop_playground.core.layers.images.pooling import Pooling, PoolingNode
from backprop_playground.core.layers.mistake import Need, Usual, mistake
from backprop_playground.core.layers.node import step


@elementwise
def keep_larger(best: Any, winner: Any, value: Any, place: float) -> tuple[Any, Any]:
    """Of equals, the first stays."""
    return np.maximum(best, value), np.where(value > best, place, winner)


@elementwise
def if_winner(gradient: Any, winner: Any, place: float) -> Any:
    return np.where(np.abs(winner - place) < 0.5, gradient, 0)


class MaxPoolNode(PoolingNode):
    letters: ClassVar = {"winners": "m(k)"}

    def set_up(self) -> None:
        super().set_up()
        self.winners = self.array(*self.out.shape)  # the place of each window's maximum

    @step(
        "forward",
        "The largest of each window",
        "{out} = max(windows({x}))",
        "Only the strongest response in each window goes on, wherever in the window it was.",
        "{out}[n,c,i,j] = max_uv<{size} {x}[n,c,{step}×i+u,{step}×j+v]",
    )
    def maxima(self) -> None:
        take_rows(self.x, self.places[0], out=self.out)
        copy(0.0, out=self.winners)
        for i in range(1, len(self.places)):
            take_rows(self.x, self.places[i], out=self.at_place)
            keep_larger(self.out, self.winners, self.at_place, i, out=(self.out, self.winners))

    @step(
        "backward",
        "Back to the winners",
        "{grad_x} = to_winners({grad_out})",
        "A small change to a pixel that lost changes nothing, so the winner takes the window's "
        "whole gradient.",
        "{grad_x}[n,c,p,q] = Σ_ij {grad_out}[n,c,i,j] × [0 ≤ q−{step}×j < {size}] "
        "× [{winners}[n,c,i,j] = {size}×(p−{step}×i)+q−{step}×j]",
    )
    def gradient_below(self) -> None:
        copy(0.0, out=self.grad_x)
        for i in range(len(self.places)):
            if_winner(self.grad_out, self.winners, i, out=self.at_place)
            add_rows(self.at_place, self.places[i], out=self.grad_x)

    def sides(self) -> Array:
        return self.winners.copy()


class MaxPool(Pooling):
    """Shrinks an image by keeping the largest number in each window."""

    label: ClassVar = "Max pooling"
    node: ClassVar = MaxPoolNode

    kind: Literal["max_pool"]

    def torch(self, below: Shape) -> TorchForm:
        return TorchForm(f"nn.MaxPool2d({self.size}, stride={self.step})")

    def onnx(self, graph: OnnxGraph, x: str, below: Shape) -> str:
        return graph.add("MaxPool", x, kernel_shape=[self.size] * 2, strides=[self.step] * 2)


# Mistakes


@mistake(
    MaxPoolNode.gradient_below,
    "Maximum's gradient to the whole window",
    "Every pixel of a window gets the gradient, though only the largest went on.",
    "∇h(k−1) = add_back(∇a(k))",
    "∇h(k−1) = to_winners(∇a(k))",
    Need(
        MaxPoolNode,
        "No max pooling comes after the first layer.",
        lambda node: node.layer > 1 < node.options.size,
    ),
)
def maximum_to_whole_window(node: MaxPoolNode, usual: Usual) -> None:
    node.grad_x.fill(0)
    for pixels in node.places:
        add_rows(node.grad_out, pixels, out=node.grad_x)
