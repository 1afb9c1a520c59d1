"""Remakes docs/images/ from a real server and browser: `python -m scripts.screenshots`."""

from pathlib import Path
from typing import Any, NamedTuple

import httpx2
from playwright.sync_api import Page

from scripts.chromium import Problems, running_chromium
from scripts.serving import START_SECONDS, running_server

FOLDER = Path(__file__).parents[1] / "docs" / "images"
SETTLE_MS = 2_000  # charts and maps are drawn a few frames after their numbers come


class Shot(NamedTuple):
    address: str
    ready: str  # a selector that is visible once the page has its numbers
    spec: dict[str, Any] | None = None
    epochs: int = 0
    scroll_to: str | None = None


def layers(*widths: int, activation: str = "tanh") -> list[dict[str, Any]]:
    return [{"units": units, "activation": activation} for units in widths]


SPIRAL = {
    "data": {"name": "spiral"},
    "hidden": layers(7, 7, 4),
    "training": {"optimizer": "adam", "learning_rate": 0.005},
}
SHOTS = {
    "playground": Shot("/?", "text=No findings", SPIRAL, epochs=90),
    "step": Shot(
        "/step?sample=0&stage=grad_a1&parameter=1-0-1&",
        "text=finite difference",
        {"data": {"name": "moons"}, "hidden": layers(3)},
        epochs=2,
    ),
    "layers": Shot(
        "/layers?",
        "text=Vanishing gradients",
        {"hidden": layers(*[8] * 6, activation="sigmoid")},
        epochs=40,
    ),
    "check": Shot(
        "/check?mistake=skip_activation_derivative&",
        "text=The backward pass is wrong",
        {"data": {"name": "moons"}, "hidden": layers(3, 3)},
        epochs=2,
    ),
    "lessons": Shot("/lessons?lesson=2", ".live", scroll_to="text=Through softmax"),
}


def trained(api: httpx2.Client, shot: Shot) -> str:
    id: str = api.post("/networks", json=shot.spec).raise_for_status().json()["id"]
    for _ in range(shot.epochs):  # one at a time, as the page does, for a full history
        api.post(f"/networks/{id}/step", json={"epochs": 1}).raise_for_status()
    return id


def take(page: Page, api: httpx2.Client, shot: Shot) -> bytes:
    page.goto(shot.address + (f"run={trained(api, shot)}" if shot.spec else ""))
    page.locator(shot.ready).filter(visible=True).first.wait_for()
    if shot.scroll_to:
        page.locator(shot.scroll_to).first.evaluate("it => scrollTo(0, it.offsetTop - 24)")
    page.wait_for_timeout(SETTLE_MS)
    return page.screenshot()


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    problems = Problems()
    with running_server() as server, running_chromium() as browser:
        context = browser.new_context(
            base_url=server.url, viewport={"width": 1440, "height": 900}, reduced_motion="reduce"
        )
        problems.watch(context)
        page = context.new_page()
        with httpx2.Client(
            base_url=f"{server.url}/api", timeout=START_SECONDS, trust_env=False
        ) as api:
            for name, shot in SHOTS.items():
                size = (FOLDER / f"{name}.png").write_bytes(take(page, api, shot))
                print(f"docs/images/{name}.png  {size // 1000} kB")
    if problems.unexpected:
        raise SystemExit("\n".join(problems.unexpected))


if __name__ == "__main__":
    main()
