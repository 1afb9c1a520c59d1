"""Networks that learn each kind of data under plain gradient descent."""

from typing import Any

from backprop_playground.core.data.examples import Examples


def network(
    units: list[int], activation: str, learning_rate: float, batch_size: int
) -> dict[str, Any]:
    return {
        "hidden": [{"units": count, "activation": activation} for count in units],
        "training": {"learning_rate": learning_rate, "batch_size": batch_size},
    }


PICTURES = network([128], "relu", 0.2, 16)
LARGE_PICTURES = network([64], "relu", 0.03, 32)
CLASSIFICATION = network([16], "tanh", 0.05, 16)
REGRESSION = network([32], "tanh", 0.01, 16)


def for_table(examples: Examples) -> dict[str, Any]:
    if examples.targets[0].kind == "number":
        return REGRESSION
    if examples.image_shape:
        return PICTURES if len(examples.inputs) <= 100 else LARGE_PICTURES
    return CLASSIFICATION
