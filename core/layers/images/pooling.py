"""What the two kinds of pooling share: one number from each window, channel by channel."""

import numpy as np
from pydantic import Field

from backprop_playground.core import limits
from backprop_playground.core.formulas.shapes import Shape
from backprop_playground.core.layers.images.windows import (
    pixels_under,
    window_counts,
)
from backprop_playground.core.layers.layer import Layer
from backprop_playground.core.layers.node import Node


class PoolingNode(Node):
    compiles = True

    def set_up(self) -> None:
        site, size, stride = self.site, self.options.size, self.options.step
        counts = site.above.shape[1:]
        windows = pixels_under(site.batch.rows, site.below.shape, counts, (size, size), stride)
        self.places = np.ascontiguousarray(windows.T)  # for each place, its pixel in every window
        self.at_place = self.array(*self.out.shape)


class Pooling(Layer):
    size: int = Field(default=2, ge=1, le=limits.WINDOW, description="A window's height and width.")
    stride: int | None = Field(
        default=None,
        ge=1,
        le=limits.WINDOW,
        description="From one window to the next; if left out, their size.",
    )

    @property
    def step(self) -> int:
        return self.stride or self.size

    def shape_after(self, below: Shape) -> Shape:
        counts = window_counts(below, self.size, self.step)
        return below[0], *counts

    def cells(self, below: Shape) -> int:
        channels, height, width = self.shape_after(below)
        return height * width * (channels + self.size**2)
