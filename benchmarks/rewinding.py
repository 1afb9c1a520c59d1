"""A run of ten million small steps: its size on disk, and scrubbing it after a restart."""

import random
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.support.calls import Caller, server_on
from benchmarks.support.report import print_table

STEPS = 10_000_000


def milliseconds(call: Caller, path: str) -> float:
    began = time.perf_counter()
    call.send("GET", path)
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with server_on(folder) as (url, _), closing(Caller(url)) as call:
            path = call.create({})
            call("POST", f"{path}/step", {"steps": STEPS})
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        with server_on(folder) as (url, _), closing(Caller(url)) as call:
            call.wait_until_compiled()
            opening = milliseconds(call, path)
            steps = random.Random(0).sample(range(STEPS), 50)
            scrubs = [milliseconds(call, f"{path}?at={step}") for step in steps]
    print_table(
        f"The default network after {STEPS:,} steps and a kill, over HTTP",
        ["measure", "result", "target"],
        [
            ["data folder", f"{size / 1e6:.1f} MB", "50 MB or less"],
            ["opening it", f"{opening:.0f} ms", ""],
            ["a random past step, median of 50", f"{median(scrubs):.0f} ms", ""],
            ["the slowest of them", f"{max(scrubs):.0f} ms", "under 100 ms"],
        ],
    )


if __name__ == "__main__":
    main()
