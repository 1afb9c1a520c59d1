import numpy as np
import pytest
from pydantic import ValidationError

from backprop_playground.core import InputError, Run
from backprop_playground.core.sweeps import Sweep, SweepPlan
from backprop_playground.core.sweeps.settings import SETTINGS
from backprop_playground.core.sweeps.spread import spread

SMALL = {"data": {"name": "circle", "samples": 40}}


def swept(**plan):
    sweep = Sweep(SweepPlan.model_validate({"spec": SMALL, "seeds": 2, "epochs": 5} | plan))
    while not sweep.done:
        sweep.advance(max_seconds=0)
    return sweep


@pytest.mark.parametrize("name", SETTINGS)
def test_every_run_ends_as_an_ordinary_run_with_that_setting_would(name):
    sweep = swept(vary={name: SETTINGS[name].usual[:2]})
    losses = set()
    for cell, outcomes in zip(sweep.plan.cells, sweep.outcomes, strict=True):
        for outcome in outcomes:
            run = Run(sweep.plan.spec_of(cell, outcome.seed).model_dump())
            run.advance(epochs=5)
            train, test, _ = run.now.scores
            expected = [train.loss, test.loss, train.accuracy, test.accuracy]
            assert outcome.curves[:, -1].tolist() == expected
            losses.add(train.loss)
    assert len(losses) == 4


def test_an_activation_reaches_the_layers_that_a_depth_adds():
    plan = SweepPlan(spec={"hidden": []}, vary={"activation": ["relu"], "depth": [3]})
    assert [layer.activation for layer in plan.spec_of(plan.cells[0], 0).hidden] == ["relu"] * 3


def test_a_run_diverges_where_an_ordinary_one_would():
    spec = {"data": {"name": "regression_1d"}, "hidden": [{"activation": "identity"}]}
    sweep = swept(spec=spec, vary={"learning_rate": [0.001, 50]})
    (calm, _), (wild, _) = sweep.outcomes
    run = Run(spec | {"training": {"learning_rate": 50}})
    assert run.advance(epochs=5) == "diverged"
    assert (calm.divergence, wild.divergence) == (None, run.divergence)
    assert sweep.spreads(sweep.outcomes[1])["train_loss"].median[-1] is None
    assert sweep.measures == ["train_loss", "test_loss"]


def test_diverged_seeds_count_as_the_worst_in_the_median():
    curves = np.array([[1, 1, 1], [2, 2, np.nan], [4, 4, np.inf], [8, np.nan, 8]])
    assert spread(curves, False) == ([3, 3, None], [1, 1, 1], [8, 4, 8])
    assert spread(curves, True).median == [3, 1.5, None]


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"vary": {}}, "one or two"),
        ({"vary": {"depth": [1], "init": ["he"], "optimizer": ["sgd"]}}, "one or two"),
        ({"vary": {"depth": [1, 1]}}, "twice"),
        ({"vary": {"depth": list(range(11))}, "seeds": 91}, "1,001 runs"),
        ({"vary": {"depth": [1]}, "spec": {"parameters": []}}, "own weights"),
        ({"vary": {"activation": ["relu"]}, "spec": {"hidden": []}}, "no hidden layer"),
        ({"vary": {"depth": [1, 9]}, "spec": {"hidden": [{"units": 2000}]}}, "parameters"),
        ({"vary": {"depth": [2]}, "spec": {"hidden": [{"units": 2000}]}, "epochs": 9999}, "work"),
    ],
)
def test_a_plan_that_cannot_be_run_is_refused_before_any_training(plan, words):
    with pytest.raises((InputError, ValidationError), match=words):
        Sweep(SweepPlan.model_validate(plan))


def test_the_largest_grid_is_accepted():
    assert Sweep(SweepPlan(vary={"depth": list(range(10))}, seeds=100)).plan.runs == 1000
