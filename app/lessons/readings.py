"""What a lesson's formulas can read from a network, and from what the learner has written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from backprop_playground.app.lessons.blocks import GraphInputs
from backprop_playground.app.lessons.setups import Setup
from backprop_playground.core.arrays import Array
from backprop_playground.core.caching import once
from backprop_playground.core.checking.diagnosis.diagnose import Diagnosis
from backprop_playground.core.checking.diagnosis.submitted import diagnose_moment, from_text
from backprop_playground.core.checking.gradient_check import (
    ErrorAtEpsilon,
    GradientCheck,
    check_network,
    error_curve,
)
from backprop_playground.core.graphs import FormulaGraph, build
from backprop_playground.core.layers.mistake import EXACT, Usual, plant
from backprop_playground.core.model import Model
from backprop_playground.core.network.output import OutputNode
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.health import Health, health
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.scores import Score
from backprop_playground.core.walkthrough.hand import quiz
from backprop_playground.core.walkthrough.hand.exercise import Exercise
from backprop_playground.core.walkthrough.hand.solution import solution


class Work(Model):
    """What the learner has handed in."""

    answers: quiz.Answers = Field(default={}, max_length=200, description="As for the quiz.")
    gradients: str = Field(default="", max_length=100_000, description="As text, for diagnose.")
    graphs: GraphInputs = Field(default={}, max_length=50, description="Their inputs, as typed.")
    report: str = Field(default="", max_length=100_000, description="Of the check command.")


@dataclass(frozen=True)
class LessonNetwork:
    """One network of a lesson. Nothing is worked out until a formula asks for it."""

    moment: Moment
    setup: Setup
    exercise: Exercise | None
    work: Work
    copied: Moment | None  # what the gradients handed in are of, if the network has moved on

    def look_up(self, name: str) -> Any:
        if name not in READINGS:
            raise LookupError(f"there is no reading called {name}")
        return READINGS[name](self)

    @once
    def record(self) -> Record:
        return self.moment.trace(self.setup.sample)

    @once
    def truth(self) -> Record:
        return self.moment.trace(self.setup.sample, EXACT)

    @once
    def health(self) -> Health:
        return health(self.moment)

    @property
    def test(self) -> Score:
        if self.moment.scores.test is None:
            raise LookupError("the data has no test rows")
        return self.moment.scores.test

    @once
    def check(self) -> GradientCheck:
        moment, setup = self.moment, self.setup
        network, batch = moment.question(setup.sample)
        return check_network(network, batch, moment.rule, epsilon=setup.epsilon)

    @once
    def errors(self) -> list[ErrorAtEpsilon]:
        question = self.moment.question(self.setup.sample)
        return error_curve(*question, self.moment.rule, *self.check.telling_entry)

    @once
    def marks(self) -> list[quiz.Mark]:
        return quiz.mark(solution(self.exercise), self.work.answers) if self.exercise else []

    @once
    def diagnosis(self) -> Diagnosis | None:
        if not self.work.gradients:
            return None
        moment = self.copied or self.moment
        possible = from_text(self.work.gradients, moment.network, transposed=False)
        return diagnose_moment(moment, self.setup.sample, possible)

    def error_near(self, epsilon: float) -> ErrorAtEpsilon:
        return min(self.errors, key=lambda it: abs(np.log(it.epsilon / epsilon)))

    def saved(self, k: int, name: str) -> Array:
        """An array that layer k works out on its way, for the first sample."""
        for node in self.record.nodes:
            if node.layer == k and isinstance(vars(node).get(name), np.ndarray):
                return np.array(node.by_sample(name)[0])
        raise LookupError(f"layer {k} has no array called {name}")

    def reach(self, k: int, position: int) -> Array:
        """How much of the gradient of one position's loss reaches each position of h(k)."""

        def that_loss_alone(node: OutputNode, usual: Usual) -> None:
            usual.step(node)
            node.grad_x[np.arange(len(node.grad_x)) != position - 1] = 0

        rule = plant(self.moment.rule, {OutputNode.output_delta: that_loss_alone})
        gradient = self.moment.trace(self.setup.sample or 0, rule).grad_h[k][0]
        lengths: Array = np.linalg.norm(gradient[:position], axis=1)
        return lengths

    def cosine(self, k: int) -> float:
        used, true = self.record.grad_W[k], self.truth.grad_W[k]
        return float(np.vdot(used, true) / (np.linalg.norm(used) * np.linalg.norm(true)))


def _rows(values: Array) -> Array:
    """A vector, if there is only one row."""
    row: Array = values[0] if len(values) == 1 else values
    return row


def _by_layer(name: str) -> Callable[[LessonNetwork], Callable[[int], Array]]:
    return lambda it: lambda k: _rows(getattr(it.record, name)[k])


READINGS: Mapping[str, Callable[[LessonNetwork], Any]] = {
    "step": lambda it: it.moment.step,
    "epoch": lambda it: it.moment.epoch,
    "spec": lambda it: it.moment.spec,
    "rows": lambda it: it.moment.train_rows,
    "parameters": lambda it: len(it.moment.theta),
    "train_cost": lambda it: it.moment.scores.train.loss,
    "train_accuracy": lambda it: it.moment.scores.train.accuracy,
    "test_cost": lambda it: it.test.loss,
    "test_accuracy": lambda it: it.test.accuracy,
    "penalty": lambda it: it.moment.scores.penalty,
    "W": lambda it: lambda k: it.moment.network.W[k],
    "b": lambda it: lambda k: it.moment.network.b[k][0],
    # The passes, on the lesson's sample or else on the next mini-batch.
    "x": lambda it: _rows(it.record.h[0]),
    "f": lambda it: _rows(it.record.h[-1]),
    "e": lambda it: _rows(it.record.y),
    "y": lambda it: int(it.moment.data.labels(it.record.y)[0]) + 1,
    "loss": lambda it: it.record.losses.squeeze(),
    **{name: _by_layer(name) for name in ("a", "h", "slope", "grad_a", "grad_h", "grad_b")},
    "grad_f": lambda it: _rows(it.record.grad_h[-1]),
    "grad_W": lambda it: lambda k: it.record.grad_W[k],
    "cosine": lambda it: it.cosine,
    "tensor": lambda it: lambda k, name: it.moment.network.by_layer(name, it.moment.theta)[k],
    "grad_tensor": lambda it: (
        lambda k, name: it.moment.network.by_layer(name, it.record.gradient)[k]
    ),
    "saved": lambda it: it.saved,
    "reach": lambda it: it.reach,
    "length": lambda it: int(it.record.present[0].sum()),
    # A number for each layer.
    "gradient_norms": lambda it: np.array(it.health.gradient_norms),
    "dead": lambda it: np.array(it.health.dead),
    "saturated": lambda it: np.array(it.health.saturated),
    "dead_units": lambda it: lambda k: round(it.health.dead[k - 1] * it.moment.network.sizes[k]),
    # The gradient check.
    "check_passes": lambda it: it.check.passed,
    "kinks": lambda it: it.check.count("kink"),
    "centred_error": lambda it: lambda epsilon: it.error_near(epsilon).centred,
    "one_sided_error": lambda it: lambda epsilon: it.error_near(epsilon).one_sided,
    # The learner's work.
    "right": lambda it: (
        lambda name: sum(mark.right for mark in it.marks if mark.equation.result.name == name)
    ),
    "wrong": lambda it: sum(not mark.right for mark in it.marks),
    "verdict": lambda it: it.diagnosis.verdict if it.diagnosis else "",
    "mistake": lambda it: next(iter(it.diagnosis.mistakes if it.diagnosis else []), ""),
    "first_wrong_layer": lambda it: (
        it.diagnosis.first_wrong.layer if it.diagnosis and it.diagnosis.first_wrong else 0
    ),
    "report_has": lambda it: lambda words: words in " ".join(it.work.report.split()),
    "tensors_given": lambda it: len(it.diagnosis.comparisons) if it.diagnosis else 0,
}


@dataclass(frozen=True)
class GraphReadings:
    """A graph's nodes by name, as `q` and `grad_q`."""

    expression: str
    inputs: dict[str, float]

    @once
    def graph(self) -> FormulaGraph:
        return build(self.expression, self.inputs)

    def look_up(self, name: str) -> float:
        node = {it.name: it for it in self.graph.nodes}[name.removeprefix("grad_")]
        return node.gradient if name.startswith("grad_") else node.value


@dataclass(frozen=True)
class Bench:
    """All the networks and graphs of a lesson. A bare reading is the first network's."""

    networks: Mapping[str, LessonNetwork]
    graphs: Mapping[str, GraphReadings]

    def look_up(self, name: str) -> Any:
        named = self.networks.get(name) or self.graphs.get(name)
        return named or next(iter(self.networks.values())).look_up(name)
