"""What a mistake consists of, and how it is planted in a backward pass."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from backprop_playground.core.network.backward import Rule, Step
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.record import Record


class Usual(NamedTuple):
    """What a wrong step may build on. That is how two mistakes share one step."""

    step: Step  # the one that it replaces
    learning_rate: float


class Situation(NamedTuple):
    """All that decides whether a mistake makes a difference."""

    network: Network
    rows: int
    biases: bool


WrongStep = Callable[[Network, Record, int, Usual], None]
WrongSteps = Mapping[str, WrongStep]  # by the field of Rule that each replaces

LATEX = {
    r"\b([a-z]{3,})\b": r"\\text{\1}",
    r"\((k|k−1|L\+1)\)(ᵀ?)": r"^{(\1)\2}",
    "ᵀ}": r"\\top}",
    "ℓ": r"\\ell",
    r"_(\w)": r"_{\1}",
    r"l([12])": r"\\lambda_\1",
    "ᵀ": r"^\\top ",
    "∇": r"\\nabla ",
    "⊙": r"\\odot ",
    "·": r"\\,",
    "Σ": r"\\textstyle\\sum",
    "η": r"\\eta ",
    "ĥ": r"\\hat h",
    "1/N": r"\\tfrac1N",
    r"\+=": r"\\mathrel{+}=",
    "′": "'",
    "−": "-",
}


def latex(text: str) -> str:
    """Formulas are written once, as a terminal shows them."""
    for pattern, replacement in LATEX.items():
        text = re.sub(pattern, replacement, text)
    return text


@dataclass(frozen=True)
class Line:
    """One altered equation, in plain text."""

    step: str  # a field of Rule
    wrong: str
    right: str
    when: Callable[[Network], bool] = lambda network: True

    @property
    def wrong_latex(self) -> str:
        return latex(self.wrong)

    @property
    def right_latex(self) -> str:
        return latex(self.right)


class Need(NamedTuple):
    """Something without which a mistake gives the right numbers."""

    met: Callable[[Situation], bool]
    otherwise: str


@dataclass(frozen=True)
class Mistake:
    label: str
    about: str
    steps: WrongSteps
    lines: tuple[Line, ...]
    needs: tuple[Need, ...] = ()
    variants: tuple[WrongSteps, ...] = ()  # other ways to make it: recognised, never planted
    in_one_layer: tuple[WrongSteps, ...] | None = None  # its forms there, if they are others

    @property
    def formula(self) -> str:
        return self.lines[0].wrong_latex

    def lines_for(self, network: Network) -> list[Line]:
        return [line for line in self.lines if line.when(network)]

    def cannot_show(self, network: Network, rows: int, biases: bool = True) -> str | None:
        """Why this mistake changes no gradient of such a network; None if it can."""
        situation = Situation(network, rows, biases)
        return next((need.otherwise for need in self.needs if not need.met(situation)), None)


def plant(
    rule: Rule, steps: WrongSteps, learning_rate: float, layers: Container[int] | None = None
) -> Rule:
    """`rule` with these steps replaced, in every layer or only in some."""

    def replacement(wrong: WrongStep, usual: Usual) -> Step:
        def step(network: Network, record: Record, k: int) -> None:
            if layers is None or k in layers:
                wrong(network, record, k, usual)
            else:
                usual.step(network, record, k)

        return step

    return rule._replace(
        **{
            name: replacement(wrong, Usual(getattr(rule, name), learning_rate))
            for name, wrong in steps.items()
        }
    )
