"""The one mistake that convolution and both kinds of pooling share."""

import numpy as np

from backprop_playground.core.arrays import Indices
from backprop_playground.core.layers.images.average_pool import AveragePoolNode
from backprop_playground.core.layers.images.convolution import (
    ConvolutionNode,
    adding_back_to,
    window_pixels,
)
from backprop_playground.core.layers.images.max_pool import MaxPoolNode
from backprop_playground.core.layers.images.pooling import PoolingNode
from backprop_playground.core.layers.mistake import MISTAKES, Line, Mistake, Need, Usual
from backprop_playground.core.layers.node import Node

STEPS = ConvolutionNode.gradient_below, MaxPoolNode.gradient_below, AveragePoolNode.gradient_below


def last_to_cover(pixels: Indices) -> Indices:
    """The same windows, each left with only the pixels that no later one covers."""
    backwards = pixels.ravel()[::-1]
    _, last = np.unique(backwards, return_index=True)
    kept = np.full_like(backwards, -1)
    kept[last] = backwards[last]
    return kept[::-1].reshape(pixels.shape)


def overwrite(node: ConvolutionNode | PoolingNode, usual: Usual) -> None:
    if isinstance(node, ConvolutionNode):
        usual.step(adding_back_to(last_to_cover(window_pixels(node)), node))
    else:
        usual.step(node.changed(places=last_to_cover(node.places.T).T))


def overlaps(node: Node) -> bool:
    if not isinstance(node, ConvolutionNode | PoolingNode) or node.layer == 1:
        return False
    size, stride = node.options.size, node.options.stride
    return bool((stride or size) < size and len(node.out) > node.site.batch.rows)


MISTAKES["windows_overwrite"] = Mistake(
    "Overlapping windows overwrite",
    "A pixel that lay in several windows keeps only the last one's share: = stands for +=.",
    dict.fromkeys(STEPS, overwrite),
    [Line(it, "∇h(k−1)[window] = share", "∇h(k−1)[window] += share") for it in STEPS],
    [Need(Node, "No layer after the first has windows that overlap.", overlaps)],
)
