"""Published numbers, reproduced through REST."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.app.serving import create, ok, state

REFERENCE = Path(__file__).parents[2] / "reference"
EXAMPLES = json.loads((REFERENCE / "worked-examples.json").read_text())["examples"]
TWO_LAYERS = json.loads((REFERENCE / "two-layer-relu.json").read_text())


def work_through(client, spec):
    path = create(client, spec)
    before = state(client, path)
    client.post(f"{path}/step", json={"steps": 1})
    after = state(client, path)
    client.post(f"{path}/step", json={"steps": 9_999})
    last = state(client, path)
    found = {
        "loss": before["train"]["loss"],
        "dx": before["gradients"]["inputs"][0],
        "h1_after": after["activations"]["layers"][0]["activation"][0],
        "output_after": after["activations"]["layers"][1]["activation"][0],
        "loss_after": after["train"]["loss"],
        "loss_after_10000": last["train"]["loss"],
        "output_after_10000": last["activations"]["layers"][1]["activation"][0],
    }
    for k in (1, 2):
        values, gradients = (before[noun]["layers"][k - 1] for noun in ("activations", "gradients"))
        found |= {
            f"a{k}": values["pre_activation"][0],
            f"h{k}": values["activation"][0],
            f"delta{k}": gradients["pre_activation"][0],
            f"dW{k}": gradients["weights"],
            f"db{k}": gradients["biases"],
            f"W{k}_new": after["parameters"]["layers"][k - 1]["weights"],
        }
    return found


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["credit"][:12])
def test_a_worked_example(client, example):
    found = work_through(client, example["spec"])
    for name, expected in example["recomputed"].items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-10, atol=1e-15, err_msg=name)


@pytest.mark.parametrize("rule", ["exact", "linear_shortcut"])
def test_the_two_layer_relu_regression(client, rule):
    random = np.random.RandomState(0)
    x, y, w1, w2 = (random.randn(*it) for it in [(64, 1000), (64, 10), (1000, 100), (100, 10)])
    spec = {
        "data": {"inputs": x.tolist(), "targets": y.tolist()},
        "hidden": [{"units": 100, "activation": "relu"}],
        "output": "identity",
        "loss": "squared_error",
        "bias": False,
        "parameters": [{"weights": w1.T.tolist()}, {"weights": w2.T.tolist()}],
        "training": {"learning_rate": 1e-6, "batch_size": 64, "reduction": "sum", "backward": rule},
    }
    path, reached = create(client, spec), 0
    for step, loss in TWO_LAYERS[rule].items():
        summary = ok(client.post(f"{path}/step", json={"steps": int(step) - reached}))
        assert summary["train"]["loss"] == pytest.approx(loss, rel=1e-8)
        reached = summary["step"]
