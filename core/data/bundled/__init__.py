"""Reads the real data that ships in this folder."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from backprop_playground.core.data.examples import Examples, number_columns
from backprop_playground.core.data.table import Column

FILES = Path(__file__).parent


@cache
def read_measurements(file: str, inputs: tuple[str, ...], target: str) -> Examples:
    with (FILES / file).open(encoding="utf-8", newline="") as text:
        cells = {name: values for name, *values in zip(*csv.reader(text), strict=True)}
    return Examples(
        tuple(_column(name, cells[name]) for name in inputs), (_column(target, cells[target]),)
    )


@cache
def read_digits() -> Examples:
    matrix = np.loadtxt(FILES / "digits.csv.gz", delimiter=",")
    names = [f"pixel_{row}_{column}" for row in range(8) for column in range(8)]
    digit = Column("digit", "category", matrix[:, -1].astype(np.int32), tuple("0123456789"))
    return Examples(number_columns(matrix[:, :-1], names), (digit,), image_shape=(8, 8))


def _column(name: str, cells: list[str]) -> Column:
    if cells[0][0].isdigit():
        return Column(
            name, "number", np.array([cell.replace("NA", "nan") for cell in cells], float)
        )
    levels = tuple(sorted(set(cells) - {"NA"}))
    codes = [-1 if cell == "NA" else levels.index(cell) for cell in cells]
    return Column(name, "category", np.array(codes, np.int32), levels)
