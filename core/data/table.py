"""Named columns of raw values, as a file or a person gave them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["number", "category", "text"]


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers are floats, NaN where missing. Other kinds are codes into `levels`, or -1."""

    name: str
    kind: Kind
    values: NDArray[Any]
    levels: tuple[str, ...] = ()

    @property
    def present(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) if self.kind == "number" else self.values >= 0

    @property
    def missing(self) -> int:
        return len(self.values) - int(np.count_nonzero(self.present))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length and distinct names. Notes say what was skipped or assumed."""

    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        return len(self.columns[0].values) if self.columns else 0
