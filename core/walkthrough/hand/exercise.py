"""A small network as a textbook gives it, and the run that it stands for."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from backprop_playground.core import limits
from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.pasted import parse_matrix
from backprop_playground.core.errors import InputError
from backprop_playground.core.model import Model
from backprop_playground.core.network.losses import CROSS_ENTROPY_OUTPUTS
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.run import Run
from backprop_playground.core.spec import LossName, OutputName, Spec, Strength

MOST_LAYERS = 6
MOST_UNITS = 10
LARGEST = limits.CEILING["float32"]

Typed = Annotated[str, Field(max_length=5_000, description="Numbers, as typed or pasted.")]


class ExerciseLayer(Model):
    weights: Typed
    biases: Typed = Field(
        default="", description="One for each unit, or one for all; none means zeros."
    )
    activation: OutputName = "sigmoid"


class Exercise(Model):
    input: Typed
    target: Typed
    layers: list[ExerciseLayer] = Field(min_length=1, max_length=MOST_LAYERS)
    orientation: Literal["Wx", "xW"] = Field(
        default="Wx", description="`Wx`: a matrix has a row for each unit. `xW`: a column for each."
    )
    biases: Literal["learn", "frozen", "absent"] = "learn"
    loss: LossName = "half_squared_error"
    learning_rate: Strength = 0.5

    def spec(self) -> Spec:
        x, y = _vector("input", self.input), _vector("target", self.target)
        sizes, parameters = [len(x)], []
        for index in range(len(self.layers)):
            weights = self._weights(index, sizes[-1])
            sizes.append(len(weights))
            parameters.append(
                {"weights": weights.tolist(), "biases": self._biases(index, sizes[-1])}
            )
        self._check_output(y, sizes[-1])
        return Spec.model_validate(
            {
                "data": {"inputs": [x.tolist()], "targets": [y.tolist()]},
                "hidden": [
                    {"units": units, "activation": layer.activation}
                    for units, layer in zip(sizes[1:-1], self.layers[:-1], strict=True)
                ],
                "output": self.layers[-1].activation,
                "loss": self.loss,
                "bias": self.biases != "absent",
                "parameters": parameters,
                "training": {
                    "optimizer": "sgd",
                    "learning_rate": self.learning_rate,
                    "batch_size": 1,
                    "update_biases": self.biases == "learn",
                },
            }
        )

    def moment(self) -> Moment:
        return Run(self.spec()).now

    def _weights(self, index: int, below: int) -> Array:
        field = f"layers.{index}.weights"
        typed = _matrix(field, self.layers[index].weights)
        weights = typed if self.orientation == "Wx" else typed.T
        if len(typed) == 1 and typed.size == below:  # a flat list into one unit, either way round
            return typed
        if weights.shape[1] != below:
            axis = "column" if self.orientation == "Wx" else "row"
            mend = "choose the other orientation" if len(weights) == below else "check the numbers"
            raise InputError(
                field,
                f"is {typed.shape[0]}×{typed.shape[1]}, but needs a {axis} for each of the "
                f"{below} values that enter this layer; {mend}",
            )
        return weights

    def _biases(self, index: int, units: int) -> list[float] | None:
        field, text = f"layers.{index}.biases", self.layers[index].biases
        if self.biases == "absent" or not text.strip():
            return None
        biases = _vector(field, text)
        if len(biases) not in (1, units):
            raise InputError(
                field, f"needs as many numbers as there are units: {units}, not {len(biases)}"
            )
        return list(np.broadcast_to(biases, units))

    def _check_output(self, y: Array, outputs: int) -> None:
        *hidden, last = self.layers
        for index, layer in enumerate(hidden):
            if layer.activation == "softmax":
                raise InputError(f"layers.{index}.activation", "only the last layer can be softmax")
        if len(y) != outputs:
            raise InputError(
                "target",
                f"needs as many numbers as there are outputs: {outputs}, not {len(y)}",
            )
        if self.loss == "cross_entropy" and last.activation not in CROSS_ENTROPY_OUTPUTS:
            raise InputError("loss", "cross-entropy needs softmax or sigmoid in the last layer")


def _matrix(field: str, text: str) -> Array:
    values = parse_matrix(text, field)
    if not values.size or max(values.shape) > MOST_UNITS:
        raise InputError(field, f"must be a matrix of 1 to {MOST_UNITS} rows and columns")
    if not np.abs(values).max() < LARGEST:
        raise InputError(field, f"every number must be finite and below {LARGEST:g}")
    return values


def _vector(field: str, text: str) -> Array:
    values = _matrix(field, text)
    if min(values.shape) > 1:
        raise InputError(field, "must be one row or one column of numbers")
    return values.ravel()
