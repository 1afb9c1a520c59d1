import csv
import io
import json
from pathlib import Path

import pytest

REFERENCE = Path(__file__).parents[4] / "shared/reference/tables"
MANIFEST = REFERENCE / "manifest.json"
FILES = json.loads(MANIFEST.read_text("utf-8"))["files"] if MANIFEST.exists() else []
PETS = "id,weight,fur,pet\n1,4,long,cat\n2,,short,cat\n3,30,short,dog\n4,25,long,dog\n5,9,long,\n"


def upload(client, text, **form):
    return client.post("/api/tables", files={"file": ("pets.csv", text)}, data=form)


def test_an_upload_is_previewed_listed_and_deleted(client):
    answer = upload(client, PETS)
    table = answer.json()
    assert (answer.status_code, table["rows"]) == (201, 5)
    assert [(c["name"], c["kind"], c["missing"]) for c in table["columns"]] == [
        ("id", "number", 0),
        ("weight", "number", 1),
        ("fur", "category", 0),
        ("pet", "category", 1),
    ]
    assert sum(table["columns"][1]["histogram"]["counts"]) == 4
    assert table["columns"][2]["histogram"] == {"labels": ["long", "short"], "counts": [3, 2]}
    path = f"/api/tables/{table['id']}"
    assert client.get(path).json() == table
    assert client.get("/api/tables").json() == [
        {"id": table["id"], "name": "pets.csv", "rows": 5, "columns": 4}
    ]
    assert client.delete(path).status_code == 204
    assert client.get(path).status_code == 404


def test_reading_can_be_corrected(client):
    assert upload(client, PETS, options='{"skip_lines": [3]}').json()["rows"] == 4
    assert upload(client, PETS, options='{"heading": false}').json()["field"] == "heading"
    assert upload(client, PETS, options="{").status_code == 422


def test_the_plan_is_what_a_network_gets(client):
    id = upload(client, PETS).json()["id"]
    plan = client.post(f"/api/tables/{id}/plan", json={}).json()
    assert plan["reasons"] == {"id": "identifier"}
    assert (plan["class_names"], plan["rows_without_target"]) == (["cat", "dog"], 1)
    network = client.post("/api/networks", json={"data": {"table": id}}).json()
    assert network["spec"]["data"] == plan["data"]
    assert network["sizes"][0] == plan["inputs"]


def test_extreme_numbers_are_previewed(client):
    text = "a,b,c\n-1e308,5e-324,1e300\n1e308,0,1e300\n3,0,2e300\n"
    columns = upload(client, text).json()["columns"]
    assert [sum(column["histogram"]["counts"]) for column in columns] == [3, 3, 3]


def test_a_download_holds_no_formula(client):
    text = '=1+1,"a ""b"", c",n\n@SUM(A1),+cmd,-1.5\n-2+3,é,\n@SUM(A1),é,3\n'
    id = upload(client, text, options='{"header": true}').json()["id"]
    answer = client.get(f"/api/tables/{id}/data.csv")
    assert list(csv.reader(io.StringIO(answer.content.decode("utf-8-sig")))) == [
        ["'=1+1", 'a "b", c', "n"],
        ["'@SUM(A1)", "'+cmd", "-1.5"],
        ["'-2+3", "é", ""],
        ["'@SUM(A1)", "é", "3"],
    ]


@pytest.mark.parametrize("expected", FILES, ids=lambda file: file["file"])
def test_real_files_get_their_customary_target_and_learn(client, expected):
    answer = upload(client, (REFERENCE / expected["file"]).read_bytes())
    if answer.status_code == 422 and "repeated header" in expected["form"]:
        assert "171" in answer.json()["detail"]
        return
    table = answer.json()
    names = [column["name"] for column in table["columns"]]
    network = client.post("/api/networks", json={"data": {"table": table["id"]}}).json()
    data = network["spec"]["data"]
    assert (data["target"], data["task"]) == (names[expected["target_index"]], expected["task"])
    constant = {
        c["name"] for c in table["columns"] if c["levels"] is None and c["low"] == c["high"]
    }
    unwanted = {names[x] if isinstance(x, int) else x for x in expected["not_features"]}
    assert set(data["ignore"]) == unwanted | constant
    trained = client.post(f"/api/networks/{network['id']}/step", json={"epochs": 100}).json()
    assert trained["train"]["loss"] < 0.6 * network["train"]["loss"]


def test_a_deleted_table_is_not_trained_on_from_memory(client, monkeypatch):
    monkeypatch.setattr("backprop_playground.app.runs.networks.ref", lambda data: lambda: data)
    table = upload(client, PETS).json()["id"]
    data = client.post("/api/networks?draft=true", json={"data": {"table": table}}).json()
    assert client.delete(f"/api/tables/{table}").status_code == 204
    for query in ("", "?draft=true"):
        again = client.post(f"/api/networks{query}", json={"data": data["spec"]["data"]})
        assert again.status_code == 404
    assert client.get("/api/networks").json() == []
