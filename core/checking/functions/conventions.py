"""The ways in which people lay out weights, biases, samples and targets."""

from itertools import product
from typing import Any, NamedTuple, get_args

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.functions.statement import (
    Biases,
    Layout,
    Probe,
    Samples,
    Statement,
    Targets,
)

BATCH: tuple[Samples, ...] = ("rows", "columns")
ONE_SAMPLE: tuple[Samples, ...] = ("one_vector", "one_column")


class Convention(NamedTuple):
    layout: Layout
    samples: Samples
    targets: Targets
    biases: Biases

    @property
    def transposed(self) -> bool:
        return self.layout == "in_out"

    def arguments(self, probe: Probe) -> list[Any]:
        """Fresh copies of the weights, biases, inputs and targets."""
        network, targets = probe.network, probe.targets
        if self.targets != "matrix":
            labels = targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0]
            targets = labels if self.targets == "labels" else labels[:, None]
        bias_shape = {"vector": (-1,), "row": (1, -1), "column": (-1, 1)}[self.biases]
        return [
            [(it.T if self.transposed else it).copy() for it in network.W[1:]],
            [it.reshape(bias_shape).copy() for it in network.b[1:]],
            *(self._laid_out(it.copy()) for it in (probe.inputs, targets)),
        ]

    def _laid_out(self, rows: Array) -> Any:
        if self.samples == "rows":
            return rows
        if self.samples == "one_vector" or (self.samples == "one_column" and rows.ndim == 1):
            return rows[0]
        return rows.T.copy()

    def describe(self, probe: Probe, has_biases: bool) -> str:
        product, samples = {
            "rows": (("x @ W.T", "x @ W"), "samples as rows"),
            "columns": (("W @ x", "W.T @ x"), "samples as columns"),
            "one_vector": (("W @ x", "x @ W"), "one sample as a vector"),
            "one_column": (("W @ x", "W.T @ x"), "one sample as a column"),
        }[self.samples]
        one_output = probe.targets.shape[1] == 1
        if self.targets != "matrix":
            targets = "targets as a flat vector" if one_output else "class labels"
        elif set(probe.targets.flat) == {0, 1} and not one_output:
            targets = "one-hot targets"
        else:
            targets = "targets shaped like the outputs"
        biases = f"biases as {self.biases}s" if has_biases else "no biases"
        return f"{product[self.transposed]}, {samples}, {biases}, {targets}"


def conventions(statement: Statement, samples: tuple[Samples, ...]) -> list[Convention]:
    """Those with one of these kinds of `samples` that agree with all that was stated."""
    stated = (statement.layout, statement.samples, statement.targets, statement.biases)
    every = product(get_args(Layout), samples, get_args(Targets), get_args(Biases))
    return [
        Convention(*choices)
        for choices in every
        if all(fixed in (None, it) for fixed, it in zip(stated, choices, strict=True))
    ]
