"""Small runs on random inline data, and ways to compare them."""

from itertools import pairwise

import numpy as np

from backprop_playground.core.runs.run import Run


def random_spec(
    sizes=(3, 5, 4, 3),
    *,
    rows=7,
    activation="tanh",
    dropout=0.0,
    output="softmax",
    loss="cross_entropy",
    precision="float64",
    bias=True,
    seed=0,
    **training,
):
    """Random data and parameters, with biases that are not zero and so cannot hide a fault."""
    random = np.random.default_rng(seed)
    if loss != "cross_entropy":
        targets = random.normal(scale=1.5, size=(rows, sizes[-1]))  # on both sides of Huber's kink
    elif output == "softmax":
        targets = np.eye(sizes[-1])[random.integers(sizes[-1], size=rows)]
    else:
        targets = random.integers(2, size=(rows, sizes[-1]))
    activations = [activation] * (len(sizes) - 2) if isinstance(activation, str) else activation
    return {
        "data": {
            "inputs": random.normal(size=(rows, sizes[0])).tolist(),
            "targets": targets.tolist(),
        },
        "hidden": [
            {"units": units, "activation": name, "dropout": dropout}
            for units, name in zip(sizes[1:-1], activations, strict=True)
        ],
        "output": output,
        "loss": loss,
        "precision": precision,
        "bias": bias,
        "seed": seed,
        "parameters": [
            {
                "weights": random.normal(scale=below**-0.5, size=(units, below)).tolist(),
                "biases": (random.normal(scale=0.5, size=units) * bias).tolist(),
            }
            for below, units in pairwise(sizes)
        ],
        "training": {
            "optimizer": "sgd",
            "learning_rate": 0.05,
            "batch_size": rows,
            "reduction": "mean",
            **training,
        },
    }


def random_run(*sizes, **options):
    return Run(random_spec(*sizes, **options))


def bits(moment):
    """All that decides how a run goes on from here, comparable with ==."""
    arrays = (moment.theta, moment.memory, moment.batch_rows)
    return (
        (moment.step, moment.epoch, moment.cursor, moment.updates),
        moment.spec.training,
        [array.tobytes() for array in arrays],
    )
