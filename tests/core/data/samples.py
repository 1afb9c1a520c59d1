"""Small tables, written out in tests."""

import numpy as np

from backprop_playground.core.data.load import load
from backprop_playground.core.data.spec import TableData
from backprop_playground.core.data.table import Column, Table


def column(name, cells):
    cells = list(cells)
    if not any(isinstance(cell, str) for cell in cells):
        return Column(name, "number", np.array(cells, float))
    levels = tuple(sorted({cell for cell in cells if cell is not None}))
    codes = [-1 if cell is None else levels.index(cell) for cell in cells]
    return Column(name, "text" if len(levels) > 20 else "category", np.array(codes), levels)


def table(columns):
    return Table(tuple(column(name, cells) for name, cells in columns.items()))


def loaded(columns, **choices):
    return load(TableData(table="t", **choices), lambda _: table(columns))
