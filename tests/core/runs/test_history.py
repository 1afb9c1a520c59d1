"""What a run reports about itself: scores, the cost curve and each layer's vital signs."""

import numpy as np
import pytest

from backprop_playground.core.runs import scores
from backprop_playground.core.runs.history import History
from backprop_playground.core.runs.run import Run
from tests.core.random_runs import random_run, random_spec


def test_the_curve_starts_with_the_cost_of_every_batch():
    run = random_run(batch_size=3, dropout=0.2, l2=0.1)
    run.advance(steps=20)
    costs = [run.at(step).trace().losses.mean() for step in range(20)]
    assert run.history.curve.steps.tolist() == list(range(20))
    np.testing.assert_allclose(run.history.curve.mean, costs, rtol=1e-12)


def test_a_thinned_curve_keeps_the_mean_and_extremes_of_each_span():
    costs = np.random.default_rng(0).random(20_000)
    history = History()
    for start in range(0, len(costs), 777):
        history = history.with_costs(start, costs[start : start + 777])
    curve = history.curve
    spans = np.split(costs, curve.steps[1:].astype(int))
    assert len(spans) < 2000
    expected = [(span.min(), span.mean(), span.max()) for span in spans]
    np.testing.assert_allclose(np.transpose([curve.low, curve.mean, curve.high]), expected)


def test_points_describe_their_own_step():
    run = Run({"training": {"optimizer": "adam"}})
    run.advance(steps=200)
    assert len(run.history.points) > 3
    for point in run.history.points[:-1]:
        moment, after = run.at(point.step), run.at(point.step + 1)
        assert point.train_loss == moment.scores.train.loss
        assert point.test_accuracy == moment.scores.test.accuracy
        norms = [np.linalg.norm(gradient) for gradient in moment.trace().grad_W[1:]]
        weights = zip(moment.network.W[1:], after.network.W[1:], strict=True)
        ratios = [np.linalg.norm(new - old) / np.linalg.norm(old) for old, new in weights]
        assert point.gradient_norms == pytest.approx(norms)
        assert point.update_ratios == pytest.approx(ratios)


def test_dead_and_saturated_units_are_counted():
    spec = random_spec((3, 4, 5, 3), rows=50, activation=["relu", "tanh"])
    spec["parameters"][0]["biases"] = [-100, 0, 0, 0]
    spec["parameters"][1] = {"weights": [[0] * 4] * 5, "biases": [50, -50, 0, 0, 0]}
    point = Run(spec).history.points[0]
    assert point.dead == [0.25, 0, 0]
    assert point.saturated == [0, 0.4, 0]


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_scores_cover_all_rows_although_they_are_worked_out_in_blocks(reduction, monkeypatch):
    monkeypatch.setattr(scores, "CELLS_AT_ONCE", 1)
    moment = random_run(rows=150, reduction=reduction).now
    rows = moment.data.train
    f = moment.run_forward(rows.inputs).h[-1]
    losses = -np.log((f * rows.targets).sum(axis=1))
    assert moment.scores.train.loss == pytest.approx(getattr(losses, reduction)())
    assert moment.scores.train.accuracy == np.mean(f.argmax(axis=1) == rows.targets.argmax(axis=1))
    assert moment.scores.test is None


def test_regression_is_scored_by_the_share_of_variance_explained():
    data = {"inputs": [[1], [2], [3]], "targets": [[2], [4], [9]]}
    score = Run({"data": data, "hidden": [], "parameters": [{"weights": [[2]]}]}).now.scores.train
    assert score == pytest.approx((9 / 3, None, 1 - 9 / 26))
