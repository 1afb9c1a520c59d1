"""Each layer's weights and their gradient, thinned to what a heat map can show."""

import numpy as np
from pydantic import Field

from backprop_playground.core.inspection.reading import readings
from backprop_playground.core.model import Model
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.scores import spread

LONGEST_SIDE = 64
CELLS = 12_000  # in all layers together


class LayerMap(Model):
    """The entries at these units and inputs: all of them, or evenly spread on a wide layer."""

    layer: int
    shape: tuple[int, int] = Field(description="Of the whole matrix: units, inputs.")
    units: list[int]
    inputs: list[int]
    weights: list[list[float | None]]
    gradients: list[list[float | None]] = Field(description="On the next mini-batch.")


class Maps(Model):
    step: int
    layers: list[LayerMap]


def maps(moment: Moment) -> Maps:
    network, batch, layers = moment.network, moment.trace(), []
    side = min(LONGEST_SIDE, int((CELLS / network.depth) ** 0.5))
    for k in range(1, network.depth + 1):
        units, inputs = (spread(count, side) for count in network.W[k].shape)
        cells = np.ix_(units, inputs)
        layers.append(
            LayerMap(
                layer=k,
                shape=network.W[k].shape,
                units=units.tolist(),
                inputs=inputs.tolist(),
                weights=readings(network.W[k][cells]),
                gradients=readings(batch.grad_W[k][cells]),
            )
        )
    return Maps(step=moment.step, layers=layers)
