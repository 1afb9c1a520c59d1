"""Checks on gradients: against finite differences, and against the catalogue of mistakes."""
