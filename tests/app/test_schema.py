"""Schemathesis over every operation. For a long run: --hypothesis-profile=thorough."""

import re

import httpx2
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from backprop_playground.app.main import create_app
from backprop_playground.app.settings import Quotas, Settings
from tests.app.serving import create, ok, on_a_socket, upload

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
# Generated requests may ask for a trillion steps, or the largest network that there is.
QUOTAS = Quotas(step_seconds=0.02, memory_bytes=20_000_000)
SCHEMA = schemathesis.openapi.from_dict(create_app().openapi())
OPERATIONS = [result.ok() for result in SCHEMA.get_all_operations()]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        on_a_socket(create_app(Settings(tmp_path_factory.mktemp("data"), quotas=QUOTAS))) as port,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        yield client


def something_of(client, noun):
    """The id of a new thing of that kind, so that requests get past the 404."""
    if noun == "tables":
        return upload(client)
    if noun == "lessons":
        return "01-forward-pass"
    if noun == "sweeps":
        for earlier in ok(client.get("/api/sweeps")):
            client.delete(f"/api/sweeps/{earlier['id']}")
        plan = {"vary": {"depth": [1]}, "seeds": 1, "epochs": 1}
        id = ok(client.post("/api/sweeps", json=plan))["id"]
        return ok(client.get(f"/api/sweeps/{id}", params={"wait": 60}))["id"]
    if noun in ("networks", "shares"):
        path = create(client)
        id = ok(client.post(f"{path}/step", json={"steps": 50}))["id"]
        return id if noun == "networks" else ok(client.post(f"{path}/shares"))["id"]
    return None


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_request_gets_a_500_or_an_answer_off_its_schema(client, operation):
    real_id = something_of(client, operation.path.split("/")[2])
    modes = schemathesis.GenerationMode
    cases = st.one_of(operation.as_strategy(mode) for mode in modes)

    @settings(
        max_examples=settings().max_examples // 4,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def ask(case):
        if real_id:
            case.path_parameters = {
                name: real_id if name.endswith("id") or len(case.path_parameters) == 1 else it
                for name, it in case.path_parameters.items()
            }
        case.call_and_validate(base_url=str(client.base_url), checks=CHECKS)

    ask()


def test_the_docs_page_needs_no_other_server(client):
    addresses = re.findall(r'(?:src|href)="(.*?)"', client.get("/docs").text)
    assert len(addresses) == 3
    assert all(it.startswith("/static") and client.get(it).is_success for it in addresses)


def test_the_examples_in_the_docs_work(client):
    tried = 0
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            for example in body.get("examples", {}).values():
                address = path.replace("/api/networks/{id}", create(client))
                response = client.request(method, address, json=example["value"])
                assert response.is_success, (path, response.text)
                tried += 1
    assert tried >= 10


def test_every_get_on_a_network_can_look_at_its_past():
    for path, methods in SCHEMA.raw_schema["paths"].items():
        if path.startswith("/api/networks/{id}") and "get" in methods:
            assert "at" in [it["name"] for it in methods["get"]["parameters"]], path
