"""The same mathematics from the textbook definitions, differentiated by autograd.

Nothing here comes from the core, so a table entry without a twin here fails its tests.
"""

from types import SimpleNamespace

import autograd
import autograd.numpy as np
from autograd.scipy.special import erf, expit, logsumexp

FUNCTIONS = {
    "identity": lambda a: a,
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": lambda a: np.where(a > 0, a, 0.0),
    "leaky_relu": lambda a: np.where(a > 0, a, 0.01 * a),
    "elu": lambda a: np.where(a > 0, a, np.exp(a) - 1),
    "gelu": lambda a: a * (1 + erf(a / np.sqrt(2))) / 2,
    "silu": lambda a: a * expit(a),
    "softplus": lambda a: np.logaddexp(0.0, a),
    "sin": np.sin,
    "softmax": lambda a: np.exp(a - logsumexp(a, axis=1, keepdims=True)),
}

LOSS_TERMS = {
    "cross_entropy": lambda f, y: -y * np.log(f),
    "binary_cross_entropy": lambda f, y: -y * np.log(f) - (1 - y) * np.log(1 - f),
    "squared_error": lambda f, y: (f - y) ** 2,
    "half_squared_error": lambda f, y: (f - y) ** 2 / 2,
    "huber": lambda f, y: np.where(np.abs(f - y) < 1, (f - y) ** 2 / 2, np.abs(f - y) - 0.5),
}


def differentiate(spec, W, b, x, y, masks):
    """Every value and gradient of one batch, in float64, as dicts from layer number to array.

    W, b and masks are such dicts too. The gradient of an a or an h is that of a zero added to it.
    """
    names = dict(enumerate([*(layer.activation for layer in spec.hidden), spec.output], start=1))
    binary = (spec.output, spec.loss) == ("sigmoid", "cross_entropy")
    terms = LOSS_TERMS["binary_cross_entropy" if binary else spec.loss]
    training = spec.training

    def evaluate(W, b, zero_a, zero_h):
        a, h = {}, {0: x + zero_h[0]}
        for k, name in names.items():
            a[k] = np.dot(h[k - 1], W[k].T) + b[k] + zero_a[k]
            h[k] = FUNCTIONS[name](a[k]) * masks.get(k, 1.0) + zero_h[k]
        losses = np.sum(terms(h[len(names)], y), axis=1)
        cost = np.mean(losses) if training.reduction == "mean" else np.sum(losses)
        penalty = sum(
            training.l2 * np.sum(W[k] ** 2) / 2 + training.l1 * np.sum(np.abs(W[k])) for k in W
        )
        return SimpleNamespace(a=a, h=h, losses=losses, cost=cost, penalty=penalty)

    def objective(arguments):
        values = evaluate(*arguments)
        return values.cost + values.penalty

    zeros = {k: np.zeros((len(x), len(W[k]))) for k in W}
    arguments = (W, b, zeros, {0: np.zeros(x.shape), **zeros})
    result = evaluate(*arguments)
    result.grad_W, result.grad_b, result.grad_a, result.grad_h = autograd.grad(objective)(arguments)
    return result
