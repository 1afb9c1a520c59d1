"""Convolution: one small dense layer, used again on every window of an image."""

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from backprop_playground.core import limits
from backprop_playground.core.arrays import Array, Indices
from backprop_playground.core.formulas.kernels import (
    add_rows,
    affine,
    column_sums,
    copy,
    matmul,
    put_rows,
    take_rows,
)
from backprop_playground.core.formulas.shapes import Shape
from backprop_playground.core.layers.forms import OnnxGraph, TorchForm
from backprop_playground.core.layers.images.windows import pixels_under, window_counts
from backprop_playground.core.layers.layer import ActivationName, Layer, Parameter
from backprop_playground.core.layers.mistake import Need, Usual, mistake
from backprop_playground.core.layers.node import Node, step


class ConvolutionNode(Node):
    compiles = True
    letters: ClassVar = {"windows": "U(k)"}
    W: Array  # a row for each channel: its kernel, place by place, with the channels below
    b: Array
    grad_W: Array
    grad_b: Array

    def set_up(self) -> None:
        samples, shape, counts = self.site.batch.rows, self.site.below.shape, self.site.above.shape
        size, stride, padding = self.options.size, self.options.stride, self.options.padding
        padded = shape[0], shape[1] + 2 * padding, shape[2] + 2 * padding
        self.pixels = pixels_under(samples, shape, padded[1:], (1, 1), 1, padding)
        # Each line of a window lies in one piece, so it is enough to know where it starts.
        self.lines = pixels_under(samples, padded, counts[1:], (size, 1), stride)
        self.padded, self.grad_padded = (self.array(len(self.pixels), shape[0]) for _ in range(2))
        self.windows = self.array(len(self.out), self.W.shape[1])
        self.grad_windows = self.array(*self.windows.shape)

    @step(
        "forward",
        "The kernels slide over the image",
        "{windows} = windows({x})\n{out} = {windows} · {W}ᵀ + {b}",
        "Every kernel takes a weighted sum of every window, with the same weights everywhere: it "
        "is a dense layer, used again at each place.",
        "{out}[n,o,i,j] = Σ_cuv {W}[o,c,u,v] "
        "× {x}[n,c,{stride}×i+u−{padding},{stride}×j+v−{padding}] + {b}[o]",
    )
    def weighted_sums(self) -> None:
        take_rows(self.x, self.pixels, out=self.padded)
        take_rows(self.padded, self.lines, out=self.windows)
        affine(self.windows, self.W, self.b, out=self.out)

    @step(
        "backward",
        "Kernel gradients",
        "{grad_W} = {grad_out}ᵀ · {windows}",
        "A kernel's entry is used in every window, so its gradient is a sum over all of them: the "
        "gradient at that place times the pixel that lay under the entry.",
        "{grad_W}[o,c,u,v] = Σ_nij {grad_out}[n,o,i,j] "
        "× {x}[n,c,{stride}×i+u−{padding},{stride}×j+v−{padding}]",
    )
    def weight_gradient(self) -> None:
        matmul(self.grad_out.T, self.windows, out=self.grad_W)

    @step(
        "backward",
        "Bias gradients",
        "{grad_b} = Σ {grad_out}",
        "A channel has one bias for all its places, so the gradients of all of them add up.",
    )
    def bias_gradient(self) -> None:
        column_sums(self.grad_out, out=self.grad_b)

    @step(
        "backward",
        "Back through the kernels",
        "{grad_windows} = {grad_out} · {W}\n{grad_x} = add_back({grad_windows})",
        "Each window gets its gradient back along the weights. A pixel lay in several windows, "
        "so it collects a share from each.",
        "{grad_x}[n,c,p,q] = Σ_oij {grad_out}[n,o,i,j] "
        "× {W}[o,c,p−{stride}×i+{padding},q−{stride}×j+{padding}]",
    )
    def gradient_below(self) -> None:
        matmul(self.grad_out, self.W, out=self.grad_windows)
        copy(0.0, out=self.grad_padded)
        add_rows(self.grad_windows, self.lines, out=self.grad_padded)
        put_rows(self.grad_padded, self.pixels, out=self.grad_x)


class Convolution(Layer):
    """Slides small kernels over an image, so that each finds its pattern anywhere in it."""

    label: ClassVar = "Convolution"
    node: ClassVar = ConvolutionNode

    kind: Literal["conv"]
    channels: int = Field(default=8, ge=1, le=limits.UNITS, description="One for each kernel.")
    size: int = Field(default=3, ge=1, le=limits.WINDOW, description="A kernel's height and width.")
    stride: int = Field(
        default=1, ge=1, le=limits.WINDOW, description="From one window to the next."
    )
    padding: int = Field(default=0, ge=0, le=limits.WINDOW, description="Zeros around the image.")
    activation: ActivationName = "relu"

    def shape_after(self, below: Shape) -> Shape:
        return self.channels, *window_counts(below, self.size, self.stride, self.padding)

    def parameters(self, below: Shape) -> list[Parameter]:
        return [
            Parameter("weights", "W", (self.channels, below[0], self.size, self.size)),
            Parameter("biases", "b", (self.channels,), "bias"),
        ]

    def cells(self, below: Shape) -> int:
        return math.prod(self.shape_after(below)[1:]) * (self.channels + below[0] * self.size**2)

    def torch(self, below: Shape) -> TorchForm:
        options = f"{self.size}, stride={self.stride}, padding={self.padding}"
        return TorchForm(f"nn.Conv2d({below[0]}, {self.channels}, {options})")

    def onnx(self, graph: OnnxGraph, x: str, below: Shape) -> str:
        W, b = graph.tensor("W"), graph.tensor("b")
        return graph.add("Conv", x, W, b, strides=[self.stride] * 2, pads=[self.padding] * 4)


# Mistakes

BELOW = "∇h(k−1) = add_back(W(k)ᵀ · ∇a(k))"
ABOVE_FIRST = "No convolution after the first layer has"


def window_pixels(node: ConvolutionNode, shape: Shape | None = None, **wrong: int) -> Indices:
    """The pixels of `x` under each window, had the layer these options."""
    site, options = node.site, node.options.model_copy(update=wrong)
    shape, window = shape or site.below.shape, (options.size, options.size)
    counts = site.above.shape[1:]
    return pixels_under(site.batch.rows, shape, counts, window, options.stride, options.padding)


def adding_back_to(pixels: Indices, node: ConvolutionNode) -> ConvolutionNode:
    every_pixel = np.arange(len(node.x))
    return node.changed(lines=pixels, pixels=every_pixel, grad_padded=np.empty_like(node.x))


@mistake(
    ConvolutionNode.gradient_below,
    "Stride forgotten",
    "On the way back the windows are placed one pixel apart, whatever the stride was.",
    "∇h(k−1)_{p+i} += W(k)_i · ∇a(k)_p",
    "∇h(k−1)_{s·p+i} += W(k)_i · ∇a(k)_p",
    Need(ConvolutionNode, f"{ABOVE_FIRST} a stride.", lambda n: n.layer > 1 < n.options.stride),
)
def stride_forgotten(node: ConvolutionNode, usual: Usual) -> None:
    usual.step(adding_back_to(window_pixels(node, stride=1), node))


@mistake(
    ConvolutionNode.gradient_below,
    "Kernel flipped",
    "The kernel is turned by half a turn once too often, or once too seldom.",
    "∇h(k−1) = add_back(flip(W(k))ᵀ · ∇a(k))",
    BELOW,
    Need(
        ConvolutionNode, f"{ABOVE_FIRST} a kernel past 1×1.", lambda n: n.layer > 1 < n.options.size
    ),
)
def kernel_flipped(node: ConvolutionNode, usual: Usual) -> None:
    by_place = node.W.reshape(len(node.W), -1, node.x.shape[1])
    usual.step(node.changed(W=by_place[:, ::-1].reshape(node.W.shape)))


@mistake(
    ConvolutionNode.gradient_below,
    "Padding cropped wrongly",
    "The padded gradient is cut from its corner, and not from its middle, so it is shifted.",
    "∇h(k−1) = padded[:H, :W]",
    "∇h(k−1) = padded[p:H+p, p:W+p]",
    Need(ConvolutionNode, f"{ABOVE_FIRST} padding.", lambda n: n.layer > 1 and n.options.padding),
)
def padding_cropped_wrongly(node: ConvolutionNode, usual: Usual) -> None:
    usual.step(adding_back_to(window_pixels(node, padding=0), node))


@mistake(
    ConvolutionNode.gradient_below,
    "Height taken for width",
    "The image's height and width change places, which shows only if they differ.",
    "∇h(k−1) = add_back(W(k)ᵀ · ∇a(k), width, height)",
    "∇h(k−1) = add_back(W(k)ᵀ · ∇a(k), height, width)",
    Need(
        ConvolutionNode,
        f"{ABOVE_FIRST} an oblong image.",
        lambda node: node.layer > 1 and len(set(node.site.below.shape[1:])) > 1,
    ),
)
def height_for_width(node: ConvolutionNode, usual: Usual) -> None:
    channels, height, width = node.site.below.shape
    usual.step(adding_back_to(window_pixels(node, (channels, width, height)), node))
