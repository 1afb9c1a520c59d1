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


PICTURES = network([128], "relu", 0.25, 16)
LARGE_PICTURES = network([64], "relu", 0.03, 32)
CLASSIFICATION = network([16], "tanh", 0.05, 16)
# Small steps of a wide ReLU layer are slow to overfit a short, noisy table. Elsewhere tanh does
# better: it bends sooner to a curve, and stays bounded on wild values and many alike columns.
NOISY_REGRESSION = network([100], "relu", 0.003, 16)
REGRESSION = network([32], "tanh", 0.01, 16)


def for_table(examples: Examples) -> dict[str, Any]:
    if examples.targets[0].kind == "number":
        may_overfit = len(examples.targets[0].values) <= 2000 and 5 <= len(examples.inputs) <= 25
        return NOISY_REGRESSION if may_overfit else REGRESSION
    if examples.image_shape:
        return PICTURES if len(examples.inputs) <= 100 else LARGE_PICTURES
    return CLASSIFICATION
