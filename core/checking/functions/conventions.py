"""The ways in which people lay out weights, biases, samples and targets."""

from itertools import product
from typing import Any, NamedTuple, get_args

from backprop_playground.core.checking.functions.statement import (
    Biases,
    Layout,
    Probe,
    Samples,
    Statement,
    Targets,
)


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
            *((it.T if self.samples == "columns" else it).copy() for it in (probe.inputs, targets)),
        ]

    def describe(self, probe: Probe, has_biases: bool) -> str:
        product = {
            ("in_out", "rows"): "x @ W",
            ("out_in", "rows"): "x @ W.T",
            ("out_in", "columns"): "W @ x",
            ("in_out", "columns"): "W.T @ x",
        }[self.layout, self.samples]
        one_output = probe.targets.shape[1] == 1
        if self.targets != "matrix":
            targets = "targets as a flat vector" if one_output else "class labels"
        elif set(probe.targets.flat) == {0, 1} and not one_output:
            targets = "one-hot targets"
        else:
            targets = "targets shaped like the outputs"
        biases = f"biases as {self.biases}s" if has_biases else "no biases"
        return f"{product}, samples as {self.samples}, {biases}, {targets}"


def conventions(statement: Statement) -> list[Convention]:
    stated = (statement.layout, statement.samples, statement.targets, statement.biases)
    choices: list[Any] = [
        [choice] if choice else get_args(kind)
        for choice, kind in zip(stated, (Layout, Samples, Targets, Biases), strict=True)
    ]
    return [Convention(*it) for it in product(*choices)]
