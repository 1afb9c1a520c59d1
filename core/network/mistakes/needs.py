"""What a network must have for a mistake to show, and what to say when it does not."""

from backprop_playground.core.network.losses import CROSS_ENTROPY
from backprop_playground.core.network.mistakes.mistake import Need, Situation
from backprop_playground.core.network.mistakes.steps import (
    HALF_SQUARED_ERROR,
    IDENTITY,
    SQUARED_ERROR,
    is_square,
)
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.outputs import OUTPUTS, SOFTMAX


def is_softmax(network: Network) -> bool:
    return bool(network.activation[-1] == SOFTMAX)


def is_elementwise(network: Network) -> bool:
    return not is_softmax(network)


def is_half(network: Network) -> bool:
    return network.loss == HALF_SQUARED_ERROR


def hidden_activations(it: Situation) -> set[str]:
    return {list(OUTPUTS)[position] for position in it.network.activation[1:-1]}


def has_square_layer(it: Situation, first: int) -> bool:
    return any(is_square(it.network, k) for k in range(first, it.network.depth + 1))


HIDDEN_LAYER = Need(lambda it: it.network.depth > 1, "This network has no hidden layer.")
HIDDEN_ACTIVATION = Need(
    lambda it: bool(hidden_activations(it) - {"identity"}),
    "No hidden layer has an activation, so h = a and g′ = 1 anyway.",
)
CURVED_ACTIVATION = Need(
    lambda it: bool(hidden_activations(it) - {"identity", "relu", "leaky_relu"}),
    "The hidden slopes here depend only on the sign, and h has the sign of a.",
)
CROSS_ENTROPY_LOSS = Need(
    lambda it: it.network.loss == CROSS_ENTROPY, "The loss is not cross-entropy."
)
OTHER_LOSS = Need(
    lambda it: it.network.loss != CROSS_ENTROPY,
    "With cross-entropy, the output's derivative is already part of f − y.",
)
SQUARED_LOSS = Need(
    lambda it: it.network.loss in (SQUARED_ERROR, HALF_SQUARED_ERROR),
    "The loss is not a squared error.",
)
OUTPUT_FUNCTION = Need(
    lambda it: bool(it.network.activation[-1] != IDENTITY),
    "The output is linear, so its derivative is 1 anyway.",
)
SOFTMAX_OUTPUT = Need(lambda it: is_softmax(it.network), "The output is not softmax.")
SEVERAL_SAMPLES = Need(lambda it: it.rows > 1, "Over one sample, a sum and a mean are the same.")
BIASES = Need(lambda it: it.biases, "This network has no biases.")
SEVERAL_UNITS = Need(lambda it: max(it.network.sizes[1:]) > 1, "Every layer has just one unit.")
SQUARE_LAYER = Need(
    lambda it: has_square_layer(it, 1),
    "No layer is square; with any other shape this mistake raises an error at once.",
)
SQUARE_LAYER_ABOVE_FIRST = Need(
    lambda it: has_square_layer(it, 2),
    "No layer after the first is square; with any other shape this mistake raises an error.",
)
PENALTY = Need(lambda it: bool(it.network.l1 or it.network.l2), "There is no L1 or L2 penalty.")
