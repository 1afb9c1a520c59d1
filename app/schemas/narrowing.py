"""Query parameters that make a large answer smaller."""

from typing import Annotated

from fastapi import Query

from backprop_playground.core.errors import InputError
from backprop_playground.core.network.network import Network

Layer = Annotated[int | None, Query(ge=1, description="Only this layer, counted from 1.")]
Sample = Annotated[
    int | None,
    Query(ge=0, description="One training row's loss alone, instead of the next mini-batch."),
]
Start = Annotated[int, Query(ge=0, description="Leave out the batch's rows before this one.")]
RowCount = Annotated[int | None, Query(ge=0, description="At most this many of its rows.")]


def chosen_layers(network: Network, layer: int | None) -> range:
    if layer is None:
        return range(1, network.depth + 1)
    if layer > network.depth:
        raise InputError(
            "layer", f"the network has layers 1 to {network.depth}; choose one of them"
        )
    return range(layer, layer + 1)
