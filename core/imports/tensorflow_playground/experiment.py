"""From a link's settings to a spec."""

from itertools import pairwise
from typing import Any

from backprop_playground.core.errors import InputError
from backprop_playground.core.imports import Imported
from backprop_playground.core.imports.tensorflow_playground import points
from backprop_playground.core.imports.tensorflow_playground.link import Link
from backprop_playground.core.imports.tensorflow_playground.stream import Stream
from backprop_playground.core.spec import Spec

ACTIVATION_NAMES = {"tanh": "tanh", "relu": "relu", "sigmoid": "sigmoid", "linear": "identity"}
FEATURE_NAMES = {
    "x": "x1",
    "y": "x2",
    "xSquared": "x1_squared",
    "ySquared": "x2_squared",
    "xTimesY": "x1_x2",
    "sinX": "sin_x1",
    "sinY": "sin_x2",
}


def import_link(url: str) -> Imported:
    link = Link(url)
    stream = Stream(link.seed())  # makes the points, then their order, then the weights
    task = link.choice("problem", ["classification", "regression"])
    data = _data(link, stream, task)
    shape = link.shape()
    activation = ACTIVATION_NAMES[link.choice("activation", ACTIVATION_NAMES)]
    spec = {
        "data": data,
        "hidden": [{"units": units, "activation": activation} for units in shape],
        "output": "tanh" if task == "classification" else "identity",
        "loss": "half_squared_error",
        "parameters": _parameters(link, stream, [len(data["features"]), *shape, 1]),
        "training": _training(link, len(data["inputs"])),
    }
    return Imported(Spec.model_validate(spec), link.notes)


def _data(link: Link, stream: Stream, task: str) -> dict[str, Any]:
    if task == "classification":
        generator = points.CLASSIFICATION[link.choice("dataset", points.CLASSIFICATION)]
    else:
        generator = points.REGRESSION[link.choice("regDataset", points.REGRESSION)]
    noise = link.number("noise", 0)
    rows = points.shuffled(generator, stream, (50 if noise > 80 else max(noise, 0)) / 100)
    split = int(len(rows) * link.number("percTrainData", 50, 1, 100) / 100)
    features = [
        name
        for key, name in FEATURE_NAMES.items()
        if link.flag(key, default=key in ("x", "y")) and not link.flag(f"{key}_hide")
    ]
    if not features:
        raise InputError("url", "every input feature is off; switch one on, such as x=true")
    return {
        "inputs": [[x, y] for x, y, _ in rows[:split]],
        "targets": [[target] for _, _, target in rows[:split]],
        "test_inputs": [[x, y] for x, y, _ in rows[split:]] or None,
        "test_targets": [[target] for _, _, target in rows[split:]] or None,
        "features": features,
        "task": task,
        "extent": 6,
    }


def _parameters(link: Link, stream: Stream, sizes: list[int]) -> list[dict[str, Any]]:
    is_zero = link.flag("initZero")
    return [
        {
            "weights": [
                [0 if is_zero else stream.fraction() - 0.5 for _ in range(below)]
                for _ in range(units)
            ],
            "biases": [0 if is_zero else 0.1] * units,
        }
        for below, units in pairwise(sizes)
    ]


def _training(link: Link, rows: int) -> dict[str, Any]:
    batch_size = int(link.number("batchSize", 10, 1, 1e6))
    penalty = link.choice("regularization", ["none", "L1", "L2"])
    strength = link.number("regularizationRate", 0, 0, 1e6)
    if left_over := rows % batch_size:
        link.notes.append(
            f"Batches of {batch_size} leave {left_over} of the {rows} training points over. "
            "TensorFlow Playground adds them to the next epoch's first update; here they make "
            "a short batch of their own, so the losses will differ."
        )
    if penalty == "L1" and strength:
        link.notes.append(
            "With L1, TensorFlow Playground pins a weight at zero for good once it crosses zero. "
            "Here it can move again, so the losses will differ from then on."
        )
    return {
        "optimizer": "sgd",
        "learning_rate": link.number("learningRate", 0.03, 0, 1e6),
        "batch_size": batch_size,
        "shuffle": False,
        "reduction": "mean",
        "l1": strength if penalty == "L1" else 0,
        "l2": strength if penalty == "L2" else 0,
    }
