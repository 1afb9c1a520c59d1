"""The Playground in headless Chromium, on the same machine as its server.

`--minutes 10` also plays for that long and reports whether memory stays level.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import parse_qs, quote, urlsplit

from playwright.sync_api import Browser, Page

from backprop_playground.app.storage.memory import IDLE_SECONDS
from backprop_playground.app.visitors.resources import TIDY_EVERY_SECONDS
from backprop_playground.core.presets import PRESETS
from benchmarks.support.calls import resident_megabytes
from benchmarks.support.report import print_table
from scripts.chromium import running_chromium
from scripts.serving import Server, running_server

SECONDS = 2.5
WATCHED_SECONDS = 3
FEATURES = ["x1", "x2", "x1_squared", "x2_squared", "x1_x2", "sin_x1", "sin_x2"]
POINTS = {"name": "circle", "samples": 500, "test_fraction": 0.5}  # 250 to train on
BATCH = {"training": {"batch_size": 10}}
SMALL = {"data": POINTS, "hidden": [{"units": 4}, {"units": 2}], **BATCH}
DEEP = {"data": POINTS | {"features": FEATURES}, "hidden": [{"units": 8}] * 6, **BATCH}
WIDE = {"data": POINTS, "hidden": [{"units": 64}] * 6, **BATCH}
LARGE = {"data": {"name": "digits"}, "hidden": [{"units": 1024, "activation": "relu"}] * 2}

# The counter is written in the animation frame that paints the diagram and the boundary.
WATCH = """async (seconds) => {
  const counter = document.querySelector("[data-count=epoch]");
  const epoch = () => Number(counter.textContent.replaceAll(",", ""));
  let pictures = 0;
  const watcher = new MutationObserver(() => pictures++);
  watcher.observe(document.querySelector("[data-count=step]"), { childList: true });
  const [start, first] = [performance.now(), epoch()];
  await new Promise((done) => setTimeout(done, 1000 * seconds));
  watcher.disconnect();
  const elapsed = (performance.now() - start) / 1000;
  return [(epoch() - first) / elapsed, pictures / elapsed];
}"""
REACT = """([control, ...effects]) => {
  const start = performance.now();
  const times = effects.map((effect) => new Promise((done) => {
    const watcher = new MutationObserver(() => {
      watcher.disconnect();
      setTimeout(() => done(performance.now() - start));
    });
    watcher.observe(document.querySelector(effect), { childList: true, attributes: true });
  }));
  document.querySelector(control).click();
  return Promise.all(times);
}"""
CONTROLS = {
    "one step; its scores": ("[aria-label='One step']", "[data-count=step]", "#scores"),
    "weights or gradients": ("#diagram-switch [aria-pressed=false]", "#diagram-key"),
    "new weights": ("[aria-label='New weights']", "#scores"),
    "add a unit": ("#units-1-plus", "#network-size"),
}


@contextmanager
def opened(browser: Browser, server: Server, spec: dict[str, Any]) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.goto(f"{server.url}/#spec={quote(json.dumps(spec))}")
        page.wait_for_selector("#gradient-chart .main-svg")
        page.wait_for_selector("#announcements .busy", state="detached", timeout=120_000)
        yield page


def play(page: Page, flat_out: bool) -> None:
    if flat_out:
        page.get_by_label("Speed").press("End")
    page.get_by_label("Play", exact=True).click()
    page.wait_for_timeout(500)


def playing(browser: Browser, server: Server) -> None:
    rows = []
    presets = [(preset.label, preset.spec) for preset in PRESETS.values()]
    for name, spec in (("2-4-2-2", SMALL), ("7-8×6-2", DEEP), *presets):
        with opened(browser, server, spec) as page:
            # A step over REST waits until the network's kinds of layer are compiled.
            run = parse_qs(urlsplit(page.url).query)["run"][0]
            page.request.post(f"{server.url}/api/networks/{run}/step", data={}, timeout=120_000)
            play(page, flat_out=False)
            _, pictures = page.evaluate(WATCH, SECONDS)
            page.get_by_label("Speed").press("End")
            page.wait_for_timeout(300)
            epochs, rushed_pictures = page.evaluate(WATCH, SECONDS)
        rows.append([name, f"{pictures:.0f}", f"{epochs:,.0f}", f"{rushed_pictures:.0f}"])
    header = ["network", "pictures/s, default speed", "epochs/s, flat out", "pictures/s, flat out"]
    print_table("Playing (the first two on 250 points, in batches of 10)", header, rows)


def reacting(browser: Browser, server: Server) -> None:
    def row(name: str, spec: dict[str, Any]) -> list[str]:
        with opened(browser, server, spec) as page:
            present = (
                page.locator(control[0]).count() and control for control in CONTROLS.values()
            )
            return [name, *(reaction(page, it) if it else "–" for it in present)]

    rows = [row("2-4-2-2", SMALL), row("2-64×6-2", WIDE)]
    rows += [row(preset.label, preset.spec) for preset in PRESETS.values()]
    with opened(browser, server, LARGE) as neighbour:
        play(neighbour, flat_out=True)
        rows.append(row("2-4-2-2, while 64-1024-1024-10 trains in another tab", SMALL))
    print_table("From a click to its effect drawn (median ms)", ["network", *CONTROLS], rows)


def reaction(page: Page, control: tuple[str, ...]) -> str:
    times = []
    for _ in range(9):
        page.wait_for_timeout(150)
        times.append(page.evaluate(REACT, control))
    return "; ".join(f"{statistics.median(it):.0f}" for it in zip(*times, strict=True))


def start(browser: Browser) -> list[float]:
    """Seconds from the command to the diagram, the charts, and the compiled loop."""
    page = browser.new_page()
    began = time.perf_counter()
    with running_server() as server, page:
        page.goto(server.url)
        marks = []
        for selector in ("#layer-1", "#gradient-chart .main-svg"):
            page.wait_for_selector(selector)
            marks.append(time.perf_counter() - began)
        while not page.request.get(f"{server.url}/api/health").json()["compiled"]:
            time.sleep(0.05)
        return [*marks, time.perf_counter() - began]


def starting(browser: Browser) -> None:
    usual = map(statistics.median, zip(*(start(browser) for _ in range(5)), strict=True))
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        first = start(browser)
    print_table(
        "From the command, with an empty browser cache (s)",
        ["start", "diagram and controls", "charts", "both precisions compiled, at the latest"],
        [
            [name, *(f"{seconds:.2f}" for seconds in marks)]
            for name, marks in (("usual, median of 5", usual), ("first", first))
        ],
    )


def idling(server: Server) -> None:
    def processor_seconds() -> float:
        user, system = Path(f"/proc/{server.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    played = resident_megabytes(server.pid)
    time.sleep(IDLE_SECONDS + 2 * TIDY_EVERY_SECONDS)
    before = processor_seconds()
    time.sleep(WATCHED_SECONDS)
    share = (processor_seconds() - before) / WATCHED_SECONDS
    row = [f"{played:.0f}", f"{share:.1%}", f"{resident_megabytes(server.pid):.0f}"]
    print_table("The server, after playing", ["MB", "idle, of one core", "idle, MB"], [row])


def lasting(browser: Browser, server: Server, minutes: int) -> None:
    rows = []
    with opened(browser, server, SMALL) as page:
        tools = page.context.new_cdp_session(page)
        play(page, flat_out=True)
        for minute in range(minutes + 1):
            page.wait_for_timeout(60_000 if minute else 5_000)
            tools.send("HeapProfiler.collectGarbage")
            heap = tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
            rows.append([str(minute), f"{heap:.1f}", f"{resident_megabytes(server.pid):.0f}"])
    print_table("Memory while playing flat out (MB)", ["minute", "page heap", "server"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=0)
    minutes = parser.parse_args().minutes
    with running_chromium() as browser:
        with running_server() as server:
            playing(browser, server)
            idling(server)
            reacting(browser, server)
            if minutes:
                lasting(browser, server, minutes)
        starting(browser)


if __name__ == "__main__":
    main()
