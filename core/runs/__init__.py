"""Runs: a network being trained, with a past that can be looked back into. See run.py."""
