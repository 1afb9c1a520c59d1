"""How fast the Layers page opens, and what each of its answers costs."""

import time
from statistics import median
from typing import Any

import httpx2
import numpy as np

from benchmarks.support.report import print_table
from scripts.chromium import running_chromium
from scripts.serving import running_server

VIEWS = ["findings", "layers", "layers/maps", "layers/views", "loss-line", "loss-surface"]
REPEATS = 3

# Milliseconds from the navigation until the numbers, the first chart and all charts in sight.
WATCHER = """
window.opened = [];
(function look() {
  const charts = [...document.querySelectorAll(".chart")].filter(
    (chart) => chart.getBoundingClientRect().top < innerHeight);
  const reached = [
    document.querySelector(".vitals td"),
    charts.some((chart) => chart.data),
    charts.every((chart) => chart.data),
  ];
  while (reached[opened.length]) opened.push(performance.now());
  if (opened.length < reached.length) requestAnimationFrame(look);
})();
"""


def networks() -> dict[str, dict[str, Any]]:
    random = np.random.RandomState(0)
    inputs = random.normal(size=(512, 784)).round(2)
    targets = np.eye(10)[inputs[:, :10].argmax(axis=1)]
    return {
        "2-4-2-2": {},
        "2-8×20-2": {"hidden": [{"units": 8}] * 20},
        "784-256-128-10": {
            "data": {"inputs": inputs.tolist(), "targets": targets.tolist()},
            "hidden": [{"units": units, "activation": "relu"} for units in (256, 128)],
            "training": {"optimizer": "adam", "batch_size": 128},
        },
    }


def milliseconds(api: httpx2.Client, path: str) -> float:
    start = time.perf_counter()
    api.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    answers, openings = [], []
    with (
        running_server() as server,
        running_chromium() as browser,
        httpx2.Client(base_url=server.url, timeout=120) as api,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(WATCHER)
        for name, spec in networks().items():
            run = api.post("/api/networks", json=spec).json()["id"]
            api.post(f"/api/networks/{run}/step", json={"steps": 20})
            paths = [f"/api/networks/{run}/{view}" for view in VIEWS]
            times = [median(milliseconds(api, path) for _ in range(REPEATS)) for path in paths]
            answers.append([name, *(f"{it:.0f}" for it in times)])
            visits = []
            for _ in range(1 + REPEATS):  # the first fills the browser's cache
                page.goto(str(api.base_url.join(f"/layers?run={run}")))
                page.wait_for_function("opened.length === 3", polling=100)
                visits.append(page.evaluate("opened"))
            openings.append([name, *(f"{it:.0f}" for it in np.median(visits[1:], axis=0))])
    print_table("Answers, ms", ["Network", *VIEWS], answers)
    header = ["Network", "Vital signs", "First chart", "All charts in sight"]
    print_table("Opening the Layers page with a warm cache, ms", header, openings)


if __name__ == "__main__":
    main()
