"""Sweeps: one network, trained over a grid of settings from several seeds."""

from backprop_playground.core.sweeps.plan import SweepPlan
from backprop_playground.core.sweeps.sweep import Sweep

__all__ = ["Sweep", "SweepPlan"]
