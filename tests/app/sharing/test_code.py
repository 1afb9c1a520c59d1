"""The generated programs are run for real, against a server on a socket."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import httpx2
import pytest

from backprop_playground.app.main import create_app
from backprop_playground.app.settings import CLASS_QUOTAS, Settings
from tests.app.serving import TOKEN, create, join, ok, on_a_socket, upload

NO_CURL = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
RUNNERS = {"curl": ["sh"], "python": [sys.executable, "-I", "-"]}
AWKWARD = ['it\'s "$(touch made)" `touch made` \\n %s {x} !!', "\nEND\ntouch made\n''' é\u2028😀"]

pytestmark = pytest.mark.parametrize("language", [pytest.param("curl", marks=NO_CURL), "python"])


@contextmanager
def served(settings):
    with (
        on_a_socket(create_app(settings)) as port,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with served(Settings(tmp_path_factory.mktemp("data"))) as client:
        yield client


def run_code(code, language, folder, **environment):
    environment["PATH"] = os.environ["PATH"]
    return subprocess.run(
        RUNNERS[language], input=code.encode(), cwd=folder, env=environment, capture_output=True
    )


def rebuild(client, path, language, folder, at=None, **environment):
    query = {"language": language} | ({} if at is None else {"at": at})
    code = ok(client.get(f"{path}/code", params=query))["code"]
    ran = run_code(code, language, folder, **environment)
    assert ran.returncode == 0, ran.stderr
    return "/api/networks/" + ran.stdout.decode().strip().split("run=")[1]


def bits(client, path, **query):
    """The text of the numbers, in which even the sign of a zero shows."""
    summary = ok(client.get(path, params=query))
    seen = [summary["step"], summary["epoch"], summary["spec"] | {"parameters": None}]
    return seen + [
        client.get(f"{path}/{it}", params=query).text for it in ("parameters", "gradients")
    ]


def changes(client, path):
    layers = ok(client.get(f"{path}/parameters"))["layers"]
    halved = [it | {"weights": [[w / 2 for w in row] for row in it["weights"]]} for it in layers]
    there_and_back = [("PATCH", "", {"training": {"optimizer": it}}) for it in ("rmsprop", "adam")]
    return [
        [("PATCH", "", {"training": {"learning_rate": 0.011, "batch_size": 7, "clip_norm": 1}})],
        [("PATCH", "", {"training": {"clip_norm": None, "l2": 0.01}})],
        there_and_back,
        [("PATCH", "", {"data": {"name": "circle"}})],
        [("PATCH", "", {"data": {"name": "xor"}})],
        [("PATCH", "/parameters", {"layer": 1, "unit": 2, "input": 1, "value": -0.0})],
        [("PATCH", "/parameters", {"layer": 2, "unit": 1, "value": 1 / 3})],
        [("PUT", "/parameters", {"layers": halved})],
    ]


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_it_rebuilds_changes_and_edits_bit_for_bit(client, language, precision, tmp_path):
    spec = {"hidden": [{"units": 5, "dropout": 0.2}], "training": {"optimizer": "adam"}}
    path = create(client, spec | {"precision": precision})
    chance, groups = random.Random(f"{language} {precision}"), changes(client, path)
    for group in [groups[0] + groups[6], *groups, *chance.sample(groups, 8)]:
        for method, part, body in group:
            ok(client.request(method, path + part, json=body))
        step = ok(client.post(f"{path}/step", json={"steps": chance.randint(1, 40)}))["step"]

    past = rebuild(client, path, language, tmp_path, at=step // 2)
    assert bits(client, past) == bits(client, path, at=step // 2)
    copy = rebuild(client, path, language, tmp_path)
    assert bits(client, copy) == bits(client, path)
    for either in (path, copy):  # The optimiser's memory shows only in what follows.
        ok(client.post(f"{either}/step", json={"steps": 9}))
    assert bits(client, copy) == bits(client, path)


@pytest.mark.parametrize("rows", [2, 6000])
def test_a_users_text_stays_text(client, language, rows, tmp_path):
    inputs, targets = [[i / 7, -i / 3] for i in range(rows)], [[i % 2] for i in range(rows)]
    data = {"inputs": inputs, "targets": targets, "input_names": AWKWARD}
    path = create(client, {"data": data})
    ok(client.post(f"{path}/step"))
    ok(client.patch(path, json={"data": data | {"class_names": AWKWARD}}))
    assert bits(client, rebuild(client, path, language, tmp_path)) == bits(client, path)
    assert list(tmp_path.iterdir()) == []


def test_a_diverged_run_is_rebuilt_as_diverged(client, language, tmp_path):
    spec = {"data": {"name": "regression_1d"}, "hidden": [{"activation": "identity"}]}
    path = create(client, spec | {"training": {"learning_rate": 50}})
    divergence = ok(client.post(f"{path}/step", json={"epochs": 9}))["divergence"]
    copy = rebuild(client, path, language, tmp_path)
    assert ok(client.get(copy))["divergence"] == divergence is not None


def test_a_refusal_ends_it_with_the_servers_words(client, language, tmp_path):
    table = upload(client)
    path = create(client, {"data": {"table": table, "target": "kind"}})
    answer = ok(client.get(f"{path}/code", params={"language": language}))
    assert "uploaded table" in answer["notes"][0]
    client.delete(path)
    client.delete(f"/api/tables/{table}")
    ran = run_code(answer["code"], language, tmp_path)
    assert (ran.returncode, ran.stdout) == (1, b"")
    assert b"no table with this id" in ran.stderr


def test_on_a_shared_server_it_takes_a_key_and_outlasts_the_time_limit(language, tmp_path):
    quotas = replace(CLASS_QUOTAS, step_seconds=0.02)
    with served(Settings(tmp_path / "data", token=TOKEN, quotas=quotas)) as room:
        room.headers.update(join(room))
        key, path = ok(room.get("/api/visitor"))["key"], create(room)
        layers = ok(room.get(f"{path}/parameters"))
        for _ in range(2):
            for _ in range(4):
                assert ok(room.post(f"{path}/step", json={"steps": 10**8}))["stopped"] == "time"
            ok(room.put(f"{path}/parameters", json=layers))
        ok(room.post(f"{path}/step"))
        assert key not in room.get(f"{path}/code", params={"language": language}).text
        copy = rebuild(room, path, language, tmp_path, BACKPROP_KEY=key)
        assert bits(room, copy) == bits(room, path)
