"""A class on one laptop: 40 visitors playing beside a large network, and 2,000 networks made."""

import asyncio
import json
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

from benchmarks.support.calls import Caller, frame_header, resident_megabytes, server_on
from benchmarks.support.report import print_table
from benchmarks.support.workloads import WORKLOADS

STUDENTS = 40
SECONDS = 10
NETWORKS = 2_000
SCREEN_SECONDS = 1 / 60  # a page asks for its next frame no sooner than this
CONTROL_EVERY_SECONDS = 2
PLAYGROUND = {"diagram": "weights", "output": True, "history": True}


class Student:
    """Plays as the Playground page does: asks for a frame whenever it has drawn the last."""

    def __init__(self, url: str, token: str, spec: object, pace: object) -> None:
        with closing(Caller(url, token)) as joining:
            self.call = Caller(url, joining("GET", "/visitor")["key"])
        self.path = self.call.create(spec)
        self.wishes = {"playing": True, "pace": pace, "view": PLAYGROUND}
        self.frames = self.step = 0
        self.waits: list[float] = []

    async def play(self, until: float) -> None:
        address = f"ws{self.call.url[4:]}/api{self.path}/live"
        headers = self.call.headers
        async with connect(address, additional_headers=headers, proxy=None, max_size=None) as page:
            await page.send(json.dumps(self.wishes))
            while time.monotonic() < until:
                asked = time.monotonic()
                step = frame_header(await page.recv())["step"]
                self.frames += step > self.step
                self.step = step
                await asyncio.sleep(asked + SCREEN_SECONDS - time.monotonic())
                await page.send('"next"')

    async def fiddle(self, first: float, until: float) -> None:
        await asyncio.sleep(first)
        while time.monotonic() < until:
            await asyncio.to_thread(self._change_the_learning_rate)
            await asyncio.sleep(CONTROL_EVERY_SECONDS)

    def _change_the_learning_rate(self) -> None:
        began = time.perf_counter()
        self.call("PATCH", self.path, {"training": {"learning_rate": 0.02 + len(self.waits) / 1e3}})
        self.waits.append(time.perf_counter() - began)


async def lesson(students: list[Student], heavy: Student) -> None:
    until = time.monotonic() + SECONDS
    async with asyncio.TaskGroup() as everyone:
        everyone.create_task(heavy.play(until))
        for i, student in enumerate(students):
            student.call.close()  # The server may have dropped it while the others joined.
            everyone.create_task(student.play(until))
            everyone.create_task(student.fiddle(CONTROL_EVERY_SECONDS * i / STUDENTS, until))


def live_class(url: str, token: str) -> None:
    heavy = Student(url, token, WORKLOADS["large"].spec().model_dump(), pace=None)
    heavy.call.wait_until_compiled()
    students = [Student(url, token, {"seed": i}, {"epochs": 30}) for i in range(STUDENTS)]
    asyncio.run(lesson(students, heavy))
    heavy.call.close()
    steps = heavy.call("GET", heavy.path)["step"]
    rates = [student.frames / SECONDS for student in students]
    waits = 1000 * np.concatenate([student.waits for student in students])
    print_table(
        f"{STUDENTS} visitors play for {SECONDS} s while one more trains 784-256-128-10 flat out",
        ["measure", "result", "target"],
        [
            ["new frames/s, slowest visitor", f"{min(rates):.1f}", "10 or more"],
            ["new frames/s, median visitor", f"{np.median(rates):.1f}", ""],
            ["a control, median", f"{np.median(waits):.0f} ms", ""],
            ["a control, 95th percentile", f"{np.percentile(waits, 95):.0f} ms", "under 100 ms"],
            ["the large network, steps/s", f"{steps / SECONDS:.0f}", ""],
        ],
    )


def many_networks(url: str, pid: int) -> None:
    rows = []
    with closing(Caller(url)) as call:
        call.wait_until_compiled()
        for made in range(NETWORKS + 1):
            if made % (NETWORKS // 4) == 0:
                rows.append([made, f"{resident_megabytes(pid):.0f} MB"])
            call("POST", f"{call.create({'seed': made})}/step", {"epochs": 1})
    print_table("The server's memory, as networks are made and trained", ["made", "memory"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with server_on(folder, "--public-url", "http://127.0.0.1") as (url, _):
            live_class(url, (Path(folder) / "token").read_text())
        with server_on(folder) as (url, process):
            many_networks(url, process.pid)


if __name__ == "__main__":
    main()
