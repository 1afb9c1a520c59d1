"""A measured number, which a network that overflows may not have."""

import math
from typing import Annotated

from pydantic import BeforeValidator

from backprop_playground.core.arrays import Array


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


Reading = Annotated[float | None, BeforeValidator(finite)]


def readings(matrix: Array) -> list[list[float | None]]:
    return [[finite(value) for value in row] for row in matrix.tolist()]
