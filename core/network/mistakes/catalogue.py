"""The table of mistakes. Where two share a step, the later one builds on the earlier."""

from backprop_playground.core.network.mistakes import needs, steps
from backprop_playground.core.network.mistakes.mistake import Line, Mistake, WrongSteps
from backprop_playground.core.network.mistakes.steps import scaled, scaled_penalty

# The right line for each step of the backward pass.
RIGHT = {
    "output_delta": "∇a(L+1) = ∇f ⊙ g′(a(L+1))",
    "weight_gradient": "∇W(k) = ∇a(k) · h(k−1)ᵀ",
    "bias_gradient": "∇b(k) = Σ_n ∇a(k)_n",
    "gradient_below": "∇h(k−1) = W(k)ᵀ · ∇a(k)",
    "delta": "∇a(k) = ∇h(k) ⊙ g′(a(k))",
    "penalty_gradient": "∇W(k) += l2·W(k) + l1·sign(W(k))",
}
FUSED = "∇a(L+1) = f − y"
THROUGH_SOFTMAX = "∇a(L+1) = (diag(f) − f·fᵀ) · ∇f"


def line(step: str, wrong: str) -> Line:
    return Line(step, wrong, RIGHT[step])


def whole_gradient_scaled(factor: steps.Factor) -> WrongSteps:
    return {"output_delta": scaled("grad_a", factor), "penalty_gradient": scaled_penalty(factor)}


MISTAKES = {
    "linear_shortcut": Mistake(
        "Linear shortcut",
        "The backward pass differentiates as if there were no hidden activations: it leaves out "
        "g′, and uses the values ĥ that such a linear network would have.",
        {
            "weight_gradient": steps.weight_gradient_of_linear_network,
            "delta": steps.delta_without_derivative,
        },
        (line("delta", "∇a(k) = ∇h(k)"), line("weight_gradient", "∇W(k) = ∇a(k) · ĥ(k−1)ᵀ")),
        (needs.HIDDEN_ACTIVATION,),
        in_one_layer=(),
    ),
    "skip_activation_derivative": Mistake(
        "Activation's derivative left out",
        "The gradient passes through a hidden activation without being multiplied by its slope.",
        {"delta": steps.delta_without_derivative},
        (line("delta", "∇a(k) = ∇h(k)"),),
        (needs.HIDDEN_ACTIVATION,),
    ),
    "derivative_at_activation": Mistake(
        "Derivative taken at h",
        "The slope g′ is evaluated at the activation h instead of the pre-activation a.",
        {"delta": steps.delta_at_activation},
        (line("delta", "∇a(k) = ∇h(k) ⊙ g′(h(k))"),),
        (needs.HIDDEN_ACTIVATION, needs.CURVED_ACTIVATION),
        variants=(
            {"delta": steps.delta_at_activation, "output_delta": steps.delta_at_activation},
            {"delta": steps.delta_at_activation_before_dropout},
        ),
    ),
    "pre_activation_as_input": Mistake(
        "Pre-activation as the layer's input",
        "The weight gradient uses the pre-activation a of the layer below, not its activation h.",
        {"weight_gradient": steps.weight_gradient_from_pre_activation},
        (line("weight_gradient", "∇W(k) = ∇a(k) · a(k−1)ᵀ"),),
        (needs.HIDDEN_ACTIVATION,),
    ),
    "skip_output_derivative": Mistake(
        "Output's derivative left out",
        "The loss's derivative is used as the output delta, though the output is not linear.",
        {"output_delta": steps.output_delta_without_derivative},
        (
            Line("output_delta", "∇a(L+1) = ∇f", RIGHT["output_delta"], needs.is_elementwise),
            Line("output_delta", "∇a(L+1) = ∇f", THROUGH_SOFTMAX, needs.is_softmax),
        ),
        (needs.OTHER_LOSS, needs.OUTPUT_FUNCTION),
    ),
    "softmax_diagonal_only": Mistake(
        "Only softmax's diagonal",
        "Softmax is differentiated unit by unit, though each score moves every probability.",
        {"output_delta": steps.output_delta_by_diagonal},
        (Line("output_delta", "∇a(L+1) = ∇f ⊙ f ⊙ (1 − f)", THROUGH_SOFTMAX),),
        (needs.SOFTMAX_OUTPUT,),
    ),
    "extra_output_derivative": Mistake(
        "Output's derivative applied twice",
        "Cross-entropy's f − y already holds the output's derivative, and is multiplied by "
        "f(1 − f) again.",
        {"output_delta": steps.output_delta_with_extra_derivative},
        (Line("output_delta", "∇a(L+1) = (f − y) ⊙ f ⊙ (1 − f)", FUSED),),
        (needs.CROSS_ENTROPY_LOSS,),
    ),
    "batch_scale": Mistake(
        "Sum and mean confused",
        "The samples' gradients are summed where the cost is a mean, or the reverse.",
        {"output_delta": scaled("grad_a", steps.other_reduction)},
        (
            Line("output_delta", "∇J = Σ_n ∇ℓ_n", "∇J = 1/N Σ_n ∇ℓ_n", lambda it: it.mean),
            Line("output_delta", "∇J = 1/N Σ_n ∇ℓ_n", "∇J = Σ_n ∇ℓ_n", lambda it: not it.mean),
        ),
        (needs.SEVERAL_SAMPLES,),
        variants=(
            whole_gradient_scaled(steps.other_reduction),
            {"bias_gradient": scaled("grad_b", steps.sum_for_mean)},
        ),
        in_one_layer=(
            {
                "weight_gradient": scaled("grad_W", steps.other_reduction),
                "bias_gradient": scaled("grad_b", steps.other_reduction),
            },
            {"weight_gradient": scaled("grad_W", steps.other_reduction)},
            {"bias_gradient": scaled("grad_b", steps.sum_for_mean)},
        ),
    ),
    "factor_two": Mistake(
        "A factor of two",
        "Squared error is confused with half of it.",
        {"output_gradient": scaled("grad_h", steps.other_squared_error)},
        (
            Line(
                "output_gradient", "∇f = f − y", "∇f = 2·(f − y)", lambda it: not needs.is_half(it)
            ),
            Line("output_gradient", "∇f = 2·(f − y)", "∇f = f − y", needs.is_half),
        ),
        (needs.SQUARED_LOSS,),
        variants=(whole_gradient_scaled(steps.other_squared_error),),
    ),
    "sign_flipped": Mistake(
        "Sign flipped",
        "The error is taken as y − f instead of f − y, so that subtracting it climbs the loss.",
        {"output_delta": scaled("grad_a", steps.minus_one)},
        (Line("output_delta", "error = y − f", "error = f − y"),),
        variants=(whole_gradient_scaled(steps.minus_one),),
    ),
    "bias_averaged": Mistake(
        "Bias averaged once too often",
        "The bias gradient alone is divided by the batch size once too often.",
        {"bias_gradient": scaled("grad_b", steps.one_over_rows)},
        (line("bias_gradient", "∇b(k) = 1/N Σ_n ∇a(k)_n"),),
        (needs.BIASES, needs.SEVERAL_SAMPLES),
    ),
    "bias_collapsed": Mistake(
        "Bias summed over units",
        "The bias gradient is summed over the units as well as the samples, so every unit of a "
        "layer gets the same number.",
        {"bias_gradient": steps.bias_gradient_collapsed},
        (line("bias_gradient", "∇b(k) = Σ_i Σ_n (∇a(k)_n)_i"),),
        (needs.BIASES, needs.SEVERAL_UNITS),
    ),
    "bias_missing": Mistake(
        "Bias gradient missing",
        "The bias gradient is left at zero.",
        {"bias_gradient": steps.bias_gradient_of_zero},
        (line("bias_gradient", "∇b(k) = 0"),),
        (needs.BIASES,),
    ),
    "missing_transpose": Mistake(
        "Transpose missing",
        "The delta goes back through W instead of Wᵀ, which raises no error in a square layer.",
        {"gradient_below": steps.gradient_below_untransposed},
        (line("gradient_below", "∇h(k−1) = W(k) · ∇a(k)"),),
        (needs.SQUARE_LAYER_ABOVE_FIRST,),
    ),
    "update_before_backward": Mistake(
        "Updated too early",
        "A layer's weights are updated before the delta has gone back through them.",
        {"gradient_below": steps.gradient_below_after_update},
        (line("gradient_below", "∇h(k−1) = (W(k) − η·∇W(k))ᵀ · ∇a(k)"),),
        (needs.HIDDEN_LAYER,),
        variants=({"gradient_below": steps.gradient_below_after_penalized_update},),
    ),
    "gradient_transposed": Mistake(
        "Weight gradient transposed",
        "The two factors of ∇W are swapped, which raises no error in a square layer.",
        {"weight_gradient": steps.weight_gradient_transposed},
        (line("weight_gradient", "∇W(k) = h(k−1) · ∇a(k)ᵀ"),),
        (needs.SQUARE_LAYER,),
    ),
    "penalty_missing": Mistake(
        "Penalty missing",
        "The objective has a penalty, but the gradient does not.",
        {"penalty_gradient": steps.nothing},
        (line("penalty_gradient", "∇W(k) += 0"),),
        (needs.PENALTY,),
    ),
    "penalty_doubled": Mistake(
        "Penalty doubled",
        "The penalty's gradient is twice too large, as if l2·½ΣW² had no ½.",
        {"penalty_gradient": steps.penalty_gradient_twice},
        (line("penalty_gradient", "∇W(k) += 2·(l2·W(k) + l1·sign(W(k)))"),),
        (needs.PENALTY,),
        variants=({"penalty_gradient": steps.penalty_gradient_with_l2_twice},),
    ),
    "penalty_on_biases": Mistake(
        "Penalty on the biases",
        "The gradient penalises the biases too, which the objective does not.",
        {"penalty_gradient": steps.penalty_gradient_on_biases},
        (Line("penalty_gradient", "∇b(k) += l2·b(k) + l1·sign(b(k))", "∇b(k) += 0"),),
        (needs.PENALTY, needs.BIASES),
    ),
}
