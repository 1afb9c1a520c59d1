"""Mistakes: each replaces one or two steps of the exact backward pass."""

from backprop_playground.core.network.backward import EXACT, Rule
from backprop_playground.core.network.mistakes.catalogue import MISTAKES
from backprop_playground.core.network.mistakes.mistake import Line, Mistake, plant

__all__ = ["MISTAKES", "Line", "Mistake", "plant", "rule_for"]


def rule_for(name: str, learning_rate: float) -> Rule:
    """The backward pass that `training.backward` names."""
    return EXACT if name == "exact" else plant(EXACT, MISTAKES[name].steps, learning_rate)
