"""Marking someone's own numbers: rounding is no mistake, and nor is what follows from it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from statistics import median_low

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.errors import InputError
from backprop_playground.core.walkthrough.equation import ENTRYWISE, Equation, Stage, Tensor
from backprop_playground.core.walkthrough.hand.rounding import carried

Answers = dict[str, list[list[str | None]]]  # by result, as written; None where left blank

NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})(e[+-]?\d{1,2})?", re.ASCII | re.I)
CALCULATOR = 1e-6  # six right digits are right, whatever follows them
FEWEST_DIGITS = 2


@dataclass(frozen=True)
class Mark:
    stage: Stage
    equation: Equation
    row: int
    column: int
    given: float
    expected: float
    allowed: float
    right: bool

    @property
    def hint(self) -> str:
        values = self.equation.result.values
        slips = {
            "It has the right size, but the wrong sign.": -self.expected,
            "It is twice the right number: look for a missing ½.": 2 * self.expected,
            "It is half the right number: look for a missing 2.": self.expected / 2,
        }
        if values.shape[0] == values.shape[1]:
            slips["It belongs across the diagonal: the matrix is transposed."] = values[
                self.column, self.row
            ]
        terms = self.equation.terms
        if len(terms) == 3 and terms[1] == ENTRYWISE and isinstance(terms[0], Tensor):
            left_out = "It is the gradient as it arrived: multiply it by the slope."
            slips[left_out] = terms[0].values[self.row, self.column]
        fitting = (hint for hint, value in slips.items() if abs(self.given - value) <= self.allowed)
        return next(fitting, "")


@dataclass(frozen=True)
class Habit:
    """How this person rounds. What they left blank is taken to be rounded in the same way."""

    places: int
    digits: int
    keeps_places: bool  # both, if their numbers fit either way of rounding equally well
    keeps_digits: bool

    @classmethod
    def of(cls, numbers: list[Decimal]) -> "Habit":
        written = [it.as_tuple() for it in numbers if it and int(it.as_tuple().exponent) < 0]
        places, with_places = _usual([-int(it.exponent) for it in written])
        digits, with_digits = _usual([len(it.digits) for it in written])
        return cls(places, digits, with_places >= with_digits, with_digits >= with_places)

    def unit(self, number: Decimal) -> float:
        """Of its last place. A bare 0 or 2 is short for 0.00 or 2.00, not for anything near."""
        _, digits, exponent = number.as_tuple()
        if exponent != 0 or len(digits) > 1:
            return 10.0 ** int(exponent)
        return 10.0 ** (1 - self.digits if number and not self.keeps_places else -self.places)

    def rounding(self, values: Array) -> Array:
        by_places = 10.0**-self.places * (values != 0)
        by_digits = 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - self.digits)
        unit: Array = np.maximum(by_places * self.keeps_places, by_digits * self.keeps_digits)
        return unit / 2


def _usual(lengths: list[int]) -> tuple[int, int]:
    """The middle length, and how many have it."""
    middle = median_low(lengths or [0])
    return max(middle, FEWEST_DIGITS), lengths.count(middle)


def asked(stage: Stage) -> list[Equation]:
    """The equations whose results the quiz takes. Where there are two ways, it takes one."""
    return [it for it in stage.equations if it.terms and not it.result.name.endswith("_long")]


@np.errstate(all="ignore")
def mark(stages: list[Stage], answers: Answers) -> list[Mark]:
    """A mark for each number given, in the order in which they are worked out."""
    results = {it.result.name: it.result for stage in stages for it in asked(stage)}
    written = {name: _read(name, rows, results) for name, rows in answers.items()}
    habit = Habit.of([number for cells in written.values() for number in cells.values()])
    slacks: dict[str, Array] = {}

    def slack(operand: Tensor) -> Array:
        if operand.name not in slacks:
            return np.zeros_like(operand.values)  # given in the exercise, and so exact
        is_transposed = operand.rows != results[operand.name].rows
        return slacks[operand.name].T if is_transposed else slacks[operand.name]

    marks = []
    for stage in stages:
        for equation in asked(stage):
            result = equation.result
            inherited = carried(equation, slack) + _through_activation(result, stage, slacks)
            inherited = np.nan_to_num(inherited, nan=0, posinf=0)
            slacks[result.name] = own = inherited + habit.rounding(result.values)
            for cell, number in written.get(result.name, {}).items():
                given, exact, unit = float(number), float(result.values[cell]), habit.unit(number)
                error = abs(given - exact)
                allowed = inherited[cell] + unit / 2 + CALCULATOR * abs(exact)
                is_cut_short = given * exact > 0 and 0 <= abs(exact) - abs(given) < unit
                right = bool(error <= allowed or is_cut_short)
                marks.append(Mark(stage, equation, *cell, given, exact, allowed, right))
                if right:  # they went on with this number, or with the longer one behind it
                    own[cell] = max(error, min(inherited[cell], error + unit / 2))
    return marks


def _through_activation(result: Tensor, stage: Stage, slacks: dict[str, Array]) -> Array | float:
    """On paper a slope such as h(1 − h) or 1 − h² comes from the rounded h, not from a."""
    if not result.name.startswith("slope") or np.isin(result.values, (0, 1)).all():
        return 0.0
    return 2 * slacks.get(f"h{stage.layer}", slacks["f"])


def _read(
    name: str, rows: list[list[str | None]], results: dict[str, Tensor]
) -> dict[tuple[int, int], Decimal]:
    if name not in results:
        raise InputError("answers", f"names a result that is not one of {', '.join(results)}")
    height, width = results[name].values.shape
    if len(rows) != height or any(len(row) != width for row in rows):
        raise InputError(f"answers.{name}", f"must be {height}×{width}, with null for a blank")
    numbers = {}
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            if text := (cell or "").strip().replace("−", "-").replace(",", "."):
                if not NUMBER.fullmatch(text):
                    raise InputError(
                        f"answers.{name}.{i}.{j}", "is not a number; write one like -0.25 or 4.4e-4"
                    )
                numbers[i, j] = Decimal(text)
    return numbers
