import subprocess
import sys

import numpy as np
import pytest

CSV = b"size,colour,kind\n" + b"".join(
    b"%d,%s,%s\n" % (i * 7 % 40, [b"red", b"blue", b"NA"][i % 3], [b"=a", b"<b>"][i % 2])
    for i in range(40)
)


@pytest.fixture
def network(client):
    table = client.post("/api/tables", files={"file": ("pets.csv", CSV)}).json()["id"]
    spec = {"data": {"table": table, "target": "kind"}}
    id = client.post("/api/networks", params={"name": '1 "Pets"\r\né'}, json=spec).json()["id"]
    return f"/api/networks/{id}"


def test_the_script_matches_predict_now_and_in_the_past(client, network):
    rows = [{"size": 3, "colour": "blue"}, {"size": None, "colour": None}]
    rows += [{"size": "7", "colour": " RED"}, {"size": 1, "colour": "green"}]
    for at in (0, 5):
        expected = client.post(f"{network}/predict", json={"inputs": rows}).json()
        client.post(f"{network}/step", json={"steps": 5})
        source = client.get(f"{network}/export", params={"format": "numpy", "at": at}).content
        exec(source, script := {"__name__": "exported"})
        np.testing.assert_allclose(script["predict"](rows), expected["outputs"])
        assert script["classify"](rows) == expected["classes"]


@pytest.mark.parametrize(
    "data",
    [
        {"target": "kind"},
        {"target": "size"},
        {"inputs": [[0.25, 1], [3, 0.5]], "targets": [[1, 0], [0, 1]]},
        {"inputs": [[0.25], [3]], "targets": [[-1], [1]]},
        {"inputs": [[0.25], [3]], "targets": [[0.5, 2], [1, 7]]},
    ],
)
def test_a_script_holds_own_rows_only_if_asked_and_trains_on_the_download(client, data, tmp_path):
    if "target" in data:
        data = data | {"table": client.post("/api/tables", files={"file": CSV}).json()["id"]}
    spec = {"data": data, "training": {"shuffle": False, "batch_size": 100}}
    network = f"/api/networks/{client.post('/api/networks', json=spec).json()['id']}"
    assert "sample_inputs" in client.get(f"{network}/export?rows=true").text
    assert "sample_inputs" not in client.get(f"{network}/export?format=pytorch").text
    (script := tmp_path / "network.py").write_bytes(client.get(f"{network}/export").content)
    (rows := tmp_path / "data.csv").write_bytes(client.get(f"{network}/data.csv").content)
    assert b"sample_inputs" not in script.read_bytes()

    def printed(*arguments):
        return subprocess.check_output([sys.executable, script, *arguments], text=True)

    assert "holds no training rows" in printed()
    trained = client.post(f"{network}/step", json={"epochs": 10}).json()
    assert float(printed(rows).split()[-1]) == pytest.approx(trained["train"]["loss"], 1e-5)


def test_exports_count_outliers_as_missing_when_the_run_does(client):
    import onnxruntime

    table = client.post("/api/tables", files={"file": CSV}).json()["id"]
    spec = {"data": {"table": table, "target": "kind", "drop_outliers": True}}
    network = f"/api/networks/{client.post('/api/networks', json=spec).json()['id']}"
    rows = [[size, "blue"] for size in (None, -9999, 9999, 50)]
    expected = client.post(f"{network}/predict", json={"inputs": rows}).json()["outputs"]
    assert expected[0] == pytest.approx(expected[1]) != expected[3]
    exec(client.get(f"{network}/export").content, script := {"__name__": "exported"})
    np.testing.assert_allclose(script["predict"](rows), expected)
    session = onnxruntime.InferenceSession(client.get(f"{network}/export?format=onnx").content)
    raw = np.array([[size, 0] for size, _ in rows], np.float32)
    np.testing.assert_allclose(session.run(None, {"inputs": raw})[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("format", "name"),
    [("pytorch", "pets_pytorch.py"), ("onnx", "pets.onnx"), ("project", "pets.backprop")],
)
def test_a_download_is_named_after_the_run(client, network, format, name):
    response = client.get(f"{network}/export", params={"format": format})
    assert response.headers["content-disposition"] == f'attachment; filename="{name}"'


def test_weights_load_back_onto_the_same_data(client, network):
    trained = client.post(f"{network}/step", json={"steps": 5}).json()
    content = client.get(f"{network}/export?format=safetensors").content
    response = client.post(
        "/api/imports/safetensors", params={"network": trained["id"]}, files={"file": content}
    )
    assert response.status_code == 201
    assert (response.json()["test"], response.json()["notes"]) == (trained["test"], [])


def test_a_playground_link_becomes_an_ordinary_network(client):
    url = "https://playground.tensorflow.org/#seed=0.59704&batchSize=7"
    response = client.post("/api/imports/tensorflow-playground", json={"url": url})
    summary = response.json()
    assert response.status_code == 201
    assert summary["train"]["loss"] == pytest.approx(0.4994400967795191, abs=1e-12)
    assert "short batch" in summary["notes"][0]
    assert client.post("/api/networks", json=summary["spec"]).json()["train"] == summary["train"]


def test_refusals_name_their_field(client, network):
    responses = {
        "format": client.get(f"{network}/export?format=pickle"),
        "file": client.post("/api/imports/safetensors", files={"file": b"not weights"}),
        "url": client.post("/api/imports/tensorflow-playground", json={"url": "hello"}),
    }
    for field, response in responses.items():
        assert (response.status_code, response.json()["field"]) == (422, field)
