"""What the network answers: over the plane, or row by row where the data is too wide for one."""

from typing import Any

import numpy as np

from backprop_playground.app.live.encoding import shades
from backprop_playground.app.live.passes import Passes
from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.shapes import Shape, is_image
from backprop_playground.core.inspection.writing import write
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.passes import cost
from backprop_playground.core.runs import scores
from backprop_playground.core.runs.scores import spread

MOST_ROWS = 2_000
MOST_CLASSES = 30
MOST_POINTS = 300
WORST_SAMPLES = 8
PICTURED_UNITS = 32
WRITTEN_LINES = 16
LIKELIEST = 7


def field(passes: Passes) -> dict[str, Any]:
    scene, outputs = passes.scene, passes.grid.h[-1]
    if scene.data.task == "regression":
        low, high = scene.value_range
        values = scene.values(outputs)
        if scene.curve:
            return {"heights": values}
        return {"shades": shades(values - (low + high) / 2, (high - low) / 2)}
    if scene.curve:
        return {"heights": outputs[:, 0]}
    classes = scene.data.labels(outputs)
    if outputs.shape[1] == 1:
        threshold = scene.data.threshold
        margins = np.abs(outputs[:, 0] - threshold) / (1 - threshold)
    else:
        margins = _lead(outputs)
    return {"classes": classes.astype(np.uint8), "margins": shades(margins, 1).view(np.uint8) * 2}


def _lead(outputs: Array) -> Array:
    """How far each row's largest output is ahead of its second."""
    first = second = np.full(len(outputs), -np.inf)
    for column in outputs.T:
        first, second = np.maximum(first, column), np.maximum(second, np.minimum(first, column))
    lead: Array = first - second
    return lead


def results(passes: Passes) -> dict[str, Any]:
    scene, data = passes.scene, passes.scene.data
    source = data.test if len(data.test) else data.train
    rows = spread(len(source), min(MOST_ROWS, max(200, 4 * scene.affordable_rows)))
    inputs = source.inputs[rows]
    y, f, losses, present = _judge(passes.moment.network, inputs, source.targets[rows])
    truth, predicted = scene.values(y), scene.values(f)
    is_sequence = scene.data.alphabet is not None
    if is_sequence:  # each position with a target counts
        truth, predicted = truth[present > 0], predicted[present > 0]
    parts: dict[str, Any] = {"rows": len(rows), "weights": None, "worst": None}
    if scene.by_unit and scene.has_edges(1):
        weights = passes.moment.network.W[1][:PICTURED_UNITS]
        scale = float(np.abs(weights).max())
        parts |= {"weights": shades(weights, scale), "weight_scale": scale}
    if not is_sequence:
        worst = np.argsort(-losses)[:WORST_SAMPLES]
        parts["worst"] = {
            "rows": rows[worst].tolist(),
            "losses": losses[worst],
            "truth": truth[worst],
            "predicted": predicted[worst],
            "pictures": _pictures(inputs[worst], data.shape) if data.image_shape else None,
        }
    if data.task == "regression":
        shown = spread(len(truth), MOST_POINTS)
        return parts | {"truth": truth[shown], "predicted": predicted[shown]}
    bins = np.arange(min(len(data.class_names), MOST_CLASSES) + 1) - 0.5
    return parts | {"confusion": np.histogram2d(truth, predicted, (bins, bins))[0]}


def _judge(network: Network, inputs: Array, targets: Array) -> list[Array]:
    """y, f, the losses, and where there is a target."""
    blocks = []
    for record in scores.passes(network, inputs, targets):
        cost(record)
        blocks.append([it.copy() for it in (record.y, record.h[-1], record.losses, record.present)])
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _pictures(inputs: Array, shape: Shape) -> Any:
    """In grey, if they have several channels."""
    grey = inputs.reshape(len(inputs), shape[0] if is_image(shape) else 1, -1).mean(axis=1)
    ink = grey - grey.min()
    return shades(ink, ink.max())


def writing(passes: Passes, text: str) -> dict[str, Any]:
    moment, letters = passes.moment, passes.scene.letters
    assert letters
    beginning, refusal = passes.scene.usable(text)
    endings, shares = write(moment, letters, beginning, WRITTEN_LINES)
    likeliest = np.argsort(-shares)[:LIKELIEST]
    return {
        "beginning": beginning,
        "endings": endings,
        "likeliest": [(moment.data.class_names[i], float(shares[i])) for i in likeliest],
        "refusal": refusal,
    }
