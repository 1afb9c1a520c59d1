"""From a spec to the start of a run: fill in defaults, check that it all fits, draw the weights."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from backprop_playground.core import limits
from backprop_playground.core.arrays import Array
from backprop_playground.core.data.dataset import Dataset, Rows
from backprop_playground.core.data.load import load
from backprop_playground.core.data.table import Table
from backprop_playground.core.errors import InputError
from backprop_playground.core.formulas.initializers import INITIALIZERS
from backprop_playground.core.formulas.shapes import is_sequence, positions_of
from backprop_playground.core.network.losses import CROSS_ENTROPY_OUTPUTS
from backprop_playground.core.network.network import Architecture, Network, Tensor, architecture
from backprop_playground.core.spec import LayerParameters, Spec
from backprop_playground.core.training.optimizers import OPTIMIZERS

Tables = Callable[[str], Table]


def load_data(spec: Spec, tables: Tables | None = None, loaded: Dataset | None = None) -> Dataset:
    if loaded and loaded.train.inputs.dtype == spec.precision and loaded.spec == spec.data:
        return loaded
    return in_precision(load(spec.data, tables), spec.precision)


def in_precision(data: Dataset, precision: str) -> Dataset:
    if data.train.inputs.dtype == data.train.targets.dtype == precision:
        return data

    def cast(rows: Rows) -> Rows:
        with np.errstate(over="ignore"):
            inputs, targets = rows.inputs.astype(precision), rows.targets.astype(precision)
        if not (np.isfinite(inputs).all() and np.isfinite(targets).all()):
            raise InputError("data", f"holds a number too large for {precision}; use float64")
        return Rows(inputs, targets)

    return replace(data, train=cast(data.train), test=cast(data.test))


def architecture_of(spec: Spec, data: Dataset) -> Architecture:
    return architecture(tuple(spec.hidden), data.shape, data.outputs)


def network_of(spec: Spec, data: Dataset, theta: Array) -> Network:
    training = spec.training
    mean, l1, l2 = training.reduction == "mean", float(training.l1), float(training.l2)
    return Network(
        architecture_of(spec, data), theta, spec.output, spec.loss, spec.bias, mean, l1, l2
    )


def with_defaults(spec: Spec, data: Dataset) -> Spec:
    """Fill in what the user left out with what suits the data."""
    given = spec.model_fields_set
    output, loss = output_and_loss(spec, data)
    training = {**data.defaults.get("training", {})}
    optimizer = spec.training.optimizer
    is_other = optimizer != training.get("optimizer", "sgd")
    if is_other and "optimizer" in spec.training.model_fields_set:
        own_rate = OPTIMIZERS[optimizer].learning_rate
        if own_rate or "optimizer" in training:  # the data's rate is for another kind of optimiser
            training["learning_rate"] = own_rate or spec.training.learning_rate
    training |= spec.training.model_dump(exclude_unset=True)
    fields = dict(spec) | {name: it for name, it in data.defaults.items() if name not in given}
    training = spec.training.model_dump() | training
    chosen = {"data": data.spec, "output": output, "loss": loss, "training": training}
    return Spec.model_validate(fields | chosen)


def output_and_loss(spec: Spec, data: Dataset) -> tuple[str, str]:
    targets = data.train.targets
    is_signed = not is_sequence(data.shape) and targets.min() < 0  # there, −1 is padding
    classifies = data.task == "classification"
    if "output" in spec.model_fields_set:
        output = spec.output
    elif not classifies and ("loss" not in spec.model_fields_set or spec.loss != "cross_entropy"):
        output = "identity"
    elif data.outputs > 1 and (is_sequence(data.shape) or rows_add_up_to_one(targets)):
        output = "softmax"
    else:
        output = "tanh" if classifies and is_signed else "sigmoid"

    if "loss" in spec.model_fields_set:
        return output, spec.loss
    if output == "softmax" or (output == "sigmoid" and classifies and not is_signed):
        return output, "cross_entropy"
    suggested = data.defaults.get("loss", "squared_error")
    return output, "squared_error" if suggested == "cross_entropy" else suggested


def rows_add_up_to_one(targets: Array) -> bool:
    return bool(np.all(np.abs(targets.sum(axis=1) - 1) <= 1e-6))


def check_fit(spec: Spec, data: Dataset) -> None:
    """Refuse a spec that is too large or does not suit its data, before anything is allocated."""
    if data.outputs > limits.UNITS:
        raise InputError("data", f"needs {data.outputs:,} outputs; the limit is {limits.UNITS:,}")
    plan = architecture_of(spec, data)
    if (count := plan.size) > limits.PARAMETERS:
        raise InputError(
            "hidden",
            f"makes {count:,} parameters; the limit is {limits.PARAMETERS:,}. Use fewer units",
        )
    if plan.cells > limits.BATCH_CELLS:
        raise InputError(
            "hidden",
            f"holds {plan.cells:,} numbers for one sample; the limit is {limits.BATCH_CELLS:,}. "
            "Use fewer units or channels, or smaller windows",
        )
    check_batch_statistics(spec, plan, len(data.train))
    largest_batch = limits.BATCH_CELLS // plan.cells
    if min(spec.training.batch_size, len(data.train.inputs)) > largest_batch:
        raise InputError(
            "training.batch_size",
            f"is too large for a network of {plan.cells:,} units; use at most {largest_batch:,}",
        )
    if spec.output == "softmax" and data.outputs == 1:
        raise InputError("output", "softmax over one output is always 1; use sigmoid or identity")
    if spec.loss == "cross_entropy":
        check_probabilities(spec.output, data)


def check_batch_statistics(spec: Spec, plan: Architecture, rows: int) -> None:
    for k, layer in plan.layers.items():
        values = min(spec.training.batch_size, rows) * positions_of(plan.shapes[k])
        if layer.mixes_samples and values == 1:
            raise InputError(
                "training.batch_size",
                f"must be at least 2: layer {k} ({layer.label}) turns a lone sample into zeros",
            )


def check_probabilities(output: str, data: Dataset) -> None:
    if output not in CROSS_ENTROPY_OUTPUTS:
        raise InputError(
            "loss",
            f"cross_entropy needs probabilities, which the output {output} does not give; "
            "set output to softmax or sigmoid, or loss to squared_error",
        )
    if is_sequence(data.shape):
        return
    targets = np.concatenate([data.train.targets, data.test.targets])
    if targets.min() < 0 or targets.max() > 1:
        raise InputError(
            "loss", "cross_entropy needs targets between 0 and 1; use squared_error for this data"
        )
    if output == "softmax" and not rows_add_up_to_one(targets):
        raise InputError(
            "output",
            "softmax with cross_entropy needs each row of targets to add up to 1; "
            "make the rows one-hot, or use sigmoid",
        )


def starting_theta(spec: Spec, plan: Architecture) -> Array:
    # RandomState's stream is frozen, so a spec gives the same weights on every install.
    # The second word keeps it apart from that of data with the same seed.
    random, draw = np.random.RandomState([spec.seed, 1]), INITIALIZERS[spec.init].draw
    theta = np.zeros(plan.size, spec.precision)
    for tensor in plan.tensors:
        values = tensor.matrix(theta)
        if tensor.role == "weight" and spec.parameters is None:
            values[...] = spec.init_scale * draw(random, tensor.shape).reshape(values.shape)
        elif spec.bias or tensor.role != "bias":
            values.reshape(len(tensor.start), -1).T[...] = tensor.start
    if spec.parameters is None:
        return theta
    return theta_from(spec.parameters, spec, plan, theta, "parameters")


def theta_from(
    layers: Sequence[LayerParameters], spec: Spec, plan: Architecture, old: Array, field: str
) -> Array:
    """Biases that are left out are zeros, and statistics stay as they are in `old`."""
    depth = len(plan.layers)
    if len(layers) != depth:
        raise InputError(
            field,
            f"has {len(layers)} layers, but the network has {depth}: "
            f"{depth - 1} hidden and the output",
        )
    theta = old.astype(np.float64)
    for k, layer in enumerate(layers, start=1):
        given = {name: numbers for name, numbers in layer if numbers is not None}
        for tensor in plan.tensors_of(k):
            path = f"{field}.{k - 1}.{tensor.name}"
            if tensor.name in given or tensor.role in ("weight", "gain"):
                tensor.of(theta)[...] = as_tensor(given.pop(tensor.name, None), tensor, path)
                if not np.isfinite(tensor.of(theta)).all():
                    raise InputError(path, "must hold finite numbers only")
            elif tensor.role == "bias":
                tensor.of(theta).fill(0)
            if tensor.role == "bias" and not spec.bias and tensor.of(theta).any():
                raise InputError(path, "the network has no biases; leave them out")
        for name in given:
            raise InputError(f"{field}.{k - 1}.{name}", "this layer has no such tensor")
    check_magnitude(theta, spec.precision, field)
    return theta.astype(spec.precision, copy=False)


def as_tensor(numbers: Any, tensor: Tensor, field: str) -> Array:
    with suppress(TypeError, ValueError, OverflowError):
        array = np.array(numbers, np.float64)
        if array.shape == tensor.shape:
            return array
    if len(tensor.shape) == 1:
        raise InputError(field, f"must have {tensor.size} numbers, one a unit")
    shape = "×".join(map(str, tensor.shape))
    if tensor.letter == "W" and len(tensor.shape) == 2:
        rows, columns = tensor.shape
        shape += (
            f": a row for each of this layer's {rows} units, "
            f"with a number for each of its {columns} inputs"
        )
    raise InputError(field, f"must be {shape}")


def check_magnitude(theta: Array, precision: str, field: str) -> None:
    if not np.abs(theta).max() < (ceiling := limits.CEILING[precision]):
        raise InputError(field, f"in {precision}, every parameter must be below {ceiling:g}")
