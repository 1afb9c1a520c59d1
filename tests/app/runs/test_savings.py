"""What is shared, kept or put off for speed gives the same answers."""

import threading

import pytest

from backprop_playground.app.runs.stored import StoredRun
from backprop_playground.app.schemas.summary import Summary
from tests.app.serving import create, ok

XOR = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [[0], [1], [1], [0]]}


def stored(client, path):
    networks = client.app.state.resources.visitor("local").networks
    return client.portal.call(networks.get, path.rpartition("/")[2])


def test_a_summary_follows_changes_of_the_data_and_the_settings(client):
    path = create(client, {"data": XOR})
    flipped = XOR | {"targets": [[1], [0], [0], [1]]}
    for change in ({"training": {"learning_rate": 0.5}}, {"data": flipped}):
        answer = ok(client.patch(path, json=change))
        whole = client.portal.call(stored(client, path).summary)
        assert answer == Summary.model_dump(whole, mode="json")
    assert answer["spec"]["data"]["targets"] == flipped["targets"]


@pytest.mark.parametrize(
    ("change", "is_shared"),
    [({"seed": 1}, True), ({"precision": "float32"}, False), ({"data": {"seed": 1}}, False)],
)
def test_only_the_same_data_is_shared(client, change, is_shared):
    first, second = (stored(client, create(client, spec)).run.now for spec in ({}, change))
    assert (first.data is second.data) == is_shared


def test_steps_without_a_summary_go_on_during_a_save_and_are_all_saved(client, monkeypatch):
    path, twin = create(client), create(client)
    expected = ok(client.post(f"{twin}/step", json={"steps": 6}))
    saving, may_end, summarize = threading.Event(), threading.Event(), StoredRun._summarize

    def slowly(*arguments):
        saving.set()
        assert may_end.wait(20)
        return summarize(*arguments)

    monkeypatch.setattr(StoredRun, "_summarize", slowly)
    monkeypatch.setattr("backprop_playground.app.scheduling.scheduler.SMALL_WORK", 0)
    assert client.post(f"{path}/step?summary=false").status_code == 204
    save = client.portal.start_task_soon(stored(client, path).catch_up)
    saving.wait(20)
    client.post(f"{path}/step?summary=false", json={"steps": 5})
    may_end.set()
    save.result()
    listed = ok(client.get("/api/networks"))[1]
    assert (listed["step"], listed["train"]) == (6, expected["train"])
