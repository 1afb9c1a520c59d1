import numpy as np
import pytest

from backprop_playground.core.data.datasets import DATASETS
from tests.app.live.watching import create, watching

EVERYTHING = {"diagram": "weights", "output": True, "history": True}


def frame_of(client, network, **view):
    with watching(client, network) as watcher:
        return watcher.ask(view=view)


@pytest.mark.parametrize(("mode", "route"), [("weights", "parameters"), ("gradients", "gradients")])
def test_the_diagram_holds_the_numbers_that_rest_gives(client, mode, route):
    network = create(client, {"training": {"l2": 0.01}})
    client.post(f"{network}/step", json={"steps": 7})
    diagram = frame_of(client, network, diagram=mode)["diagram"]
    for k, layer in enumerate(client.get(f"{network}/{route}").json()["layers"]):
        assert diagram["edges"][k].tolist() == layer["weights"]
        assert diagram["columns"][k + 1]["biases"].tolist() == layer["biases"]


def test_the_boundary_is_what_predict_says_with_the_top_row_first(client):
    network = create(client, {"data": {"name": "blobs", "classes": 3}})
    client.post(f"{network}/step", json={"epochs": 3})
    frame = frame_of(client, network, output=True)
    plane, classes = frame["scene"]["plane"], frame["field"]["classes"]
    side, cells = round(len(classes) ** 0.5), np.arange(0, len(classes), 37)
    x = np.interp((cells % side + 0.5) / side, (0, 1), plane["x_range"])
    y = np.interp((cells // side + 0.5) / side, (0, 1), plane["y_range"][::-1])
    answer = client.post(f"{network}/predict", json={"inputs": np.column_stack([x, y]).tolist()})
    assert classes[cells].tolist() == np.argmax(answer.json()["outputs"], axis=1).tolist()
    assert set(classes) == {0, 1, 2}


def test_input_maps_rise_to_the_right_and_upwards(client):
    maps = frame_of(client, create(client, {}), diagram="weights")["diagram"]["columns"][0]["maps"]
    first, second = maps.astype(int).reshape(2, 24, 24)
    assert (np.diff(first, axis=1) > 0).all()
    assert (np.diff(second, axis=0) < 0).all()


def test_delta_maps_fade_where_gradients_vanish(client):
    network = create(client, {"hidden": [{"units": 4, "activation": "sigmoid"}] * 12})
    columns = frame_of(client, network, diagram="gradients")["diagram"]["columns"]
    assert 5 * int(np.abs(columns[1]["maps"]).max()) < np.abs(columns[-1]["maps"]).max()


@pytest.mark.parametrize("name", sorted(DATASETS.keys() - {"mnist", "names", "memory"}))
def test_every_data_set_can_be_drawn_in_every_view(client, name):
    focus = {"kind": "unit", "layer": 1, "unit": 0}
    with watching(client, create(client, {"data": {"name": name}})) as watcher:
        for diagram in ("weights", "gradients"):
            for kind, part in (("plane", "field"), ("scores", "results")):
                view = EVERYTHING | {"diagram": diagram, "results": kind, "focus": focus}
                frame = watcher.ask(view=view)
                assert frame[part]
                columns = frame["diagram"]["columns"]
                pictured = [len(column.get("maps", column.get("bars"))) for column in columns]
                assert pictured == frame["scene"]["sizes"]


def test_the_confusion_matrix_agrees_with_the_test_accuracy(client):
    network = create(client, {"data": {"name": "digits"}})
    summary = client.post(f"{network}/step", json={"steps": 20}).json()
    results = frame_of(client, network, output=True)["results"]
    confusion, worst = results["confusion"], results["worst"]
    assert np.trace(confusion) / confusion.sum() == pytest.approx(summary["test"]["accuracy"])
    assert (worst["truth"] != worst["predicted"]).all()


def test_without_test_rows_the_worst_sample_is_a_training_row(client):
    network = create(client, {"data": {"name": "digits", "test_fraction": 0}})
    worst = frame_of(client, network, output=True)["results"]["worst"]
    alone = client.get(f"{network}/gradients", params={"sample": worst["rows"][0]}).json()
    assert alone["loss"] == pytest.approx(worst["losses"].max())


def test_a_wide_matrix_is_thinned_but_a_focused_weight_is_exact(client):
    network = create(client, {"hidden": [{"units": 200}, {"units": 100}]})
    focus = {"kind": "weight", "layer": 2, "unit": 99, "source": 199}
    frame = frame_of(client, network, diagram="weights", focus=focus)
    weights = np.array(client.get(f"{network}/parameters").json()["layers"][1]["weights"])
    assert np.array_equal(frame["diagram"]["edges"][1], weights[::2, ::4])
    assert frame["focus"]["value"] == weights[99, 199]


def test_choices_left_over_from_another_network_are_ignored(client):
    focus = {"kind": "weight", "layer": 1, "unit": 0, "source": 9}
    frame = frame_of(client, create(client, {}), focus=focus, plane=[5, 1])
    assert frame["focus"] is None
    assert frame["scene"]["plane"]["axes"] == [0, 1]


def test_any_two_columns_can_be_the_plane(client):
    scene = frame_of(client, create(client, {"data": {"name": "iris"}}), plane=[3, 1])["scene"]
    assert scene["plane"]["names"] == [scene["column_names"][3], scene["column_names"][1]]


def test_a_thinned_curve_keeps_its_ends_and_its_highest_point(client, monkeypatch):
    monkeypatch.setattr("backprop_playground.app.live.readings.MOST_CHART_POINTS", 4)
    network = create(client, {"training": {"learning_rate": 5}})
    client.post(f"{network}/step", json={"epochs": 40})
    history = frame_of(client, network, history=True)["history"]
    points = client.get(f"{network}/history").json()["points"]
    assert len(history["epochs"]) <= 6 < len(points)
    assert history["epochs"][[0, -1]].tolist() == [0, 40]
    assert history["train_loss"].max() == max(point["train_loss"] for point in points)


def test_a_network_that_overflows_still_gets_a_frame(client):
    hidden = [{"units": 3, "activation": "identity"}] * 12
    network = create(client, {"hidden": hidden, "init_scale": 1e30})
    for diagram in ("weights", "gradients"):
        assert (
            frame_of(client, network, **EVERYTHING | {"diagram": diagram})["train"]["loss"] is None
        )


def test_a_large_network_is_sketched_first_and_then_drawn_finely(client):
    with watching(client, create(client, {"hidden": [{"units": 64}] * 6})) as page:
        sketch = page.ask(view={"output": True})["field"]["classes"]
        assert len(page.next()["field"]["classes"]) > len(sketch)


def test_a_step_is_drawn_before_its_costly_scores_and_a_view_is_no_new_moment(client, monkeypatch):
    monkeypatch.setattr("backprop_playground.app.live.frames.SLOW_READING_SECONDS", 0)
    network = create(client, {})
    with watching(client, network) as page:
        before = page.ask(view=EVERYTHING)["train"]
        page.ask(view=EVERYTHING | {"diagram": "gradients"})
        assert "moment" not in page.changes

        summary = client.post(f"{network}/step").json()
        assert (page.next()["step"], page.frame["train"]) == (1, before)
        assert "moment" in page.changes
        assert page.next()["train"] == summary["train"] != before
        assert "moment" not in page.changes
