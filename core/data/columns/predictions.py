"""A data set, and a network's answers, as columns under the data's own names."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.data.dataset import Dataset
from backprop_playground.core.data.examples import number_columns
from backprop_playground.core.data.table import Column


def data_columns(data: Dataset) -> list[Column]:
    """The raw rows in their original order, and the part that each belongs to."""
    examples = data.examples
    parts = np.full(len(examples.targets[0].values), -1)
    for code, rows in enumerate(data.origins):
        parts[rows] = code
    split = Column("split", "category", parts, ("train", "test"))
    return distinctly_named([*examples.inputs, *examples.targets, split])


def prediction_columns(data: Dataset, outputs: Array) -> list[Column]:
    """The class and then each output; or, for regression, each target in its own units."""
    if data.task == "regression":
        names = [f"predicted {name}" for name in data.output_names]
        return list(number_columns(data.preparation.own_units(outputs), names))
    targets = data.examples.targets
    name = targets[0].name if len(targets) == 1 else "class"
    return [
        Column(f"predicted {name}", "category", data.labels(outputs), data.class_names),
        *number_columns(outputs, [f"output for {name}" for name in data.output_names]),
    ]


def distinctly_named(columns: Iterable[Column]) -> list[Column]:
    named: dict[str, Column] = {}
    for column in columns:
        name = column.name
        while name in named:
            name += " (new)"
        named[name] = replace(column, name=name)
    return list(named.values())
