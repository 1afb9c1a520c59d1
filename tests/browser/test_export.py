import numpy as np
from playwright.sync_api import expect
from safetensors.numpy import save_file


def open_dialog(page, api):
    id = api.post("/api/networks", json={}).json()["id"]
    page.goto(f"/?run={id}")
    page.get_by_role("button", name="Export").click()
    return id, page.get_by_role("dialog", name="Export")


def choose(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def test_a_downloaded_project_opens_as_a_new_run(page, api, axe, tmp_path):
    id, dialog = open_dialog(page, api)
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Project The whole run").click()
    assert axe(page) == []
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    choose(page, "Open a project", path)
    page.wait_for_url(lambda url: id not in url)
    copy = page.url.split("run=")[1]
    assert api.get(f"/api/networks/{copy}/parameters").json() == (
        api.get(f"/api/networks/{id}/parameters").json()
    )


def test_someone_elses_weights_open_after_what_was_assumed_is_shown(page, api, tmp_path):
    id, dialog = open_dialog(page, api)
    save_file(
        {"0.weight": np.ones((7, 2)), "2.weight": np.ones((2, 7))}, tmp_path / "m.safetensors"
    )
    choose(page, "Load safetensors", tmp_path / "m.safetensors")
    expect(dialog).to_contain_text("ReLU is assumed")
    dialog.get_by_role("link", name="Open the 2–7–2 network").click()
    page.wait_for_url(lambda url: id not in url)
    assert api.get(f"/api/networks/{page.url.split('run=')[1]}").json()["sizes"] == [2, 7, 2]
