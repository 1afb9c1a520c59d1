import re

from playwright.sync_api import expect

from tests.app.serving import upload

MARKUP = "<b>x</b> %{y}"


def trained(api, name, **training):
    id = api.post("/api/networks", json={"training": training}, params={"name": name}).json()["id"]
    api.post(f"/api/networks/{id}/step", json={"epochs": 3})
    return id


def test_runs_are_overlaid_renamed_and_deleted(page, api, axe):
    slow, fast = trained(api, "Slow", learning_rate=0.01), trained(api, "Fast", learning_rate=0.3)
    images = api.post("/api/networks", json={"data": {"name": "mnist"}}).json()["id"]
    page.goto(f"/compare?runs={slow}")
    expect(page.get_by_text(re.compile("· test ≈"))).to_have_count(1)  # only that is an estimate
    api.delete(f"/api/networks/{images}")
    page.reload()
    page.locator(f"#tick-{fast}").check()
    settings = page.locator("#differences tbody tr:not(.result)")
    expect(settings).to_have_text(["Learning rate0.010.3"])
    expect(page.locator("#curves .scatterlayer .trace")).to_have_count(4)
    expect(page.locator("#gradients h3:visible")).to_have_text(
        ["Layer 1", "Layer 2", "Output layer"]
    )
    ends = page.evaluate("document.querySelector('#curves').data.map((it) => it.y.at(-1))")
    summaries = [api.get(f"/api/networks/{id}").json() for id in (slow, fast)]
    assert ends == [it[rows]["loss"] for it in summaries for rows in ("test", "train")]
    assert axe(page) == []

    api.patch(f"/api/networks/{fast}", json={"training": {"learning_rate": 0.01}})
    expect(settings).to_have_text(["Learning rate0.010.3, then 0.01 from step 84"])

    page.locator(f"#rename-{fast}").press("Enter")
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator(".output h2")).to_have_text(["Slow", MARKUP])
    expect(page.locator(f"#rename-{fast}")).to_be_focused()

    page.locator(f"#delete-{slow}").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator(f"#tick-{slow}")).to_have_count(0)
    assert api.get(f"/api/networks/{slow}").status_code == 404
    page.reload()
    expect(page.locator(".output header")).to_have_text([f"B{MARKUP}"])


def test_runs_that_leave_out_other_columns_differ(page, api):
    table = upload(api)
    specs = [{"data": {"table": table, "target": "kind", "ignore": it}} for it in ([], ["shade"])]
    ids = [api.post("/api/networks", json=spec).json()["id"] for spec in specs]
    page.goto(f"/compare?runs={','.join(ids)}")
    expect(page.locator("#differences tbody tr:not(.result)")).to_have_text(
        ["Data: ignorenoneshade"]
    )


def test_a_sweep_is_run_opened_and_cancelled(page, api, axe):
    spec = {"data": {"name": "regression_1d"}, "hidden": [{"activation": "identity"}]}
    page.goto(f"/compare?view=sweep&run={api.post('/api/networks', json=spec).json()['id']}")
    values = page.get_by_label("Learning rate: values")
    values.fill("0.01, fast")
    values.press("Enter")
    expect(page.locator("#plan-error")).to_contain_text("“fast” is not a number")

    values.fill("0,01 50")
    page.get_by_label("Epochs").fill("5")
    page.get_by_role("button", name="Start 10 runs").click()
    expect(page.locator("#grid button").last).to_have_text("diverged5 of 5")
    expect(page.locator("#ends .main-svg").first).to_be_visible()
    assert axe(page) == []
    page.get_by_role("button", name="Seed 3").click()
    page.wait_for_url(re.compile(r"/\?run="))
    run = api.get(f"/api/networks/{page.url.split('run=')[1]}").json()
    assert (run["name"], run["epoch"]) == ("Learning rate 0.01, seed 3", 5)

    page.go_back()
    expect(values).to_have_value("0,01 50")
    page.get_by_label("Epochs").fill("100000")
    page.locator("#start").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#sweep-state")).to_contain_text("cancelled")

    page.get_by_label("Vary").select_option(label="Width")
    page.get_by_label("And also").select_option(label="Bias")
    page.get_by_label("Epochs").fill("0")
    page.get_by_role("button", name="Start 50 runs").click()
    expect(page.locator("#sweep-state")).to_contain_text("0 epochs · 50 runs")
    expect(page.locator("#sweep-curves .legendtext").last).to_have_text("32, on")
    with page.expect_download() as download:
        page.get_by_role("link", name="runs", exact=True).click()
    assert len(download.value.path().read_text().splitlines()) == 51
