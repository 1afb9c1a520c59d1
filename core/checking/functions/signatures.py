"""How a function wants its weights, biases, inputs and targets handed over."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from backprop_playground.core.arrays import Array

USUAL = ("weights", "biases", "inputs", "targets")
NAMES = {
    "weights": r"ws?|weights",
    "biases": r"bs?|bias(es)?",
    "inputs": r"(xs?|inputs?)(_batch|_train)?",
    "targets": r"(ys?|t|targets?|labels?)(_batch|_train|_true|_one_?hot)?",
    "bundle": r"params|parameters|layers",
    "W": r"w_?\d+",
    "b": r"b_?\d+",
}


class Signature(NamedTuple):
    roles: tuple[str, ...]  # one for each argument

    @property
    def depth(self) -> int:
        """The number of layers, if each has an argument of its own; otherwise 0."""
        return self.roles.count("W")

    def arrange(
        self, weights: list[Array], biases: list[Array], inputs: Array, targets: Array
    ) -> list[Any]:
        pairs = list(zip(weights, biases, strict=True))
        named = {
            f"{letter}{k}": values
            for k, pair in enumerate(pairs, start=1)
            for letter, values in zip("Wb", pair, strict=True)
        }
        whole = dict(zip(USUAL, (weights, biases, inputs, targets), strict=True))
        whole |= {"pairs": pairs, "dict": named}
        each = {"W": iter(weights), "b": iter(biases)}
        return [next(each[it]) if it in each else whole[it] for it in self.roles]


def signatures(function: Callable[..., Any]) -> list[Signature]:
    """By the arguments' names where those say it all, and otherwise by their number."""
    names = required_arguments(function)
    roles = [role_of(name) for name in names]
    complete = {"inputs", "targets"} <= set(roles) and {"weights", "bundle", "W"} & set(roles)
    if "" in roles or not complete or roles.count("b") not in (0, roles.count("W")):
        return [Signature(tuple(it for it in USUAL if it != "biases" or len(names) != 3))]
    bundles = ("weights", "dict", "pairs") if "bundle" in roles else ("",)
    return [Signature(tuple(form if it == "bundle" else it for it in roles)) for form in bundles]


def role_of(name: str) -> str:
    return next((role for role, it in NAMES.items() if re.fullmatch(it, name.lower())), "")


def required_arguments(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [
        it.name
        for it in parameters
        if it.kind <= it.POSITIONAL_OR_KEYWORD and it.default is it.empty
    ]
