"""The stages that turn gradients into new parameters."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from backprop_playground.core.network.network import split
from backprop_playground.core.training.optimizers import OPTIMIZERS
from backprop_playground.core.walkthrough.equation import (
    MINUS,
    PLUS,
    SUM,
    TIMES,
    Equation,
    Stage,
    Tensor,
    Term,
    scalar,
)
from backprop_playground.core.walkthrough.forward_stages import layer_name
from backprop_playground.core.walkthrough.outcome import predicted_changes
from backprop_playground.core.walkthrough.walk import Walk, renewed


def penalty_gradient(walk: Walk, k: int) -> Stage:
    def of_cost(tensor: Tensor) -> Tensor:
        return replace(tensor, name=f"{tensor.name}_cost", subscript=r"\mathrm{cost}")

    network, W = walk.network, walk.W(k)
    terms: list[Term] = [of_cost(walk.grad_W(k, walk.record))]
    if network.l2:
        terms += [PLUS, scalar("l2", r"\lambda_2", network.l2), TIMES, W]
    if network.l1:
        signs = walk.weights("sign", r"\operatorname{sign}W", np.sign(W.values), k)
        terms += [PLUS, scalar("l1", r"\lambda_1", network.l1), TIMES, signs]
    equations = [Equation(walk.grad_W(k, walk.final), tuple(terms))]
    if walk.moment.spec.bias:
        unchanged = (of_cost(walk.grad_b(k, walk.record)),)
        equations.append(Equation(walk.grad_b(k, walk.final), unchanged, "Biases are let off"))
    why = "The penalty adds a pull of its own, towards zero, whatever the data say."
    title = f"The penalty on {layer_name(walk, k)}"
    return Stage(f"penalty{k}", "update", k, "edges", title, f"P^{{({k})}}", why, tuple(equations))


def update(walk: Walk, k: int) -> Stage:
    training, after = walk.moment.spec.training, replace(walk, network=walk.updated)
    changes = [(walk.W(k), walk.grad_W(k, walk.final), renewed(after.W(k)))]
    if walk.biases_learn:
        changes.append((walk.b(k), walk.grad_b(k, walk.final), renewed(after.b(k))))
    if training.optimizer == "sgd" and not training.clip_norm:
        rate = scalar("rate", r"\eta", walk.moment.learning_rates()[0])
        equations = [Equation(new, (old, MINUS, rate, TIMES, g)) for old, g, new in changes]
        why = (
            "The gradient points uphill, so every parameter moves against its own, by the "
            r"learning rate $\eta$ times its size."
        )
    else:
        equations = [it for change in changes for it in by_optimizer(walk, k, *change)]
        entry = OPTIMIZERS[training.optimizer]
        why = f"{entry.label} turns each gradient $g$ into a change. {entry.about}"
    title, symbol = f"Update {layer_name(walk, k)}", changes[0][2].symbol
    notes = tuple(update_notes(walk))
    return Stage(f"update{k}", "update", k, "edges", title, symbol, why, tuple(equations), notes)


def by_optimizer(walk: Walk, k: int, old: Tensor, gradient: Tensor, new: Tensor) -> list[Equation]:
    moment, is_weight = walk.moment, old.parameter == "weight"
    entry = OPTIMIZERS[moment.spec.training.optimizer]
    terms: list[Term] = [rf"\operatorname{{{entry.label}}}(", gradient]
    letters = re.findall(r"\b(\w)\\leftarrow", entry.formula)  # the vectors that it remembers
    for letter, vector in zip(letters, moment.memory, strict=False):
        W, b = split(vector, walk.network.sizes)
        values = W[k] if is_weight else b[k].T
        terms += [",", replace(old, name=f"{letter}_{old.name}", letter=letter, values=values)]
    change = replace(
        old,
        name=f"change_{old.name}",
        letter=rf"\Delta {old.letter}",
        values=new.values - old.values,
    )
    rate = rf"\quad \eta={moment.learning_rates()[0]:g}"
    definition = f"{entry.formula},{rate}" if is_weight else ""
    return [
        Equation(change, (*terms, ")"), definition=definition),
        Equation(new, (old, PLUS, change)),
    ]


def update_notes(walk: Walk) -> Iterator[str]:
    spec = walk.moment.spec
    if spec.training.clip_norm:
        yield f"A gradient longer than {spec.training.clip_norm:g} is first scaled down to that."
    if spec.bias and not walk.biases_learn:
        yield "The biases are frozen, and stay as they are."
    if not walk.is_next_step:
        yield (
            "This is what one sample asks for, without penalty or dropout. Training listens to a "
            "whole mini-batch."
        )


def prediction(walk: Walk) -> Stage:
    each = predicted_changes(walk, walk.updated.theta)
    parts = Tensor("changes", r"\nabla\theta\!\cdot\!\Delta\theta", each[:, None])
    total = scalar("predicted", rf"\Delta {walk.objective_letter}", each.sum())
    why = (
        "A gradient is a rate, so gradient times change, added up over all parameters, foretells "
        "what the step does to the loss; the smaller the step, the better it does so."
    )
    equation = Equation(total, (SUM, parts), "One entry for each layer")
    title = "What the step should gain"
    return Stage("prediction", "update", walk.depth, "units", title, total.symbol, why, (equation,))
