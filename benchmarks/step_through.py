"""How fast Step through opens, and how fast it answers a key."""

from statistics import median

import httpx2

from benchmarks.layers import networks
from benchmarks.support.report import print_table
from scripts.chromium import running_chromium
from scripts.serving import running_server

REPEATS = 3

# Milliseconds from the navigation until the frame that holds the stage's numbers.
WATCHER = """
(function look() {
  if (document.querySelector(".matrix.result")) window.opened = performance.now();
  else requestAnimationFrame(look);
})();
"""
WALK = """async () => {
  const times = [];
  for (const { dataset } of [...document.querySelectorAll("[data-stage]")].slice(1, 30)) {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
    while (document.querySelector(".stage").dataset.shows !== dataset.stage) {
      await new Promise(requestAnimationFrame);
    }
    times.push(performance.now() - start);
  }
  return times;
}"""


def main() -> None:
    rows = []
    with (
        running_server() as server,
        running_chromium() as browser,
        httpx2.Client(base_url=server.url, timeout=120) as api,
    ):
        for name, spec in networks().items():
            run = api.post("/api/networks", json=spec).json()["id"]
            api.post(f"/api/networks/{run}/step", json={"steps": 20})
            with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
                page = context.new_page()
                page.add_init_script(WATCHER)
                visits = []
                for _ in range(1 + REPEATS):  # the first fills the browser's cache
                    page.goto(str(api.base_url.join(f"/step?run={run}")))
                    visits.append(page.wait_for_function("window.opened", polling=100).json_value())
                keys = page.evaluate(WALK)
            times = visits[0], median(visits[1:]), median(keys), max(keys)
            rows.append([name, *(f"{it:.0f}" for it in times)])
    header = ["Network", "Open, empty cache", "Open", "Next stage, median", "Next stage, slowest"]
    print_table("Step through, ms", header, rows)


if __name__ == "__main__":
    main()
