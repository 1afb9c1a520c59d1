"""Calls a function with a small network of the stated kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, product
from typing import Any, NamedTuple, get_args

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.diagnosis.case import GradientCase
from backprop_playground.core.checking.pasted import Labelled
from backprop_playground.core.checking.programs.calling.arguments import parameters_of
from backprop_playground.core.checking.programs.calling.data import random_for
from backprop_playground.core.checking.programs.calling.roles import role_of
from backprop_playground.core.checking.programs.reading.sites import GIVEN, STATED_LOSS
from backprop_playground.core.checking.programs.running.numbers import as_numpy, is_numeric
from backprop_playground.core.checking.programs.running.step import TracedStep
from backprop_playground.core.checking.programs.running.watchers import show
from backprop_playground.core.checking.programs.stated import statement as options
from backprop_playground.core.checking.programs.stated.statement import Statement
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.passes import cost, forward, penalty, record_of
from backprop_playground.core.network.record import Record

BIASES = {"vector": (-1,), "row": (1, -1), "column": (-1, 1)}
USUAL = ("weights", "biases", "inputs", "targets")
BUNDLES = ("parameters", "sizes")  # the roles of names such as `params` and `layers`


class Manner(NamedTuple):
    samples: str
    layout: str
    targets: str
    biases: str
    bundle: int = 0  # weights and biases in one argument: as a list, a dict or pairs


def roles_of(function: Any) -> list[str]:
    """By the arguments' names where those say it all, and otherwise by their number."""
    roles = [role_of(it.name) for it in parameters_of(function) if it.default is it.empty]
    known = {*USUAL, *BUNDLES, "weight", "bias"}
    if not {"inputs", "targets"} <= set(roles) <= known:
        return [it for it in USUAL if it != "biases" or len(roles) != 3]
    whole = {"weight": "weights", "bias": "biases"} if roles.count("weight") < 2 else {}
    return [whole.get(it, it) for it in roles]


def manners(statement: Statement, roles: Sequence[str], samples: Sequence[str]) -> Iterator[Manner]:
    """All that agree with what was stated."""
    kinds = (options.Layout, options.Targets, options.Biases)
    stated = (statement.samples, statement.layout, statement.targets, statement.biases)
    every: list[Any] = [samples, *map(get_args, kinds), range(3 if {*roles} & {*BUNDLES} else 1)]
    for it in product(*every):
        if all(fixed in (None, one) for fixed, one in zip(stated, it, strict=False)):
            yield Manner(*it)


class StatedCall:
    """The parameters are `roots`, in the function's own layout, under the names W1, b1, …"""

    def __init__(self, function: Any, statement: Statement, sizes: Sequence[int], manner: Manner):
        self.function, self.statement, self.sizes, self.manner = function, statement, sizes, manner
        self.layers, self.has_biases = range(1, len(sizes)), True
        self.scale = sizes[-1] if statement.reduction == "elementwise_mean" else 1
        self.roots: dict[str, Any] = {}
        self.questions: dict[str, tuple[Network, Record]] = {}
        random = random_for("network")
        for k in self.layers:
            weights = random.normal(0, sizes[k - 1] ** -0.5, (sizes[k], sizes[k - 1]))
            self.roots[f"W{k}"] = weights.T.copy() if self.is_transposed else weights
            self.roots[f"b{k}"] = random.normal(0, 0.4, sizes[k]).reshape(BIASES[manner.biases])
        rows = 1 if "one" in manner.samples else next(n for n in count(7) if n not in sizes)
        self.inputs = random.normal(size=(rows, sizes[0]))
        self.labels: Any = (np.arange(rows) + 1) % max(2, sizes[-1])
        self.targets = np.eye(max(2, sizes[-1]))[self.labels][:, -sizes[-1] :]
        if statement.loss != "cross_entropy" and (manner.targets == "matrix" or sizes[-1] == 1):
            self.targets = random.normal(size=self.targets.shape)
            self.labels = self.targets[:, 0]

    @property
    def is_transposed(self) -> bool:
        return self.manner.layout == "in_out"

    @property
    def names(self) -> list[str]:
        """Counting back from the loss."""
        return [f"{it}{k}" for k in reversed(self.layers) for it in "Wb"[: 1 + self.has_biases]]

    def __call__(self) -> Any:
        """With copies, since the function may change what it is given."""
        weights, biases = (
            [
                show(GIVEN, it * factor, [it])
                for it in (self.roots[f"{letter}{k}"] for k in self.layers)
            ]
            for letter, factor in (("W", 1), ("b", self.has_biases))
        )
        pairs = list(zip(weights, biases, strict=True))
        named = {f"{it}{k}": pairs[k - 1][i] for k in self.layers for i, it in enumerate("Wb")}
        forms = {
            "matrix": self.targets,
            "labels": self.labels,
            "label_matrix": self.labels[:, None],
        }
        data = map(self._laid_out, (self.inputs, forms[self.manner.targets]))
        whole = dict(zip(USUAL, (weights, biases, *data), strict=True))
        whole |= dict.fromkeys(BUNDLES, (weights, named, pairs)[self.manner.bundle])
        each = {"weight": iter(weights), "bias": iter(biases)}
        roles = roles_of(self.function)
        result = self.function(*(next(each[it]) if it in each else whole[it] for it in roles))
        return as_arrays(result, weights)

    def _laid_out(self, rows: Any) -> Any:
        samples = self.manner.samples
        if samples == "one_vector" or (samples == "one_column" and rows.ndim == 1):
            return rows[0].copy()
        return (rows if samples == "rows" else rows.T).copy()

    def question(self, output: str) -> tuple[Network, Record]:
        statement, layers = self.statement, self.statement.architecture(self.sizes)
        network = replace(
            Network(layers, np.zeros(layers.size), output, statement.loss),
            mean=statement.reduction != "sum",
            l1=self.scale * statement.l1,
            l2=self.scale * statement.l2,
        )
        self._fill(network)
        return network, record_of(network, self.inputs, self.targets)

    def _fill(self, network: Network) -> None:
        for k in self.layers:
            weights = self.roots[f"W{k}"]
            network.W[k][...] = weights.T if self.is_transposed else weights
            network.b[k][...] = self.roots[f"b{k}"].ravel() * self.has_biases

    def case(self, output: str, given: Any) -> GradientCase:
        network, record = self.question(output)
        return GradientCase(network, record, given)

    def losses(self, output: str) -> Array:
        """The objective, and the same without its penalty."""
        if output not in self.questions:  # a search asks thousands of times
            self.questions[output] = self.question(output)
        network, record = self.questions[output]
        self._fill(network)
        forward(record)
        return np.array([(cost(record) + it) / self.scale for it in (penalty(network), 0)])

    def step(self, output: str, around: dict[str, Any]) -> TracedStep:
        """`around` holds whatever the function remembers."""

        def action() -> None:
            show(STATED_LOSS, self.losses(output)[0], [self.roots[it] for it in self.names])
            self.roots["returned"] = self()

        self.roots["around"] = around
        name = getattr(self.function, "__name__", "the function")
        return TracedStep(name, self.roots, action, is_call=True, data=["around"])


def as_arrays(value: Any, made_from: Sequence[Any], depth: int = 0) -> Any:
    """The same nesting, with arrays that a trace knows at its ends."""
    if isinstance(value, Mapping):
        return {key: as_arrays(it, made_from, depth + 1) for key, it in value.items()}
    if isinstance(value, list) and depth > 1 and is_plain(value):
        return show(GIVEN, np.array(value, float), made_from)
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.object_:
        return [as_arrays(it, made_from, depth + 1) for it in value]
    if not (is_numeric(value) or isinstance(value, int | np.ndarray)):
        return None
    if isinstance(value, np.ndarray) and is_numeric(value):
        return show(GIVEN, value, made_from)
    return show(GIVEN, as_numpy(value), [value, *made_from])


def is_plain(value: list[Any]) -> bool:
    """A list of numbers, or a list of equally long lists of them."""
    rows = value if all(isinstance(row, list) for row in value) else [value]
    return all(len(row) == len(rows[0]) and all(type(it) is float for it in row) for row in rows)


def labelled(value: Any, label: str = "") -> Iterator[Labelled]:
    if isinstance(value, np.ndarray):
        yield Labelled(label, as_numpy(value))
    elif isinstance(value, dict):
        for key, it in value.items():
            yield from labelled(it, str(key))
    else:
        for it in value or ():
            yield from labelled(it, label)
