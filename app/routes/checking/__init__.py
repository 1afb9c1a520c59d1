"""Judging gradients."""
