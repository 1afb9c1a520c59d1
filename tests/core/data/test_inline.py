import pytest

from backprop_playground.core.data.load import load
from backprop_playground.core.data.spec import InlineData
from backprop_playground.core.errors import InputError

ROWS = {"inputs": [[1, 2], [30, 40]], "targets": [[0.5], [7]]}


def test_rows_are_used_as_given():
    data = load(InlineData(**ROWS, test_inputs=[[5, 6]], test_targets=[[9]]))
    assert data.train.inputs.tolist() == ROWS["inputs"]
    assert data.train.targets.tolist() == ROWS["targets"]
    assert (data.test.inputs.tolist(), data.test.targets.tolist()) == ([[5, 6]], [[9]])


@pytest.mark.parametrize(
    ("targets", "labels"),
    [
        ([[0, 1], [1, 0]], [1, 0]),
        ([[1], [0]], [1, 0]),
        ([[-1], [1]], [0, 1]),
        ([[1], [1]], None),
        ([[1, 1], [1, 0]], None),
        ([[0.01, 0.99], [0.99, 0.01]], None),
    ],
)
def test_the_task_follows_from_the_targets(targets, labels):
    data = load(InlineData(inputs=ROWS["inputs"], targets=targets))
    assert data.task == ("classification" if labels else "regression")
    if labels:
        assert data.labels(0.8 * data.train.targets + 0.1).tolist() == labels


def test_a_stated_task_wins():
    data = load(InlineData(inputs=ROWS["inputs"], targets=[[0], [1]], task="regression"))
    assert (data.task, data.class_names) == ("regression", ())


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"inputs": []}, "inputs"),
        ({"inputs": [[], []]}, "inputs"),
        ({"inputs": [[1, 2], [3]]}, "inputs"),
        ({"inputs": [[1, 2], [3, 1e300]]}, "inputs"),
        ({"inputs": [[0] * 10_001] * 2}, "inputs"),
        ({"targets": [[1]]}, "targets"),
        ({"task": "classification"}, "targets"),
        ({"test_inputs": [[1, 2]]}, "test_targets"),
        ({"test_inputs": [[1]], "test_targets": [[1]]}, "test_inputs"),
        ({"input_names": ["a", "a"]}, "input_names"),
        ({"inputs": [[1, 2, 3]] * 2, "features": ["x1"]}, "features"),
    ],
)
def test_unusable_rows_are_refused_by_field(changes, field):
    with pytest.raises(InputError) as refusal:
        load(InlineData(**ROWS | changes))
    assert refusal.value.field == f"data.{field}"
