"""Functions, classes and objects, checked where they live, with one mistake planted at a time."""

import importlib.util
import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from backprop_playground.core.checking import check_backprop
from backprop_playground.core.checking.programs.mistakes import MISTAKES
from backprop_playground.core.checking.programs.running.effort import EFFORT
from backprop_playground.core.checking.programs.running.watchers import Stopped, Watcher

RIGHT = (Path(__file__).parents[2] / "reference/learners/right_layers.py").read_text("utf-8")
SOFTMAX = "(grad - (grad * self.p).sum(axis=1, keepdims=True))"
PLANTED = [  # where, what, and the right text with the wrong one
    ("Dense", "bias_collapsed", "grad.sum(axis=0) / len", "grad.sum() / len"),
    ("Dropout", "dropout_mask_missing", "grad * self.mask /", "grad /"),
    ("Dropout", "dropout_scale_missing", "grad * self.mask / self.keep", "grad * self.mask"),
    ("Softmax", "softmax_diagonal_only", SOFTMAX, "(1 - self.p) * grad"),
    ("BatchNorm", "gain_missing", "g = grad * self.gamma", "g = grad * 1"),
    ("BatchNorm", "wrong_count", "g.sum(0) / N", "g.sum(0) / D"),
    (
        "BatchNorm",
        "statistics_as_constants",
        "(g - g.sum(0) / N - self.unit * (g * self.unit).mean(0))",
        "g",
    ),
    ("Residual", "second_use_dropped", "dx += inner", "dx = inner"),
    ("Residual", "missing_transpose", "inner @ self.W.T", "inner @ self.W"),
    ("AveragePool", "average_not_divided", "None] / k**2", "None]"),
    (
        "AveragePool",
        "stride_forgotten",
        "i * stride\n                left = j * stride",
        "i\n                left = j",
    ),
    ("Recurrent", "carry_dropped", "grad[t] + later", "grad[t] * 1"),
    ("Recurrent", "recurrence_not_transposed", "inner @ self.R.T", "inner @ self.R"),
    ("Recurrent", "state_off_by_one", "outer(self.s[t],", "outer(self.s[t + 1],"),
    ("attention_backward", "attention_scale_missing", "dS / np.sqrt(Q.shape[1])", "dS * 1"),
    (
        "attention_backward",
        "attention_softmax_diagonal",
        "(dA - (dA * A).sum(1, keepdims=True))",
        "(1 - A) * dA",
    ),
    ("hinge_loss", "penalty_halved", "+ 2 * reg * W", "+ reg * W"),
    ("hinge_loss", "penalty_sign_flipped", "+ 2 * reg * W", "- 2 * reg * W"),
    ("Classifier", "extra_output_derivative", "delta = f - Y", "delta = (f - Y) * f * (1 - f)"),
    ("Classifier", "derivative_at_activation", "h * (1 - h)", "z * (1 - z)"),
    ("Classifier", "sign_flipped", "self.W1 -= 0.1", "self.W1 += 0.1"),
    ("Classifier", "bias_averaged", "inner.sum(axis=0, keep", "inner.mean(axis=0, keep"),
    ("Classifier", "pre_activation_as_input", "upper = h.T", "upper = z.T"),
    ("Node", "node_passed_early", "backward(grad * slope)", "backward(self.grad * slope)"),
]
OWN_RATE = "self.b1 -= (0.03 * inner).sum(axis=0, keepdims=True)"
FITS_ON_THE_NEXT_LINE_TOO = ("gain_missing", "attention_scale_missing")
WITHOUT_A_FIX = [
    ("Classifier", "gradient_accumulation", "total = X.T", "total += X.T"),
]


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(text):
        (tmp_path / "learner.py").write_text(text, "utf-8")
        spec = importlib.util.spec_from_file_location("learner", tmp_path / "learner.py")
        monkeypatch.setitem(sys.modules, "learner", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["learner"])
        return sys.modules["learner"]

    return load


def test_right_code_is_called_right_and_a_fused_pair_is_not_called_wrong(load):
    module = load(RIGHT)
    for name in dict.fromkeys(it[0] for it in PLANTED + WITHOUT_A_FIX):
        check_backprop(getattr(module, name)).assert_correct()
    for half in (module.FusedSoftmax, module.CrossEntropy):
        assert "fused" in check_backprop(half).unchecked[0].reason


@pytest.mark.parametrize(
    ("name", "mistake", "right", "wrong"), PLANTED + WITHOUT_A_FIX, ids=lambda it: it[:24]
)
def test_a_planted_mistake_is_named_at_its_line(load, name, mistake, right, wrong):
    assert RIGHT.count(right) == 1
    report = check_backprop(getattr(load(RIGHT.replace(right, wrong)), name))
    [fault] = report.faults
    assert (fault.mistakes, mistake in MISTAKES) == ([mistake], True)
    line = RIGHT[: RIGHT.index(right)].count("\n") + 1
    assert fault.line in (line, line + (mistake in FITS_ON_THE_NEXT_LINE_TOO))
    assert bool(fault.fix) == ((name, mistake, right, wrong) in PLANTED)


def test_an_object_is_left_as_it_was_and_the_report_is_drawn_with_its_text_escaped(load):
    module = load(RIGHT.replace("grad @ self.W.T", "(grad < 9) * grad @ self.W.T * 2"))
    layer, code = module.Dense(5, 2), module.Dense.backward.__code__
    weights, chance = layer.W.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    page = check_backprop(layer)._repr_html_()
    assert "<mark>" in page and "grad &lt; 9" in page
    assert (weights == layer.W).all() and vars(layer).keys() == {"W", "b"}
    assert module.Dense.backward.__code__ is code
    assert (np.random.get_state()[1] == chance).all()  # noqa: NPY002


def test_a_rate_for_each_layer_is_only_a_warning(load):
    text = RIGHT.replace("self.b1 -= 0.1 * inner.sum(axis=0, keepdims=True)", OWN_RATE)
    report = check_backprop(load(text).Classifier)
    assert (report.verdict, "Another rate" in report.warnings[0]) == ("correct", True)


def test_a_loss_that_is_a_constant_is_not_called_correct(load):
    module = load("def gradient(W, X, y):\n    miss = X @ W - y\n    return 12345.0, X.T @ miss\n")
    assert check_backprop(module.gradient).mistakes == ["loss_differs"]


def test_the_work_of_a_check_is_the_same_whatever_the_clocks_say(load, monkeypatch):
    text, results = RIGHT.replace("h * (1 - h)", "z * (1 - z)"), []
    for hours in (0, 1):
        for clock in ("process_time", "perf_counter", "monotonic"):
            monkeypatch.setattr(time, clock, count(0, 3600 * hours).__next__)
        spent, report = EFFORT.spent, check_backprop(load(text).Classifier)
        results.append((EFFORT.spent - spent, report.faults[0].fix))
    assert results[0] == results[1] and all(results[0])


@pytest.mark.parametrize("seconds_a_turn", [0, 100])
def test_an_endless_loop_is_stopped_by_its_work_or_else_by_its_time(seconds_a_turn, monkeypatch):
    monkeypatch.setattr(time, "thread_time", count(0, seconds_a_turn).__next__)
    watcher = Watcher(0.001)
    with pytest.raises(Stopped):
        while True:
            watcher.turn(0)
    assert watcher.budget.is_spent == (not seconds_a_turn)
