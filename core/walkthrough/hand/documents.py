"""A worked solution as a document, in Markdown or LaTeX."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from backprop_playground.core.walkthrough.equation import Equation, Stage
from backprop_playground.core.walkthrough.latex import matrix, needs_working, working

TITLE = "Backpropagation by hand"


@dataclass(frozen=True)
class Markup:
    """Format strings, each with one slot."""

    opening: str
    heading: str
    aside: str
    aligned: str
    closing: str = ""


MARKDOWN = Markup("# {}", "## {}", "*{}*", "$$\n\\begin{{aligned}}\n{}\n\\end{{aligned}}\n$$")
LATEX = Markup(
    "\\documentclass{{article}}\n\\usepackage{{amsmath}}\n\\usepackage[margin=2cm]{{geometry}}\n"
    "\\allowdisplaybreaks\n\\setlength{{\\parindent}}{{0pt}}\n\\begin{{document}}\n\\section*{{{}}}",
    "\\subsection*{{{}}}",
    "\\emph{{{}}}",
    "\\begin{{align*}}\n{}\n\\end{{align*}}",
    "\\end{document}",
)


def document(markup: Markup, stages: list[Stage], credit: str | None, digits: int) -> str:
    blocks = [markup.opening.format(TITLE)]
    if credit:
        blocks.append(markup.aside.format(f"Exercise: {credit}."))
    for place, stage in enumerate(stages, start=1):
        blocks += [markup.heading.format(f"{place}. {stage.title}"), stage.why]
        for equation in stage.equations:
            if equation.caption:
                blocks.append(markup.aside.format(equation.caption))
            blocks.append(markup.aligned.format(" \\\\\n".join(_lines(equation, digits))))
        blocks += stage.notes
    return "\n\n".join([*blocks, markup.closing]).rstrip() + "\n"


def _lines(equation: Equation, digits: int) -> Iterator[str]:
    """The formula, the same with numbers, the result, and then each entry on its own."""
    result = equation.result
    if not equation.terms:
        yield f"{result.symbol} &= {matrix(result, digits)}"
        return
    where = rf",\qquad {equation.definition}" if equation.definition else ""
    yield equation.formula.replace(" = ", " &= ", 1) + where
    numbers = (term if isinstance(term, str) else matrix(term, digits) for term in equation.terms)
    yield f"&= {' '.join(numbers)}"
    yield f"&= {matrix(result, digits)}"
    if needs_working(equation):
        for row, column in np.ndindex(result.values.shape):
            yield working(equation, row, column, digits).replace(" = ", " &= ", 1)
