"""The worked examples, under the names that the walkthrough gives their numbers."""

import json
import re
from pathlib import Path

EXAMPLES = json.loads((Path(__file__).parents[2] / "reference/worked-examples.json").read_text())[
    "examples"
]
RENAMED = {
    r"^(h2|output)": "f",
    r"^delta": "grad_a",
    r"^d(?=[Wbx])": "grad_",
    r"_after$": "_new",
}


def renamed(numbers):
    """Each as a matrix; a vector is a column."""
    matrices = {}
    for name, value in numbers.items():
        for pattern, replacement in RENAMED.items():
            name = re.sub(pattern, replacement, name)
        rows = value if isinstance(value, list) else [value]
        if not name.endswith("10000"):
            matrices[name] = [row if isinstance(row, list) else [row] for row in rows]
    return matrices


def results(stages):
    return {it.result.name: it.result.values for stage in stages for it in stage.equations}
