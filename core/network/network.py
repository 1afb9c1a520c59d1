"""A network is plain data: its parameters, and what it computes and minimises."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from backprop_playground.core.arrays import Array, Indices


class Network(NamedTuple):
    """Lists are indexed by layer, 1 … depth; entry 0 stands for the inputs and is empty."""

    depth: int  # L + 1, the output layer
    theta: Array  # every weight, then every bias; W and b are views of it
    weight_count: int
    W: list[Array]  # (units, units below)
    b: list[Array]  # (1, units)
    activation: Indices  # positions in OUTPUTS
    dropout: Array  # the share of each layer's units dropped while training
    loss: int  # position in LOSSES
    mean: bool  # the cost is the mean of the losses, not their sum
    l1: float
    l2: float

    @property
    def sizes(self) -> list[int]:
        return [self.W[1].shape[1], *(len(weights) for weights in self.W[1:])]

    def with_theta(self, theta: Array) -> "Network":
        W, b = split(theta, self.sizes)
        return self._replace(theta=theta, W=W, b=b)


def count_weights(sizes: Sequence[int]) -> int:
    return sum(below * units for below, units in pairwise(sizes))


def count_parameters(sizes: Sequence[int]) -> int:
    return count_weights(sizes) + sum(sizes[1:])


def split(flat: Array, sizes: Sequence[int]) -> tuple[list[Array], list[Array]]:
    """Views of each layer's weights and biases in a vector laid out like theta."""
    nothing = flat[:0].reshape(0, 0)
    W, b = [nothing], [nothing]
    weight_start, bias_start = 0, count_weights(sizes)
    for below, units in pairwise(sizes):
        W.append(flat[weight_start : weight_start + units * below].reshape(units, below))
        b.append(flat[None, bias_start : bias_start + units])
        weight_start += units * below
        bias_start += units
    return W, b
