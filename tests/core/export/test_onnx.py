import json

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose

from backprop_playground.core.data.features import FEATURES
from backprop_playground.core.errors import InputError
from backprop_playground.core.export.onnx_model import onnx_model
from backprop_playground.core.runs.run import Run
from tests.core.export.networks import (
    AWKWARD,
    RAW_MATRIX,
    SETTINGS,
    expected_outputs,
    run_with,
    table_run,
)


def assert_matches(moment, raw):
    content = onnx_model(moment)
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content)
    (outputs,) = session.run(None, {"inputs": raw.astype(np.float32)})
    assert_allclose(outputs, expected_outputs(moment, raw), rtol=1e-5, atol=1e-5)
    return json.loads(session.get_modelmeta().custom_metadata_map["preparation"])


@pytest.mark.parametrize("name", [name for name in SETTINGS if "hidden" in name or "out" in name])
def test_every_activation_matches_predict(name):
    moment = run_with(name).now
    assert_matches(moment, moment.data.train.inputs)


def test_raw_columns_are_prepared_inside_the_model():
    preparation = assert_matches(table_run("class").now, RAW_MATRIX)
    assert preparation["classes"] == preparation["columns"][1]["levels"] == AWKWARD
    assert_matches(table_run("price").now, RAW_MATRIX)
    assert_matches(Run({"data": {"features": list(FEATURES)}}).now, np.array([[0.5, -2.0]]))


def test_weights_beyond_float32_are_refused():
    data = {"inputs": [[0.0]], "targets": [[0.5]]}
    run = Run({"data": data, "hidden": [], "parameters": [{"weights": [[1e50]]}]})
    with pytest.raises(InputError, match="W1 is too large"):
        onnx_model(run.now)
