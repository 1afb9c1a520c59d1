"""What batch norm and layer norm share, which is all but the axis that they work along."""

from typing import Any, ClassVar

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.kernels import (
    broadcasting,
    column_sums,
    elementwise,
    jitable,
    multiply,
    scale_rows,
    sums,
    total,
)
from backprop_playground.core.formulas.shapes import Shape, units_of
from backprop_playground.core.layers.layer import Parameter
from backprop_playground.core.layers.mistake import BIASES, Need, Usual, mistake
from backprop_playground.core.layers.node import Node, step

EPSILON = 1e-5


@broadcasting
def squared_deviation(x: Any, mean: Any, present: Any) -> Any:
    return np.square(x - mean) * present


@elementwise
def one_over_spread(variance: Any) -> Any:
    return 1 / np.sqrt(variance + EPSILON)


@broadcasting
def standardized(x: Any, mean: Any, scale: Any) -> Any:
    return (x - mean) * scale


@broadcasting
def scaled_and_shifted(normal: Any, gain: Any, shift: Any) -> Any:
    return gain * normal + shift


@broadcasting
def three_terms(
    direct: Any, by_mean: Any, by_variance: Any, normal: Any, scale: Any, present: Any
) -> Any:
    return (direct - by_mean - normal * by_variance) * scale * present


@jitable
def means(node: "NormNode", matrix: Array, out: Array) -> None:
    """Along the node's axis. The rows of padding are zeros, and do not count."""
    sums(matrix, out=out)
    multiply(out, 1 / (total(node.present) if node.over_batch else matrix.shape[1]), out=out)


class NormNode(Node):
    """Its statistics are a row, with a number for each unit, or a vector, with one for each row."""

    compiles = True
    letters: ClassVar = {
        "mean": "μ(k)",
        "variance": "v(k)",
        "normal": "ĥ(k)",
        "by_mean": "m(k)",
        "by_variance": "n(k)",
        "direct": "direct",
        "via_mean": "via μ",
        "via_variance": "via v",
        "present": "present",
    }
    over_batch: bool
    γ: Array
    β: Array
    grad_γ: Array
    grad_β: Array

    def make_room(self, *statistics: int) -> None:
        self.present, self.ε = self.presence(), EPSILON
        self.mean, self.variance, self.scale = (self.array(*statistics) for _ in range(3))
        self.by_mean, self.by_variance = self.array(*statistics), self.array(*statistics)
        self.normal, self.grad_normal, self.terms = (self.array(*self.x.shape) for _ in range(3))

    @step(
        "forward",
        "Standardised",
        "{mean} = mean({x})\n{variance} = mean(({x} − {mean})²)\n"
        "{normal} = ({x} − {mean}) / √({variance} + {ε})",
        lambda node: (
            f"{'Each unit over the batch' if node.over_batch else 'Each row over its units'} is "
            "moved to a mean of 0 and a spread of 1, however large the weights below have grown."
        ),
    )
    def standardize(self) -> None:
        scale_rows(self.x, self.present, out=self.terms)
        means(self, self.terms, self.mean)
        squared_deviation(self.x, self.mean, self.present, out=self.terms)
        means(self, self.terms, self.variance)
        one_over_spread(self.variance, out=self.scale)
        standardized(self.x, self.mean, self.scale, out=self.normal)

    @step(
        "forward",
        "Gain and shift",
        "{out} = {γ} ⊙ {normal} + {β}",
        "A gain and a shift let each unit learn the spread and the mean that suit it.",
    )
    def scale_and_shift(self) -> None:
        scaled_and_shifted(self.normal, self.γ, self.β, out=self.out)

    @step(
        "backward",
        "Gain gradients",
        "{grad_γ} = Σ ({grad_out} ⊙ {normal})",
        "A gain is a weight on its unit's standardised value, in every row.",
    )
    def weight_gradient(self) -> None:
        multiply(self.grad_out, self.normal, out=self.terms)
        column_sums(self.terms, out=self.grad_γ)

    @step(
        "backward",
        "Shift gradients",
        "{grad_β} = Σ {grad_out}",
        "A shift is a bias: it has its unit's gradient, added up over the rows.",
    )
    def bias_gradient(self) -> None:
        column_sums(self.grad_out, out=self.grad_β)

    @step(
        "backward",
        "Back through the gain",
        "{grad_normal} = {grad_out} ⊙ {γ}",
        "The gain multiplied the value on the way forward, so it multiplies the gradient too.",
    )
    def through_gain(self) -> None:
        scale_rows(self.grad_out, self.γ, out=self.grad_normal)

    @step(
        "backward",
        "Through the mean and the variance",
        "{by_mean} = mean({grad_normal})\n{by_variance} = mean({grad_normal} ⊙ {normal})",
        "Every value had a part in the mean and in the variance, and through them it moved all "
        "the others. These two averages measure that.",
    )
    def through_statistics(self) -> None:
        means(self, self.grad_normal, self.by_mean)
        multiply(self.grad_normal, self.normal, out=self.terms)
        means(self, self.terms, self.by_variance)

    @step(
        "backward",
        "Three terms",
        "{grad_x} = ({grad_normal} − {by_mean} − {normal} ⊙ {by_variance}) / √({variance} + {ε})",
        "A value reaches the loss directly, through the mean, and through the variance. The last "
        "two remove what would only shift or stretch all values, which standardising undoes.",
        lambda node: (
            "{direct} = {grad_normal} / √({variance} + {ε})\n"
            "{via_mean} = −{by_mean} / √({variance} + {ε})\n"
            "{via_variance} = −{normal} ⊙ {by_variance} / √({variance} + {ε})\n"
            + (
                "{grad_x} = ({direct} + {via_mean} + {via_variance}) ⊙ {present}"
                if not node.present.all()
                else "{grad_x} = {direct} + {via_mean} + {via_variance}"
            )
        ),
    )
    def gradient_below(self) -> None:
        three_terms(
            self.grad_normal,
            self.by_mean,
            self.by_variance,
            self.normal,
            self.scale,
            self.present,
            out=self.grad_x,
        )

    def gradient_parts(self) -> dict[str, Array]:
        terms = {
            "directly": "grad_normal",
            "by the mean": "by_mean",
            "by the variance": "by_variance",
        }
        parts = {label: np.empty_like(self.grad_x) for label in terms}
        for label, kept in terms.items():
            others = {name: 0 * getattr(self, name) for name in terms.values() if name != kept}
            NormNode.gradient_below(self.changed(grad_x=parts[label], **others))
        return parts


def gain_and_shift(below: Shape) -> list[Parameter]:
    return [
        Parameter("weights", "γ", (units_of(below),), "gain", start=(1,)),
        Parameter("biases", "β", (units_of(below),), "bias"),
    ]


# Mistakes

THREE_TERMS = "∇h(k−1) = (∇ĥ − mean(∇ĥ) − ĥ ⊙ mean(∇ĥ ⊙ ĥ)) / σ"
NORM = Need(NormNode, "No normalisation comes after the first layer.", lambda node: node.layer > 1)
OWN_STATISTICS = Need(
    NormNode,
    "Outside a training batch, batch norm's mean and variance are constants.",
    lambda node: node.layer > 1 and (node.site.batch.training or not node.over_batch),
)


@mistake(
    NormNode.gradient_below,
    "Sums along the wrong axis",
    "The backward means run over the units where they should over the batch, or the reverse.",
    "mean(∇ĥ) across the axis of μ",
    "mean(∇ĥ) along the axis of μ",
    NORM,
    OWN_STATISTICS,
)
def sums_over_wrong_axis(node: NormNode, usual: Usual) -> None:
    shape = len(node.x) if node.over_batch else (1, node.x.shape[1])
    by_mean, by_variance = np.empty(shape, node.x.dtype), np.empty(shape, node.x.dtype)
    other = node.changed(over_batch=not node.over_batch, by_mean=by_mean, by_variance=by_variance)
    type(node).through_statistics(other)
    usual.step(other)


@mistake(
    NormNode.through_statistics,
    "Divided by the wrong count",
    "The backward sums are divided by the number of rows where they ran over the units, or the "
    "reverse.",
    "mean(∇ĥ) = Σ ∇ĥ / other count",
    "mean(∇ĥ) = Σ ∇ĥ / count",
    NORM,
    OWN_STATISTICS,
    Need(NormNode, "There are as many rows as units.", lambda n: n.present.sum() != n.x.shape[1]),
)
def wrong_count(node: NormNode, usual: Usual) -> None:
    usual.step(node.changed(over_batch=not node.over_batch))


@mistake(
    NormNode.through_statistics,
    "Statistics taken for constants",
    "The mean and the variance are treated as fixed numbers, though every value moves them.",
    "∇h(k−1) = ∇ĥ / σ",
    THREE_TERMS,
    NORM,
    OWN_STATISTICS,
)
def statistics_as_constants(node: NormNode, usual: Usual) -> None:
    node.by_mean.fill(0)
    node.by_variance.fill(0)


@mistake(
    NormNode.through_statistics,
    "Variance's term missing",
    "The way through the mean is counted, but not the way through the variance.",
    "∇h(k−1) = (∇ĥ − mean(∇ĥ)) / σ",
    THREE_TERMS,
    NORM,
    OWN_STATISTICS,
)
def variance_term_missing(node: NormNode, usual: Usual) -> None:
    usual.step(node)
    node.by_variance.fill(0)


@mistake(
    NormNode.through_gain,
    "Gain missing",
    "The gradient goes back without being multiplied by γ, which is hidden while γ is still 1.",
    "∇ĥ = ∇a(k)",
    "∇ĥ = ∇a(k) ⊙ γ",
    NORM,
    Need(NormNode, "Every gain is still 1; train first.", lambda node: (node.γ != 1).any()),
)
def gain_missing(node: NormNode, usual: Usual) -> None:
    usual.step(node.changed(γ=np.ones_like(node.γ)))


@mistake(
    NormNode.bias_gradient,
    "Two gradients swapped",
    "The gradients of the gain and the shift change places, which raises no error.",
    "∇γ, ∇β = Σ ∇a(k), Σ ∇a(k) ⊙ ĥ",
    "∇γ, ∇β = Σ ∇a(k) ⊙ ĥ, Σ ∇a(k)",
    Need(NormNode, "This network has no normalisation."),
    BIASES,
)
def gradients_swapped(node: NormNode, usual: Usual) -> None:
    usual.step(node)
    node.grad_γ[...], node.grad_β[...] = node.grad_β.copy(), node.grad_γ.copy()
