"""Each layer's vital signs at one moment."""

from typing import NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.network.activations import ACTIVATIONS, Activation
from backprop_playground.core.network.kernels import length
from backprop_playground.core.network.network import split
from backprop_playground.core.training.moment import Moment
from backprop_playground.core.training.scores import spread

PROBE_ROWS = 256
FLAT = 0.02  # a slope below this share of the slope at zero counts as saturated


class Health(NamedTuple):
    """One number for each of layers 1 … L+1."""

    gradient_norms: list[float]  # ‖∇W‖ on the next mini-batch
    update_ratios: list[float]  # ‖ΔW‖ / ‖W‖ of the next step; 0 while W is zero
    dead: list[float]  # the share of rectifying units that are off for every probed row
    saturated: list[float]  # the share of squashing units' values that lie in a flat tail


@np.errstate(all="ignore")
def health(moment: Moment) -> Health:
    network, record = moment.network, moment.trace()
    changes, _ = split(moment.updated(record.gradient)[0] - moment.theta, network.sizes)
    probe = moment.run_forward(moment.data.train.inputs[spread(moment.train_rows, PROBE_ROWS)])
    names = [*(layer.activation for layer in moment.spec.hidden), moment.spec.output]
    signs = Health([], [], [], [])
    for k, name in enumerate(names, start=1):
        size, activation = length(network.W[k]), ACTIVATIONS.get(name)
        signs.gradient_norms.append(length(record.grad_W[k]))
        signs.update_ratios.append(length(changes[k]) / size if size else 0.0)
        signs.dead.append(dead_share(activation, probe.a[k]))
        signs.saturated.append(saturated_share(activation, probe.a[k]))
    return signs


def dead_share(activation: Activation | None, a: Array) -> float:
    if not (activation and activation.rectifies):
        return 0.0
    highest = a.max(axis=0)
    dead = (highest <= 0) & (np.abs(activation.derivative(highest)) < FLAT)
    return float(np.count_nonzero(dead) / dead.size)


def saturated_share(activation: Activation | None, a: Array) -> float:
    if not (activation and activation.saturates):
        return 0.0
    flat = activation.derivative(a) < FLAT * activation.derivative(0.0)
    return float(np.count_nonzero(flat) / flat.size)
