import sqlite3
from contextlib import closing

import pytest

from backprop_playground.app.settings import Quotas
from backprop_playground.app.storage import memory
from backprop_playground.app.storage.database import FILE_NAME, Database, FolderError
from backprop_playground.app.storage.schema import FORMAT
from benchmarks.kills import survive
from tests.app.serving import create, eventually, ok, opened, state, upload

ADAM = {"hidden": [{"units": 4, "dropout": 0.1}], "training": {"optimizer": "adam"}}
WIDE = {"hidden": [{"units": 200}, {"units": 200}]}  # 0.33 MB of parameters


def test_kills_lose_nothing_acknowledged(tmp_path):
    acknowledged, _ = survive(tmp_path, kills=2, longest_life=0.2)
    assert acknowledged >= 6


@pytest.mark.parametrize("steps", [3, 1000], ids=["in its row", "in new parts"])
def test_training_goes_on_bit_for_bit_after_a_restart(tmp_path, steps):
    with opened(tmp_path) as client:
        spec = ADAM | {"data": {"table": upload(client), "target": "kind"}}
        path, unbroken = create(client, spec), create(client, spec)
        client.post(f"{unbroken}/step", json={"steps": steps + 52})
        expected = state(client, unbroken)
        for count in (steps, 1, 1):
            client.post(f"{path}/step", json={"steps": count})
        before = ok(client.get(path)), ok(client.get(f"{path}/history"))
    with opened(tmp_path) as client:
        assert (ok(client.get(path)), ok(client.get(f"{path}/history"))) == before
        client.post(f"{path}/step", json={"steps": 50})
        assert state(client, path) == expected


def test_a_divergence_is_remembered(tmp_path):
    with opened(tmp_path) as client:
        spec = {"data": {"name": "regression_1d"}, "training": {"learning_rate": 1e3}}
        path = create(client, spec)
        divergence = ok(client.post(f"{path}/step", json={"epochs": 9}))["divergence"]
    with opened(tmp_path) as client:
        assert ok(client.get(path))["divergence"] == divergence is not None


def test_live_play_is_saved_without_being_asked(client):
    path = create(client, params={"draft": True})
    visitor = client.app.state.resources.visitor("local")
    kept = client.portal.call(visitor.networks.get, path.rpartition("/")[2])
    client.portal.call(lambda: kept.advance(steps=9, saved=False))
    eventually(lambda: [it.step for it in visitor.networks.store.summaries()] == [9])


def test_idle_runs_leave_memory_but_not_the_disk(client, monkeypatch):
    monkeypatch.setattr(memory, "RECENT_COUNT", 3)
    held = client.app.state.resources.memory
    first = create(client)
    client.post(f"{first}/step", json={"steps": 7})
    before = state(client, first)
    for _ in range(6):
        create(client)
    eventually(lambda: len(held) == 3)
    held.release_idle(seconds=0)
    eventually(lambda: len(held) == 0)  # The last request lets go just after it has answered.
    assert state(client, first) == before


def test_a_second_server_is_kept_out_of_the_folder(tmp_path):
    with opened(tmp_path) as client:
        with pytest.raises(FolderError, match="another Backprop Playground"):
            Database(tmp_path)
        create(client)


def test_a_folder_from_a_later_release_or_another_program_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(FolderError, match="upgrade"):
        Database(tmp_path)
    (tmp_path / FILE_NAME).write_text("Not a database. " * 100)
    with pytest.raises(FolderError, match="not a database"):
        Database(tmp_path)


def test_a_full_disk_is_a_clear_error_and_changes_nothing(client):
    path = create(client, WIDE)
    before, database = state(client, path), client.app.state.resources.database
    database.query("PRAGMA max_page_count = 1")  # SQLite raises this to the present size.
    for response in (
        client.post("/api/networks", json=WIDE),
        client.patch(path, json={"training": {"optimizer": "adam"}}),
    ):
        assert (response.status_code, response.json()["field"]) == (413, "disk")
    assert state(client, path) == before
    assert client.post(f"{path}/step").status_code == 413
    database.query("PRAGMA max_page_count = 100000")
    assert ok(client.post(f"{path}/step"))["step"] == ok(client.get("/api/networks"))[0]["step"]


def test_deleting_makes_room_under_a_disk_quota(tmp_path):
    with opened(tmp_path, quotas=Quotas(disk_bytes=500_000)) as client:
        path = create(client, WIDE)
        refused = client.post("/api/networks", json=WIDE)
        assert refused.status_code == 413 and "quota of 0.5 MB" in refused.json()["detail"]
        client.delete(path)
        assert ok(client.get("/api/visitor"))["disk_bytes"] == 0
        create(client, WIDE)


def test_the_memory_quota_counts_only_what_is_open(tmp_path):
    with opened(tmp_path, quotas=Quotas(memory_bytes=2_000_000)) as client:
        first, second = create(client, WIDE), create(client, WIDE)
        with client.websocket_connect(f"ws://127.0.0.1{first}/live"):
            assert client.post("/api/networks", json=WIDE).json()["field"] == "memory"
            assert client.get(second).is_success  # What is stored always opens.
        eventually(lambda: client.post("/api/networks", json=WIDE).is_success)
        too_wide = {"hidden": [{"units": 400}, {"units": 400}]}
        assert client.post("/api/networks", json=too_wide).status_code == 413


def test_a_table_outlives_its_runs_but_not_its_drafts(client):
    table = upload(client)
    spec = {"data": {"table": table, "target": "kind"}}
    path, draft = create(client, spec), create(client, spec, params={"draft": True})
    assert client.delete(f"/api/tables/{table}").status_code == 409
    client.delete(path)
    assert client.delete(f"/api/tables/{table}").status_code == 204
    assert client.get(draft).status_code == 404


def test_a_sweep_protects_its_table(client):
    table = upload(client)
    spec = {"data": {"table": table, "target": "kind"}}
    plan = {"spec": spec, "vary": {"learning_rate": [0.1, 1]}, "epochs": 1, "seeds": 1}
    sweep = ok(client.post("/api/sweeps", json=plan))["id"]
    assert f"sweep {sweep}" in client.delete(f"/api/tables/{table}").json()["detail"]
    assert client.delete(f"/api/tables/{upload(client)}").status_code == 204
    client.delete(f"/api/sweeps/{sweep}")
    assert client.delete(f"/api/tables/{table}").status_code == 204
