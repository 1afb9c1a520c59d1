"""Where training stops: after its steps, at a target loss, out of time, or short of diverging."""

import numpy as np
import pytest

from backprop_playground.core.runs.run import Run
from backprop_playground.core.training.optimizers import OPTIMIZERS
from tests.core.random_runs import bits, random_run

REGRESSION = {"activation": "identity", "output": "identity", "loss": "squared_error"}


def test_an_epoch_under_way_counts_as_the_first():
    run = random_run(rows=10, batch_size=4)
    run.advance(steps=1)
    assert run.advance(epochs=2) is None
    assert (run.now.step, run.now.epoch, run.now.cursor) == (6, 2, 0)


@pytest.mark.parametrize("batch_size", [2, 7])
def test_a_target_stops_at_the_first_epoch_that_reaches_it(batch_size):
    run = random_run(batch_size=batch_size)
    assert run.advance(steps=100_000, target_loss=0.3) == "target"
    losses = [
        run.at(step).scores.train.loss
        for step in range(0, run.now.step + 1, run.now.steps_per_epoch)
    ]
    assert min(losses[:-1]) > 0.3 >= losses[-1] == run.now.scores.train.loss


def test_a_target_is_also_checked_when_the_steps_end_mid_epoch():
    run = random_run(batch_size=2)
    target = run.now.scores.train.loss - 1e-9
    assert run.advance(steps=3, target_loss=target) == "target"
    assert (run.now.step, run.now.epoch) == (3, 0)


def test_a_target_that_is_already_met_takes_no_step():
    run = random_run()
    assert run.advance(steps=10, target_loss=100) == "target"
    assert run.now.step == 0


def test_a_target_that_is_missed_takes_all_the_steps():
    run = random_run(batch_size=2)
    assert run.advance(steps=10, target_loss=0) is None
    assert run.now.step == 10


def test_time_running_out_leaves_a_state_that_steps_would_have_reached():
    timed, counted = random_run(batch_size=2), random_run(batch_size=2)
    assert timed.advance(steps=10**9, max_seconds=0.005) == "time"
    counted.advance(steps=timed.now.step)
    assert timed.now.step > 0 and bits(timed.now) == bits(counted.now)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_divergence_stops_at_the_same_finite_state_however_steps_are_split(optimizer, precision):
    adaptive = OPTIMIZERS[optimizer].learning_rate is not None
    options = {"optimizer": optimizer, "learning_rate": 1e20 if adaptive else 1, "batch_size": 3}
    whole, single = (random_run(precision=precision, **options, **REGRESSION) for _ in range(2))
    assert whole.advance(steps=1000) == "diverged"
    while single.advance(steps=1) is None:
        pass
    assert bits(whole.now) == bits(single.now)
    assert whole.divergence == single.divergence
    assert whole.divergence.step == whole.now.step + 1
    for array in (whole.now.theta, whole.now.memory, whole.now.scores.train.loss):
        assert np.isfinite(array).all()
    assert np.isfinite(whole.history.curve).all()


def one_weight(weight, rate, x=1.0):
    """f = w x with target 0 under half squared error: each step multiplies w by 1 − η x²."""
    return Run(
        {
            "data": {"inputs": [[x]], "targets": [[0]]},
            "hidden": [],
            "bias": False,
            "output": "identity",
            "loss": "half_squared_error",
            "parameters": [{"weights": [[weight]]}],
            "training": {"optimizer": "sgd", "learning_rate": rate},
        }
    )


def test_divergence_names_the_step_and_the_tensor():
    run = one_weight(1, rate=11)
    assert run.advance(steps=1000) == "diverged"
    # |w| is 10ⁿ after n steps, and ½w² first passes the ceiling of 1e100 at n = 51.
    assert run.divergence == (51, "loss")
    assert run.now.theta[0] == pytest.approx(1e50)


@pytest.mark.parametrize(
    ("weight", "rate", "x", "tensor"),
    [(1e60, 1, 1e60, "a(1)"), (1e-40, 1, 1e80, "∇W(1)"), (1, 1e30, 1e40, "W(1)")],
)
def test_the_first_tensor_to_break_down_is_the_one_named(weight, rate, x, tensor):
    run = one_weight(weight, rate, x)
    assert run.advance(steps=5) == "diverged"
    assert run.divergence == (1, tensor)
    assert run.now.theta[0] == weight


def test_a_diverged_run_stays_put_until_it_is_mended():
    run = one_weight(1, rate=11)
    run.advance(steps=1000)
    last = bits(run.now)
    assert run.advance(steps=1) == "diverged" and bits(run.now) == last

    run.change_training({"learning_rate": 0.5})
    assert run.divergence is None
    assert run.advance(steps=300) is None
    assert run.now.scores.train.loss < 1e-9
