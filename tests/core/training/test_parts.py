"""A large batch goes through in parts, and takes the step that it would have taken whole."""

import numpy as np
import pytest

from backprop_playground.core import Run
from backprop_playground.core.runs.trainer import Trainer, parts_for

IMAGES = {
    "data": {"name": "digits"},
    "hidden": [
        {"kind": "conv", "channels": 6, "padding": 1, "dropout": 0.3},
        {"kind": "average_pool"},
    ],
    "training": {"batch_size": 600, "optimizer": "momentum", "l2": 0.01, "clip_norm": 0.1},
}


@pytest.mark.parametrize("loop", ["compiled", "numpy"])
def test_parts_give_the_cost_and_the_step_of_the_whole_batch(loop):
    now = Run(IMAGES).now
    trainer = Trainer(now, loop)
    assert trainer.work.full.parts > 1
    end, costs, _ = trainer.stretch(now, 4)  # past an epoch's short last batch
    for cost in costs:
        whole = now.trace()
        theta, _ = now.updated(whole.gradient)
        now = trainer.stretch(now, 1).end
        assert cost == pytest.approx(whole.output.cost[0], rel=1e-13)
        np.testing.assert_allclose(now.theta, theta, rtol=0, atol=1e-14)
    assert now.epoch == 1
    assert now.theta.tobytes() == end.theta.tobytes()


@pytest.mark.parametrize(
    "spec",
    [
        IMAGES | {"hidden": [*IMAGES["hidden"], {"kind": "batch_norm"}]},
        IMAGES | {"training": {"reduction": "sum"}},
        {"data": {"name": "names"}},
    ],
    ids=["batch norm", "a sum", "sequences"],
)
def test_a_batch_stays_whole_where_parts_would_change_the_step(spec):
    assert parts_for(Run(spec).now.network, 600) == 1
