import json
from urllib.parse import parse_qs

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.app.serving import classroom, create, join, listed_ids, ok, opened, state, upload


def link(client, path, **query):
    return ok(client.get(f"{path}/link", params=query))


def spec_in(link):
    return json.loads(parse_qs(link["fragment"].removeprefix("#"))["spec"][0])


def parameters(client, path):
    return ok(client.get(f"{path}/parameters"))


def test_a_link_opens_the_same_experiment_on_another_install(client, tmp_path):
    path = create(client, {"data": {"name": "spiral", "classes": 3}, "seed": 5})
    ok(client.patch(f"{path}/parameters", json={"layer": 1, "unit": 0, "value": 0.5}))
    ok(client.post(f"{path}/step", json={"epochs": 2}))
    assert link(client, path)["notes"] == []
    with opened(tmp_path / "elsewhere") as other:
        copy = create(other, spec_in(link(client, path)))
        ok(other.post(f"{copy}/step", json={"epochs": 2}))
        assert parameters(other, copy) == parameters(client, path)


def test_a_link_can_start_from_the_weights_on_screen(client):
    path = create(client)
    ok(client.post(f"{path}/step", json={"steps": 5}))
    assert "parameters" not in spec_in(link(client, path))
    copy = create(client, spec_in(link(client, path, weights=True)))
    assert parameters(client, copy) == parameters(client, path)


def test_a_link_says_what_it_cannot_carry(client):
    path = create(client)
    ok(client.post(f"{path}/step", json={"steps": 5}))
    ok(client.patch(path, json={"training": {"learning_rate": 0.5}}))
    assert spec_in(link(client, path))["training"]["learning_rate"] == 0.5
    assert "not repeated" in link(client, path)["notes"][0]
    assert link(client, path, at=4)["notes"] == []

    table = create(client, {"data": {"table": upload(client), "target": "kind"}})
    large = create(client, {"hidden": [{"units": 200}] * 2})
    ok(client.post(f"{large}/step"))
    for refused in (link(client, table), link(client, large, weights=True)):
        assert refused["fragment"] is None
        assert "project file" in refused["notes"][0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(min_size=1) | st.text("&=+%# ?", min_size=1))
def test_any_name_survives_a_link(client, name):
    data = {"inputs": [[1e-300]], "targets": [[2]], "input_names": [name]}
    assert spec_in(link(client, create(client, {"data": data})))["data"].items() >= data.items()


def test_a_shared_step_gives_a_copy_and_leaves_the_original_its_owners(tmp_path):
    with classroom(tmp_path) as room:
        teacher, student = join(room), join(room)
        room.headers.update(teacher)
        path = create(room, {"data": {"table": upload(room), "target": "kind"}})
        ok(room.post(f"{path}/step", json={"steps": 20}))
        original = state(room, path, at=12)
        share = "/api/shares/" + ok(room.post(f"{path}/shares", params={"at": 12}))["id"]

        room.headers.update(student)
        copy = "/api/networks/" + ok(room.post(f"{share}/copy"))["id"]
        assert state(room, copy) | {"spec": None} == original | {"spec": None}
        ok(room.post(f"{copy}/step"))
        assert room.get(path).status_code == room.delete(share).status_code == 404
        assert ok(room.get("/api/shares")) == []

        room.headers.update(teacher)
        assert [f"/api/networks/{id}" for id in listed_ids(room)] == [path]
        assert ok(room.get(path))["step"] == 20
        assert room.delete(share).status_code == 204
        assert room.post(f"{share}/copy", headers=student).status_code == 404
        assert room.get(copy, headers=student).is_success
