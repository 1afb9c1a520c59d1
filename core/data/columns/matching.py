"""Lines new raw rows up with the columns that a network was trained on."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from backprop_playground.core.data.columns.proposals import PLACEHOLDER_NAME
from backprop_playground.core.data.columns.roles import as_category, number_text
from backprop_playground.core.data.inline import check_magnitude
from backprop_playground.core.data.outliers import blanked
from backprop_playground.core.data.preparation import Source
from backprop_playground.core.data.table import Column, Table
from backprop_playground.core.errors import InputError

Cell = bool | float | str | None
Row = Mapping[str, Cell] | Sequence[Cell]


def match_table(sources: Sequence[Source], table: Table, field: str = "table") -> Table:
    """A column for each source, found by name, with notes on whatever had to be assumed."""
    exact = {column.name: column for column in table.columns}
    loose = {_key(column.name): column for column in table.columns}
    found = [exact.get(source.name) or loose.get(_key(source.name)) for source in sources]
    columns, notes = [column for column in found if column], []
    if len(columns) < len(sources):
        if len(exact) != len(sources) or not all(map(PLACEHOLDER_NAME.fullmatch, exact)):
            absent = [s.name for s, column in zip(sources, found, strict=True) if not column]
            raise InputError(field, f"it has no column {_some(absent)}; add what is missing")
        columns = list(table.columns)
        notes.append("The columns have no names, so they were taken in the order of training.")
    matched = []
    for source, column in zip(sources, columns, strict=True):
        matched.append(_conform(source, column, field))
        notes += _assumptions(source, matched[-1])
    return Table(tuple(matched), tuple(notes))


def match_rows(sources: Sequence[Source], rows: Sequence[Row]) -> Table:
    """The same for typed rows: each a mapping by name, or a list in the sources' order."""
    cells = [_in_order(sources, row, index) for index, row in enumerate(rows)]
    columns = map(_typed_column, sources, zip(*cells, strict=True))
    return match_table(sources, Table(tuple(columns)), "inputs")


def _in_order(sources: Sequence[Source], row: Row, index: int) -> Sequence[Cell]:
    if isinstance(row, Mapping):
        if absent := [source.name for source in sources if source.name not in row]:
            message = f"row {index} lacks {_some(absent)}; give a value, or null to have it filled"
            raise InputError("inputs", message)
        return [row[source.name] for source in sources]
    if len(row) != len(sources):
        names = _some([source.name for source in sources])
        message = f"row {index} has {len(row)} values; give {len(sources)}, for {names}"
        raise InputError("inputs", message)
    return row


def _typed_column(source: Source, cells: Sequence[Cell]) -> Column:
    if not source.levels:
        return Column(source.name, "number", np.array([_number(source, cell) for cell in cells]))
    texts = [_label(cell) for cell in cells]
    levels = {text: code for code, text in enumerate(dict.fromkeys(filter(None, texts)))}
    codes = np.array([levels[text] if text else -1 for text in texts])
    return Column(source.name, "category", codes, tuple(levels))


def _label(cell: Cell) -> str:
    if cell is None:
        return ""
    return str(cell) if isinstance(cell, str | bool) else number_text(cell)


def _number(source: Source, cell: Cell) -> float:
    try:
        return math.nan if cell is None or cell == "" else float(cell)
    except ValueError:
        message = f"{source.name!r} needs a number such as 1.5, not {str(cell)[:40]!r}"
        raise InputError("inputs", message) from None


def _conform(source: Source, column: Column, field: str) -> Column:
    if source.levels:
        column = as_category(column)
        spelling = {_key(level): level for level in source.levels}
        known = set(source.levels)
        levels = (x if x in known else spelling.get(_key(x), x) for x in column.levels)
        return replace(column, levels=tuple(levels))
    if column.kind == "number":
        check_magnitude(field, column.values, f"column {column.name!r}")
        return column
    if column.present.any():
        message = f"column {column.name!r} held numbers in training, but here it holds text"
        raise InputError(field, f"{message} ({_some(column.levels)}); correct those cells")
    return Column(column.name, "number", np.full(len(column.values), np.nan))


def _assumptions(source: Source, column: Column) -> list[str]:
    notes = []
    fill = source.typical if source.levels else f"{source.fill:.4g}"
    if column.missing:
        notes.append(f"{source.name}: {column.missing:,} missing, filled with {fill}.")
    if far := np.count_nonzero(np.isnan(blanked(column.values, source.bounds)) & column.present):
        notes.append(f"{source.name}: {far:,} far from the training values, replaced by {fill}.")
    if unseen := sorted(set(column.levels) - set(source.levels)):
        notes.append(f"{source.name}: training never saw {_some(unseen)}; all its inputs are 0.")
    return notes


def _key(name: str) -> str:
    """Alike for other spellings: case, padding, a download's apostrophe, 007 read as a number."""
    key = name.strip().removeprefix("'").casefold()
    return number_text(float(key)) if re.fullmatch(r"\d{1,15}(\.\d+)?", key) else key


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:6])
    return shown + (f" and {len(names) - 6:,} more" if len(names) > 6 else "")
