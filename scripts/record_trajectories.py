"""Record how PyTorch trains one small network under each optimiser, schedule and clipping.

`python -m scripts.record_trajectories` rewrites the file that the optimiser tests compare with, so
that they need no PyTorch themselves.
"""

import json
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch.optim import SGD, Adam, AdamW, RMSprop, lr_scheduler

from scripts.environment import ROOT

FILE = ROOT / "tests" / "reference" / "pytorch-trajectories.json"
SIZES, ROWS, BATCH_SIZE = (2, 3, 2), 7, 3
STEPS = (1, 2, 3, 10, 40)  # after which the parameters are noted

Json = dict[str, Any]

NAMES = ("sgd", "momentum", "nesterov", "rmsprop", "adam", "adamw")
CASES: dict[str, Json] = {
    **{name: {"optimizer": name} for name in NAMES},
    **{f"{name}, clipped": {"optimizer": name, "clip_norm": 0.4} for name in NAMES},
    "nesterov, less momentum": {"optimizer": "nesterov", "momentum": 0.5},
    "adamw, more decay": {"optimizer": "adamw", "weight_decay": 0.3},
    "adam, penalties, summed": {"optimizer": "adam", "l1": 0.01, "l2": 0.1, "reduction": "sum"},
    "adamw, clipped, frozen biases": {
        "optimizer": "adamw",
        "clip_norm": 0.4,
        "update_biases": False,
    },
    "momentum, step schedule": {
        "optimizer": "momentum",
        "schedule": "step",
        "schedule_steps": 4,
        "schedule_factor": 0.7,
    },
    "adamw, cosine schedule": {"optimizer": "adamw", "schedule": "cosine", "schedule_steps": 40},
}
COMMON = {"learning_rate": 0.05, "batch_size": BATCH_SIZE, "shuffle": False, "reduction": "mean"}


def network_spec() -> Json:
    random = np.random.default_rng(0)

    def numbers(*shape: int) -> Any:
        return random.normal(size=shape).round(2).tolist()

    return {
        "data": {
            "inputs": numbers(ROWS, SIZES[0]),
            "targets": np.eye(SIZES[-1])[random.integers(SIZES[-1], size=ROWS)].tolist(),
        },
        "hidden": [{"units": SIZES[1], "activation": "tanh"}],
        "output": "softmax",
        "loss": "cross_entropy",
        "precision": "float64",
        "parameters": [
            {"weights": numbers(units, below), "biases": numbers(units)}
            for below, units in pairwise(SIZES)
        ],
    }


def optimizer_for(training: Json, parameters: list[Any]) -> Any:
    """PyTorch's own defaults wherever the case is silent, but for momentum, which has none."""
    rate, momentum = training["learning_rate"], training.get("momentum", 0.9)
    decay = {key: training[key] for key in ["weight_decay"] if key in training}
    return {
        "sgd": SGD(parameters, rate),
        "momentum": SGD(parameters, rate, momentum),
        "nesterov": SGD(parameters, rate, momentum, nesterov=True),
        "rmsprop": RMSprop(parameters, rate),
        "adam": Adam(parameters, rate),
        "adamw": AdamW(parameters, rate, **decay),
    }[training["optimizer"]]


def scheduler_for(training: Json, optimizer: Any) -> Any:
    match training.get("schedule"):
        case "step":
            period, factor = training["schedule_steps"], training["schedule_factor"]
            return lr_scheduler.StepLR(optimizer, period, factor)
        case "cosine":
            return lr_scheduler.CosineAnnealingLR(optimizer, training["schedule_steps"])
    return lr_scheduler.ConstantLR(optimizer, factor=1)


def trajectory(spec: Json, training: Json) -> dict[int, list[float]]:
    """All weights and then all biases, after each of STEPS."""
    x, y = (torch.tensor(spec["data"][part]) for part in ("inputs", "targets"))
    weights, biases = (
        [torch.tensor(layer[part], requires_grad=True) for layer in spec["parameters"]]
        for part in ("weights", "biases")
    )
    trained = weights + biases if training.get("update_biases", True) else weights
    optimizer = optimizer_for(training, trained)
    scheduler = scheduler_for(training, optimizer)
    batches = torch.arange(ROWS).split(BATCH_SIZE)

    noted = {}
    for step in range(max(STEPS)):
        rows = batches[step % len(batches)]
        logits = torch.tanh(x[rows] @ weights[0].T + biases[0]) @ weights[1].T + biases[1]
        cost = torch.nn.functional.cross_entropy(logits, y[rows], reduction=training["reduction"])
        l1, l2 = training.get("l1", 0), training.get("l2", 0)
        penalty = sum(l1 * W.abs().sum() + l2 / 2 * W.square().sum() for W in weights)
        optimizer.zero_grad()
        (cost + penalty).backward()
        if "clip_norm" in training:
            torch.nn.utils.clip_grad_norm_(trained, training["clip_norm"])
        optimizer.step()
        scheduler.step()
        if step + 1 in STEPS:
            noted[step + 1] = torch.cat([tensor.ravel() for tensor in weights + biases]).tolist()
    return noted


def main() -> None:
    torch.set_default_dtype(torch.float64)
    spec = network_spec()
    cases = {
        name: {"training": COMMON | case, "theta": trajectory(spec, COMMON | case)}
        for name, case in CASES.items()
    }
    source = f"PyTorch {torch.__version__}, recorded by scripts/record_trajectories.py"
    FILE.write_text(json.dumps({"source": source, "spec": spec, "cases": cases}) + "\n", "utf-8")


if __name__ == "__main__":
    main()
