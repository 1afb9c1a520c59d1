"""Everything that one forward and one backward pass compute, layer by layer."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.network.network import Network, split


class Record(NamedTuple):
    """Lists are indexed by layer like a network's, and hold one sample per row.

    Each grad_* is the gradient of the objective with respect to what it names.
    """

    a: list[Array]  # pre-activations
    h: list[Array]  # activations, after dropout; h[0] is x and h[depth] is f(x)
    mask: list[Array]  # 0 or 1/(1 − rate) for each unit; empty where nothing is dropped
    y: Array  # targets
    losses: Array  # ℓ of each sample
    slope: list[Array]  # g′(a); not filled for an output that is softmax or fused with its loss
    grad_a: list[Array]
    grad_h: list[Array]  # grad_h[0] is ∇x; empty while training, which has no use for it
    grad_W: list[Array]
    grad_b: list[Array]
    gradient: Array  # laid out like theta; grad_W and grad_b are views of it
    shifted: Array  # softmax's a − max a
    normalizers: Array  # softmax's Σ exp(shifted)
    per_output: Array  # scratch, shaped like y
    per_row: Array  # scratch, shaped like losses

    def first(self, rows: int) -> "Record":
        """The same memory, for a shorter batch."""
        shortened = {
            name: [array[:rows] for array in value] if isinstance(value, list) else value[:rows]
            for name, value in self._asdict().items()
            if name not in ("grad_W", "grad_b", "gradient")
        }
        return self._replace(**shortened)  # type: ignore[arg-type]


def blank_record(
    network: Network,
    rows: int,
    *,
    dropout: bool = False,
    gradients: bool = True,
    allocate: Callable[..., Array] = np.empty,
) -> Record:
    """Room for a pass over `rows` samples. With `dropout`, the caller fills the masks."""
    sizes, dtype = network.sizes, network.theta.dtype
    nothing = np.empty((0, 0), dtype)

    def per_layer(first: int) -> list[Array]:
        return [nothing] * first + [allocate((rows, units), dtype) for units in sizes[first:]]

    gradient = allocate(len(network.theta) if gradients else 0, dtype)
    grad_W, grad_b = split(gradient, sizes) if gradients else ([], [])
    return Record(
        a=per_layer(1),
        h=per_layer(0),
        mask=[
            allocate((rows, units), dtype) if dropout and rate else nothing
            for units, rate in zip(sizes, network.dropout, strict=True)
        ],
        y=allocate((rows, sizes[-1]), dtype),
        losses=allocate(rows, dtype),
        slope=per_layer(1) if gradients else [],
        grad_a=per_layer(1) if gradients else [],
        grad_h=per_layer(0) if gradients else [],
        grad_W=grad_W,
        grad_b=grad_b,
        gradient=gradient,
        shifted=allocate((rows, sizes[-1]), dtype),
        normalizers=allocate(rows, dtype),
        per_output=allocate((rows, sizes[-1]), dtype),
        per_row=allocate(rows, dtype),
    )


def record_of(
    network: Network,
    inputs: Array,
    targets: Array | None = None,
    *,
    dropout: bool = False,
    gradients: bool = True,
) -> Record:
    """A record that holds these samples, ready for the forward pass."""
    record = blank_record(network, len(inputs), dropout=dropout, gradients=gradients)
    record.h[0][...] = inputs
    if targets is not None:
        record.y[...] = targets
    return record
