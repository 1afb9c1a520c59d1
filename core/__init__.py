"""The mathematics, data sets and runs. `Run` is the way in."""

from backprop_playground.core.errors import InputError
from backprop_playground.core.spec import Spec
from backprop_playground.core.training.run import Run

__all__ = ["InputError", "Run", "Spec"]
