"""Mistakes: each replaces one or two steps of the exact backward pass."""

from dataclasses import dataclass

import numpy as np

from backprop_playground.core.network.backward import EXACT, Rule, Step
from backprop_playground.core.network.forward import forward
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.record import Record, record_of


@dataclass(frozen=True)
class Mistake:
    label: str
    about: str
    formula: str
    steps: dict[str, Step]


def weight_gradient_of_linear_network(network: Network, record: Record, k: int) -> None:
    linear = network._replace(depth=k - 1, activation=np.zeros_like(network.activation))
    twin = record_of(network, record.h[0], gradients=False)._replace(mask=record.mask)
    forward(linear, twin)
    np.dot(record.grad_a[k].T, twin.h[k - 1], record.grad_W[k])


def delta_without_derivative(network: Network, record: Record, k: int) -> None:
    record.slope[k][...] = 1
    record.grad_a[k][...] = record.grad_h[k] * (record.mask[k] if record.mask[k].size else 1)


MISTAKES = {
    "linear_shortcut": Mistake(
        "Linear shortcut",
        "The backward pass differentiates the network as if it had no hidden activations.",
        r"\nabla a^{(k)}=\nabla h^{(k)}",
        {"weight_gradient": weight_gradient_of_linear_network, "delta": delta_without_derivative},
    ),
}


def rule_for(name: str, learning_rate: float) -> Rule:
    """The backward pass that `training.backward` names."""
    return EXACT if name == "exact" else EXACT._replace(**MISTAKES[name].steps)
