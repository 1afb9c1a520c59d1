"""The mathematics, data sets and runs. `Run` is the way in."""

from backprop_playground.core.errors import InputError
from backprop_playground.core.runs.run import Run
from backprop_playground.core.spec import Spec

__all__ = ["InputError", "Run", "Spec"]
