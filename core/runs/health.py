"""Each layer's vital signs at one moment."""

from typing import NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.activations import ACTIVATIONS
from backprop_playground.core.formulas.kernels import length
from backprop_playground.core.network.network import Network, Tensor
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.probe import probe, unpadded

FLAT = 0.02  # a slope below this share of the slope at zero counts as saturated


class Health(NamedTuple):
    """One number for each of layers 1 … L+1."""

    gradient_norms: list[float]  # ‖∇W‖ on the next mini-batch; 0 for a layer with no weights
    update_ratios: list[float]  # ‖ΔW‖ / ‖W‖ of the next step; 0 while W is zero
    dead: list[float]  # the share of rectifying units that are off for every probed row
    saturated: list[float]  # the share of squashing units' values that lie in a flat tail


def weights_of(network: Network, k: int, flat: Array) -> Array:
    """Of a vector laid out like theta, all that layer k multiplies by. It may have none."""
    parts = [it.matrix(flat).ravel() for it in weight_tensors(network, k)]
    return parts[0] if len(parts) == 1 else np.concatenate([flat[:0], *parts])


def weight_tensors(network: Network, k: int) -> list[Tensor]:
    return [it for it in network.architecture.tensors_of(k) if it.role in ("weight", "gain")]


def sums_of(record: Record, k: int) -> Array:
    """a(k), with a column for each unit or channel."""
    return unpadded(record, record.sums[k].values)


def activation_names(moment: Moment) -> list[str]:
    """Of layers 1 … L+1."""
    return [*(layer.activation for layer in moment.spec.hidden), moment.spec.output]


@np.errstate(all="ignore")
def health(moment: Moment, batch: Record | None = None, probed: Record | None = None) -> Health:
    """Whoever already has the passes over the next mini-batch and the probed rows can give them."""
    network, batch = moment.network, batch or moment.trace()
    names = activation_names(moment)
    activations = filter(None, map(ACTIVATIONS.get, names))
    if any(it.rectifies or it.saturates for it in activations):
        probed = probed or probe(moment, gradients=False)
    vectors = moment.theta, batch.gradient, moment.updated(batch.gradient)[0] - moment.theta
    signs = Health([], [], [], [])
    for k, name in enumerate(names, start=1):
        size, gradient, change = (length(weights_of(network, k, it)) for it in vectors)
        signs.gradient_norms.append(gradient)
        signs.update_ratios.append(change / size if size else 0.0)
        signs.dead.append(dead_share(name, sums_of(probed, k)) if probed else 0.0)
        signs.saturated.append(saturated_share(name, sums_of(probed, k)) if probed else 0.0)
    return signs


def dead_share(name: str, a: Array) -> float:
    activation = ACTIVATIONS.get(name)
    if not (activation and activation.rectifies):
        return 0.0
    highest = a.max(axis=0)
    dead = (highest <= 0) & (np.abs(activation.derivative(highest)) < FLAT)
    # A smooth rectifier is flat for an instant at the bottom of its dip, and alive beside it.
    dead &= np.abs(activation.derivative(highest - 1)) < FLAT
    return float(np.count_nonzero(dead) / dead.size)


def saturated_share(name: str, a: Array) -> float:
    activation = ACTIVATIONS.get(name)
    if not (activation and activation.saturates):
        return 0.0
    flat = activation.derivative(a) < FLAT * activation.derivative(0.0)
    return float(np.count_nonzero(flat) / flat.size)
