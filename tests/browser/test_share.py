import re

from playwright.sync_api import expect

from backprop_playground.core.imports.tensorflow_playground.link import EXAMPLE
from tests.app.serving import upload


def share(page, id):
    page.goto(f"/compare?runs=&run={id}")
    page.get_by_role("button", name="Share").click()
    return page.get_by_role("dialog", name="Share")


def copied(page, name):
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def run_on(page):
    page.wait_for_url(re.compile("run="))
    return re.search("run=(\\w+)", page.url)[1]


def test_a_teachers_link_opens_the_experiment_with_controls_locked(page, api, axe):
    data = {"inputs": [[0, 1], [1, 0]], "targets": [[0], [1]], "input_names": ["a+b & é", "50% #"]}
    original = api.post("/api/networks", json={"data": data, "seed": 9}).json()
    dialog = share(page, original["id"])
    dialog.get_by_text("For a class").click()
    dialog.get_by_label("Learning rate").select_option("lock")
    dialog.get_by_label("Batch size").select_option("hide")
    assert axe(page) == []
    page.goto(copied(page, "Copy"))
    opened = api.get(f"/api/networks/{run_on(page)}").json()
    assert opened["id"] != original["id"]
    assert opened["spec"] == original["spec"]
    expect(page.get_by_label("Learning rate")).to_be_disabled()
    expect(page.get_by_label("Batch size")).to_be_hidden()


def test_a_run_on_a_table_offers_its_project_file_and_its_code(page, api):
    spec = {"data": {"table": upload(api), "target": "kind"}}
    id = api.post("/api/networks", json=spec).json()["id"]
    dialog = share(page, id)
    expect(dialog).to_contain_text("A link cannot carry an uploaded table")
    with page.expect_download() as download:
        dialog.get_by_role("link", name="Download the project file").click()
    assert download.value.suggested_filename.endswith(".backprop")
    dialog.get_by_role("button", name="Code").click()
    code = api.get(f"/api/networks/{id}/code", params={"language": "python"}).json()["code"]
    assert copied(page, "Copy as Python") == code


def test_a_tensorflow_playground_link_opens_after_its_quirks_are_shown(page, api):
    dialog = share(page, id := api.post("/api/networks", json={}).json()["id"])
    dialog.get_by_role("button", name="From TensorFlow Playground").click()
    dialog.get_by_role("textbox").fill(f"{EXAMPLE}&batchSize=7")
    page.keyboard.press("Enter")
    expect(dialog.locator(".notice")).to_contain_text("Batches of 7")
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: id not in url)
    assert api.get(f"/api/networks/{run_on(page)}").json()["name"] == "From TensorFlow Playground"
