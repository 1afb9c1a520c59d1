import json
import re
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.support.calls import server_on

BOUNDARY = "document.querySelector('#plane canvas').toDataURL()"


def show(page, address="/", spec=None):
    page.goto(address + (f"#spec={quote(json.dumps(spec))}" if spec else ""))
    expect(page.locator("#network-size")).to_contain_text("parameters")


def network(page):
    return f"/api/networks/{parse_qs(urlsplit(page.url).query)['run'][0]}"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def rebuilt_by(page, name):
    before = page.url
    press(page, name)
    expect(page).not_to_have_url(before)
    return network(page)


def expect_step(page, step):
    expect(page.locator("[data-count=step]")).to_have_text(str(step))


def wait_for_reading(page, reading, test):
    number = f"parseFloat(document.querySelector('{reading}').textContent.replace('−', '-'))"
    page.wait_for_function(f"() => {number} {test}")


def test_play_lowers_the_loss_and_moves_the_boundary(page, api, axe):
    show(page)
    loss, boundary = float(page.inner_text("#train-loss")), page.evaluate(BOUNDARY)
    press(page, "Play")
    wait_for_reading(page, "#train-loss", f"< {0.8 * loss}")
    press(page, "Pause")
    assert page.evaluate(BOUNDARY) != boundary
    assert api.get(network(page)).json()["train"]["loss"] < loss
    expect(page.locator("#loss-chart .scatterlayer .js-line")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert axe(page) == []


def test_digits_reach_97_percent_with_the_settings_that_the_page_gives(page):
    show(page)
    press(page, "Digits")
    expect(page.locator("#output-title")).to_have_text("Confusion matrix")
    press(page, "Play")
    wait_for_reading(page, "#test-fit", ">= 97")
    press(page, "Pause")
    expect(page.locator("#results .heatmap-label").first).to_be_attached()
    expect(page.locator("#results a.sample")).to_have_count(8)


def test_closing_the_tab_stops_its_training(page, api):
    show(page)
    run = network(page)
    page.get_by_label("Speed").press("End")
    press(page, "Play")
    expect(page.locator("[data-count=epoch]")).not_to_have_text("0")
    page.close()

    # While the tab's training goes on, a run gains more than the one step asked of it.
    def step():
        return api.post(f"{run}/step", json={"steps": 1}).json()["step"]

    def is_still():
        return step() + 20 == [step() for _ in range(20)][-1]

    assert any(is_still() for _ in range(20))


def test_trying_controls_leaves_no_runs_behind_and_back_undoes_it(page, api):
    show(page)
    tried = [
        rebuilt_by(page, name)
        for name in ("Add a unit of layer 1", "Add a hidden layer", "x₁x₂", "Spiral")
    ]
    assert api.get(tried[-1]).json()["sizes"] == [3, 5, 2, 2, 2]
    listed = {f"/api/networks/{run['id']}" for run in api.get("/api/networks").json()}
    assert listed.isdisjoint(tried)
    page.go_back()
    expect(page.locator("#data-about")).to_contain_text("Circle")


def test_changes_made_faster_than_the_server_answers_all_count(page, api):
    show(page)
    page.evaluate("""() => {
      for (const [label, value] of [["Learning rate", "0.1"], ["Optimiser", "adam"]]) {
        const named = (menu) => menu.labels[0]?.textContent.startsWith(label);
        const menu = [...document.querySelectorAll("select")].find(named);
        Object.assign(menu, { value }).dispatchEvent(new Event("change"));
      }
      for (let i = 0; i < 40; i++) document.querySelector("#depth-plus").click();
    }""")
    expect(page.locator("#depth")).to_have_text("32 hidden layers")
    training = api.get(network(page)).json()["spec"]["training"]
    assert (training["optimizer"], training["learning_rate"]) == ("adam", 0.1)
    page.go_back()
    expect(page.locator("#depth")).to_have_text("2 hidden layers")


def test_a_run_opens_without_its_summary_and_is_replaced_once_deleted(page, api):
    run = api.post("/api/networks", json={"hidden": []}).json()["id"]
    asked = []
    page.on("request", lambda request: asked.append(urlsplit(request.url).path))
    show(page, f"/?run={run}")
    assert f"/api/networks/{run}" not in asked
    expect(page.locator("#findings")).to_contain_text("No findings")

    api.delete(f"/api/networks/{run}")
    expect(page.locator("#announcements")).to_contain_text("That run was deleted")
    expect(page.locator("#depth")).to_have_text("2 hidden layers")
    assert run not in page.url


def test_a_killed_server_is_announced_and_training_goes_on_once_it_is_back(
    page, problems, tmp_path
):
    problems.allow("ERR_")
    problems.allow("WebSocket")
    with server_on(tmp_path) as (url, _):
        show(page, url)
        press(page, "Play")
        expect(page.locator("[data-count=step]")).not_to_have_text("0")
    expect(page.locator("#announcements")).to_contain_text("Reconnecting")
    press(page, "Add a hidden layer")
    expect(page.locator("#network-error")).to_contain_text("did not answer")
    address, epoch = page.url, page.inner_text("[data-count=epoch]")

    with server_on(tmp_path, "--port", str(urlsplit(url).port)):
        wait_for_reading(page, "[data-count=epoch]", f"> {epoch} + 5")
        expect(page.locator("#announcements")).not_to_contain_text("Reconnecting")
        expect(page.locator("#network-error")).to_be_empty()
        assert page.url == address
        page.close()


def test_a_run_is_changed_rewound_forked_and_reset(page, api):
    show(page)
    original = network(page)
    start = api.get(f"{original}/parameters").json()["layers"]
    press(page, "One epoch")
    expect_step(page, 28)
    page.get_by_label("Learning rate").select_option("0.1")
    press(page, "One step")
    expect_step(page, 29)
    assert api.get(original).json()["spec"]["training"]["learning_rate"] == 0.1

    page.get_by_label("Timeline").fill("5")
    expect(page).to_have_url(re.compile("at=5"))
    page.reload()
    expect_step(page, 5)
    expect(page.get_by_label("Learning rate")).to_have_value("0.03")
    rebuilt_by(page, "One step")
    expect_step(page, 6)
    assert api.get(original).json()["step"] == 29

    assert api.get(f"{rebuilt_by(page, 'Reset')}/parameters").json()["layers"] == start
    assert api.get(f"{rebuilt_by(page, 'New weights')}/parameters").json()["layers"] != start


def test_a_weight_is_read_and_edited_by_keyboard(page, api):
    show(page)
    gradient = api.get(f"{network(page)}/gradients").json()["layers"][0]["weights"][1][0]
    diagram = page.locator("#diagram canvas")
    for key in ("ArrowDown", "ArrowDown"):
        diagram.press(key)
    expect(page.locator("#output-title")).to_have_text("Unit 2 of layer 1")
    for key in ("w", "w"):
        diagram.press(key)
    expect(page.locator(".tooltip")).to_contain_text("Gradient")
    shown = page.inner_text(".tooltip").split()[-1].replace("−", "-")
    assert float(shown) == pytest.approx(gradient, rel=1e-3)

    diagram.press("Enter")
    page.get_by_label("Value").fill("2.5")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value")).to_be_hidden()
    assert api.get(f"{network(page)}/parameters").json()["layers"][0]["weights"][1][0] == 2.5


def test_a_teachers_link_opens_its_spec_with_controls_locked_and_hidden(page, api):
    spec = {"data": {"name": "moons"}, "training": {"learning_rate": 3}}
    show(page, "/?lock=learning_rate,network&hide=backward", spec)
    expect(page.get_by_label("Learning rate")).to_be_disabled()
    expect(page.get_by_label("Add a hidden layer")).to_be_disabled()
    expect(page.get_by_label("Backward pass")).to_have_count(0)
    assert api.get(rebuilt_by(page, "Iris")).json()["spec"]["training"]["learning_rate"] == 3
    expect(page.get_by_role("link", name="Layers")).to_have_attribute("href", re.compile("lock="))


def test_names_from_a_user_stay_text_and_a_point_leads_to_its_sample(page):
    names = ["<b>bold</b> %{x}", "$x^2$"]
    data = {"inputs": [[0, 0], [1, 1], [0, 1]], "targets": [[1, 0], [0, 1], [0, 1]]}
    show(page, spec={"data": data | {"input_names": names, "class_names": ["<img src=x>", "=1"]}})
    expect(page.locator("#plane .xtitle")).to_have_text(names[0])
    expect(page.locator("#plane > .legend")).to_contain_text("<img src=x>")

    page.route("**/step?*", lambda route: route.fulfill(body=""))
    page.locator("#plane .point").nth(1).click(force=True)
    expect(page).to_have_url(re.compile(r"/step\?run=.*sample=1"))
