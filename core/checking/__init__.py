"""Checks on gradients: against finite differences, and against the catalogue of mistakes."""

from backprop_playground.core.checking.functions.any_loss import check_gradient
from backprop_playground.core.checking.functions.backprop import check_backprop
from backprop_playground.core.checking.functions.report import Report

__all__ = ["Report", "check_backprop", "check_gradient"]
