"""Batch norm standardises each unit over the batch. Its arithmetic is in standardize.py.

A prediction must not depend on the rows beside it, so outside training the mean and the variance
are running averages of those that training met.
"""

from typing import Any, ClassVar, Literal

from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.kernels import copy, elementwise, total
from backprop_playground.core.formulas.shapes import Shape, is_image, is_sequence, units_of
from backprop_playground.core.layers.forms import OnnxGraph, TorchForm
from backprop_playground.core.layers.layer import Layer, Parameter
from backprop_playground.core.layers.node import Node, step
from backprop_playground.core.layers.normalization.standardize import (
    NormNode,
    gain_and_shift,
    one_over_spread,
    standardized,
)

MOMENTUM = 0.1


@elementwise
def averaged_in(running: Any, latest: Any, factor: float) -> Any:
    return (1 - MOMENTUM) * running + MOMENTUM * factor * latest


class BatchNormNode(NormNode):
    letters: ClassVar = NormNode.letters | {"running_mean": "M(k)", "running_variance": "V(k)"}
    running_mean: Array
    running_variance: Array

    def set_up(self) -> None:
        self.over_batch = True
        self.make_room(1, self.x.shape[1])

    @step(
        "update",
        "The running statistics",
        "{running_mean} = 0.9 × {running_mean} + 0.1 × {mean}\n"
        "{running_variance} = 0.9 × {running_variance} + 0.1 × unbiased({variance})",
        "Scores and predictions will use these in place of a batch's own.",
        lambda node: (
            "{running_mean} = 0.9 × {running_mean} + 0.1 × {mean}\n"
            "{running_variance} = 0.9 × {running_variance} + 0.1 × {variance} × "
            f"{node.present.sum():.0f} / {node.present.sum() - 1:.0f}"
            if node.present.sum() > 1
            else "{running_mean} = {running_mean}\n{running_variance} = {running_variance}"
        ),
    )
    def remember(self) -> None:
        count = total(self.present)
        if count > 1:  # one value has no spread to learn from
            averaged_in(self.running_mean, self.mean, 1.0, out=self.running_mean)
            unbiased = count / (count - 1)
            averaged_in(self.running_variance, self.variance, unbiased, out=self.running_variance)


class FixedBatchNormNode(BatchNormNode):
    """Outside training."""

    @step(
        "forward",
        "Standardised",
        "{mean} = {running_mean}\n{variance} = {running_variance}\n"
        "{normal} = ({x} − {mean}) / √({variance} + {ε})",
        "Outside a training batch, the mean and the variance are those remembered from training.",
    )
    def standardize(self) -> None:
        copy(self.running_mean, out=self.mean)
        copy(self.running_variance, out=self.variance)
        one_over_spread(self.variance, out=self.scale)
        standardized(self.x, self.mean, self.scale, out=self.normal)

    @step(
        "backward",
        "Through the mean and the variance",
        "{by_mean} = 0\n{by_variance} = 0",
        "Remembered statistics are constants, so no gradient goes through them.",
    )
    def through_statistics(self) -> None:
        copy(0.0, out=self.by_mean)
        copy(0.0, out=self.by_variance)


class BatchNorm(Layer):
    """Gives each unit or channel a mean of 0 and a spread of 1 over the batch."""

    label: ClassVar = "Batch norm"
    node: ClassVar = BatchNormNode
    mixes_samples: ClassVar = True

    kind: Literal["batch_norm"]

    def node_for(self, training: bool) -> type[Node]:
        return BatchNormNode if training else FixedBatchNormNode

    def parameters(self, below: Shape) -> list[Parameter]:
        shape = (units_of(below),)
        return [
            *gain_and_shift(below),
            Parameter("running_mean", "running_mean", shape, "statistic"),
            Parameter("running_variance", "running_variance", shape, "statistic", start=(1,)),
        ]

    def torch(self, below: Shape) -> TorchForm:
        keys = {
            **TorchForm().keys,
            "running_mean": ".running_mean",
            "running_variance": ".running_var",
        }
        form = TorchForm(f"nn.BatchNorm{1 + is_image(below)}d({units_of(below)})", keys=keys)
        without_padding = "torch.zeros_like({x}).index_put((present,), {it}({x}[present]))"
        return form._replace(call=without_padding) if is_sequence(below) else form

    def onnx(self, graph: OnnxGraph, x: str, below: Shape) -> str:
        tensors = map(graph.tensor, ("γ", "β", "running_mean", "running_variance"))
        if not is_sequence(below):
            return graph.add("BatchNormalization", x, *tensors)
        normal = graph.add("BatchNormalization", graph.transpose(x, 0, 2, 1), *tensors)
        return graph.transpose(normal, 0, 2, 1)
