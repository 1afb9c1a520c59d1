"""The wrong steps. Compare each with its namesake in backward.py."""

from collections.abc import Callable

import numpy as np

from backprop_playground.core.network.backward import penalized
from backprop_playground.core.network.forward import forward
from backprop_playground.core.network.losses import CROSS_ENTROPY, LOSSES
from backprop_playground.core.network.mistakes.mistake import Usual, WrongStep
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.outputs import OUTPUTS, SOFTMAX
from backprop_playground.core.network.record import Record

IDENTITY = list(OUTPUTS).index("identity")
SQUARED_ERROR = list(LOSSES).index("squared_error")
HALF_SQUARED_ERROR = list(LOSSES).index("half_squared_error")

Factor = Callable[[Network, Record], float]


def nothing(network: Network, record: Record, k: int, usual: Usual) -> None:
    pass


def scaled(tensor: str, factor: Factor) -> WrongStep:
    """The usual step, after which the record's `tensor` is multiplied."""

    def step(network: Network, record: Record, k: int, usual: Usual) -> None:
        usual.step(network, record, k)
        getattr(record, tensor)[k] *= factor(network, record)

    return step


def scaled_penalty(factor: Factor) -> WrongStep:
    def step(network: Network, record: Record, k: int, usual: Usual) -> None:
        by = factor(network, record)
        usual.step(network._replace(l1=by * network.l1, l2=by * network.l2), record, k)

    return step


def other_reduction(network: Network, record: Record) -> float:
    return len(record.y) if network.mean else 1 / len(record.y)


def sum_for_mean(network: Network, record: Record) -> float:
    return len(record.y) if network.mean else 1


def other_squared_error(network: Network, record: Record) -> float:
    return {SQUARED_ERROR: 0.5, HALF_SQUARED_ERROR: 2.0}.get(network.loss, 1.0)


def minus_one(network: Network, record: Record) -> float:
    return -1


def one_over_rows(network: Network, record: Record) -> float:
    return 1 / len(record.y)


def output_delta_without_derivative(network: Network, record: Record, k: int, usual: Usual) -> None:
    if network.loss == CROSS_ENTROPY:
        usual.step(network, record, k)
    else:
        delta_without_derivative(network, record, k, usual)


def output_delta_with_extra_derivative(
    network: Network, record: Record, k: int, usual: Usual
) -> None:
    usual.step(network, record, k)
    if network.loss == CROSS_ENTROPY:
        record.grad_a[k] *= record.h[k] * (1 - record.h[k])


def output_delta_by_diagonal(network: Network, record: Record, k: int, usual: Usual) -> None:
    if network.activation[k] == SOFTMAX:
        np.multiply(record.grad_h[k], record.h[k] * (1 - record.h[k]), record.grad_a[k])
    else:
        usual.step(network, record, k)


def delta_without_derivative(network: Network, record: Record, k: int, usual: Usual) -> None:
    record.slope[k].fill(1)
    record.grad_a[k][...] = record.grad_h[k]
    if record.mask[k].size:
        record.grad_a[k] *= record.mask[k]


def delta_at_activation(network: Network, record: Record, k: int, usual: Usual) -> None:
    a, record.a[k] = record.a[k], record.h[k]
    usual.step(network, record, k)
    record.a[k] = a


def delta_at_activation_before_dropout(
    network: Network, record: Record, k: int, usual: Usual
) -> None:
    kept = record.h.copy()
    kept[k] = record.h[k] * (1 - float(network.dropout[k])) if record.mask[k].size else record.h[k]
    delta_at_activation(network, record._replace(h=kept), k, usual)


def weight_gradient_from_pre_activation(
    network: Network, record: Record, k: int, usual: Usual
) -> None:
    np.dot(record.grad_a[k].T, record.a[k - 1] if k > 1 else record.h[0], record.grad_W[k])


def weight_gradient_of_linear_network(
    network: Network, record: Record, k: int, usual: Usual
) -> None:
    # A linear network has no use for slopes, so their memory holds its activations meanwhile.
    linear_h = record.slope
    if k == network.depth > 1:
        linear_h[1][...] = record.a[1] * record.mask[1] if record.mask[1].size else record.a[1]
        if k > 2:
            above = network._replace(
                depth=k - 2, W=network.W[1:], b=network.b[1:], activation=np.full(k, IDENTITY)
            )
            forward(above, record._replace(a=linear_h[1:], h=linear_h[1:], mask=record.mask[1:]))
    np.dot(record.grad_a[k].T, linear_h[k - 1] if k > 1 else record.h[0], record.grad_W[k])


def weight_gradient_transposed(network: Network, record: Record, k: int, usual: Usual) -> None:
    usual.step(network, record, k)
    if is_square(network, k):
        record.grad_W[k][...] = record.grad_W[k].T


def bias_gradient_collapsed(network: Network, record: Record, k: int, usual: Usual) -> None:
    usual.step(network, record, k)
    record.grad_b[k].fill(record.grad_b[k].sum())


def bias_gradient_of_zero(network: Network, record: Record, k: int, usual: Usual) -> None:
    record.grad_b[k].fill(0)


def gradient_below_untransposed(network: Network, record: Record, k: int, usual: Usual) -> None:
    weights = network.W[k].T if is_square(network, k) else network.W[k]
    np.dot(record.grad_a[k], weights, record.grad_h[k - 1])


def gradient_below_after_update(network: Network, record: Record, k: int, usual: Usual) -> None:
    updated = network.W.copy()
    updated[k] = network.W[k] - usual.learning_rate * record.grad_W[k]
    usual.step(network._replace(W=updated), record, k)


def gradient_below_after_penalized_update(
    network: Network, record: Record, k: int, usual: Usual
) -> None:
    updated, gradient = network.W.copy(), np.empty_like(network.W[k])
    penalized(gradient, record.grad_W[k], network.W[k], network.l1, network.l2)
    updated[k] = network.W[k] - usual.learning_rate * gradient
    usual.step(network._replace(W=updated), record, k)


def penalty_gradient_twice(network: Network, record: Record, k: int, usual: Usual) -> None:
    usual.step(network._replace(l1=2 * network.l1, l2=2 * network.l2), record, k)


def penalty_gradient_with_l2_twice(network: Network, record: Record, k: int, usual: Usual) -> None:
    usual.step(network._replace(l2=2 * network.l2), record, k)


def penalty_gradient_on_biases(network: Network, record: Record, k: int, usual: Usual) -> None:
    usual.step(network, record, k)
    penalized(record.grad_b[k], record.grad_b[k], network.b[k], network.l1, network.l2)


def is_square(network: Network, k: int) -> bool:
    units, below = network.W[k].shape
    return bool(units == below > 1)
