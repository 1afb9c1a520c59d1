"""Other tools' files and links as ordinary specs."""

from typing import NamedTuple

from backprop_playground.core.spec import Spec


class Imported(NamedTuple):
    spec: Spec
    notes: list[str]  # what was assumed, and where the result differs from the original
