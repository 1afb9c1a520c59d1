"""The reference numbers were computed by TensorFlow Playground's own code."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backprop_playground.core.errors import InputError
from backprop_playground.core.imports.tensorflow_playground.experiment import (
    FEATURE_NAMES,
    import_link,
)
from backprop_playground.core.runs.run import Run

REFERENCE = json.loads(
    (Path(__file__).parents[2] / "reference/tensorflow-playground.json").read_bytes()
)
LINK = "https://playground.tensorflow.org/#seed=0.5&"


@pytest.mark.parametrize("reference", REFERENCE)
def test_a_link_gives_the_same_losses(reference):
    spec, notes = import_link(reference["url"])
    assert notes == []
    assert spec.parameters[0].weights[0][0] == reference["first_weight"]
    run = Run(spec)
    for epoch, losses in reference["loss_at_epoch"].items():
        if epochs := int(epoch) - run.now.epoch:
            run.advance(epochs=epochs)
        scores = run.now.scores
        assert {"train": scores.train.loss, "test": scores.test.loss} == pytest.approx(
            losses, abs=1e-9
        )


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("noise=10&amp;dataset=xor \n", "noise=10&dataset=xor"),
        ("dataset=gauss&dataset=xor", "dataset=xor"),
        ("dataset=&learningRate=&x=&cosX=true&showTestData=true", ""),
        ("dataset=moons&noise=much&networkShape=a,b", ""),
        ("noise=81", "noise=50"),
        ("noise=-5", "noise=0"),
        ("sinX=yes&x_hide=true", "x=false&sinX=true"),
        ("networkShape=3%2C3", "networkShape=3,3"),
        ("regularizationRate=0.1", ""),
    ],
)
def test_settings_are_read_as_on_the_original_page(written, meant):
    assert import_link(LINK + written).spec == import_link(LINK + meant).spec


def test_init_zero_zeroes_the_biases_too():
    assert not Run(import_link(LINK + "initZero=true").spec).now.theta.any()


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("batchSize=7", "leave 5 of the 250"),
        ("regularization=L1&regularizationRate=0.01", "pins a weight"),
        ("seed=", "no seed"),
        ("activation=swish", "'swish' is unknown"),
    ],
)
def test_what_differs_from_the_original_is_said(setting, words):
    (note,) = import_link(LINK + setting).notes
    assert words in note


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("my experiment", "not a TensorFlow Playground link"),
        (LINK + "x=false&y=false", "every input feature is off"),
        (LINK + "networkShape=999999", "networkShape"),
        (LINK + "batchSize=0", "batchSize"),
    ],
)
def test_a_link_that_cannot_be_built_is_refused(url, words):
    with pytest.raises(InputError, match=words):
        import_link(url)


KEYS = "problem dataset noise percTrainData batchSize networkShape learningRate regularization"
VALUES = "regression xor L1 false 0 1 100 -1 0.5 1e400 nan 8,8 1,,2 %ff ٣ 1_0"


@settings(max_examples=60)
@given(
    st.dictionaries(
        st.sampled_from([*KEYS.split(), "regularizationRate", "seed", *FEATURE_NAMES]),
        st.sampled_from(VALUES.split()) | st.text(),
    )
)
def test_any_link_gives_a_network_or_an_input_error(values):
    with suppress(InputError):
        spec, _ = import_link(LINK + "&".join(map("=".join, values.items())))
        assert Run(spec).now.scores.train.loss >= 0
