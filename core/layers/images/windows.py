"""Which pixels lie under each window that slides over an image."""

import numpy as np

from backprop_playground.core.arrays import Indices
from backprop_playground.core.formulas.shapes import Shape, in_words, is_image


def window_counts(shape: Shape, size: int, stride: int, padding: int = 0) -> tuple[int, int]:
    """Down and across."""
    if not is_image(shape):
        raise ValueError(f"needs an image, but is given {in_words(shape)}")
    down, across = ((length + 2 * padding - size) // stride + 1 for length in shape[1:])
    if min(down, across) < 1:
        raise ValueError(f"has a window of {size}×{size}, which does not fit {in_words(shape)}")
    return down, across


def pixels_under(
    samples: int, shape: Shape, counts: Shape, window: Shape, stride: int, padding: int = 0
) -> Indices:
    """A row for each window, with the rows of the batch's matrix that it covers; −1 is padding."""
    (height, width), (down, across) = shape[1:], (np.arange(it) - padding for it in window)
    y = (stride * np.arange(counts[0])[:, None] + down)[:, None, :, None]
    x = (stride * np.arange(counts[1])[:, None] + across)[None, :, None, :]
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    pixels: Indices = (y * width + x).ravel() + height * width * np.arange(samples)[:, None]
    pixels[:, np.flatnonzero(~inside)] = -1
    return pixels.reshape(-1, window[0] * window[1])
