"""Kills the server at random moments of training, editing and uploading, and checks what is left.

Each acknowledged change is also made to a twin in this process, which the server must then equal
bit for bit. The runs use Adam, so a lost optimiser state would show too.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from backprop_playground.core import Run
from benchmarks.support.calls import Caller, frame_header, server_on
from benchmarks.support.report import print_table

SPEC = {"hidden": [{"units": 6, "dropout": 0.1}], "training": {"optimizer": "adam"}}
CUT_OFF = (OSError, HTTPException, WebSocketException)


class Trainer:
    """Steps one network, changes its settings and edits its weights."""

    def __init__(self, call: Caller, chance: random.Random) -> None:
        self.path, self.twin, self.chance = call.create(SPEC), Run(SPEC), chance
        self.unanswered: Callable[[], object] | None = None
        self.acknowledged = 0

    def act(self, call: Caller) -> None:
        twin, value = self.twin, self.chance.uniform(0.001, 0.01)
        kind = self.chance.choice(["step", "step", "step", "change", "edit"])
        if kind == "step":
            steps = self.chance.choice([1, 1, 7, 300, 5000])
            call("POST", f"{self.path}/step", {"steps": steps})
            twin.advance(steps)
        elif kind == "change":
            change = {"learning_rate": value, "batch_size": self.chance.randint(1, 40)}
            self.unanswered = partial(twin.change_training, change)
            call("PATCH", self.path, {"training": change})
            self.unanswered()
        else:
            theta = twin.now.theta.copy()
            theta[0] = value
            self.unanswered = partial(twin.set_theta, theta)
            edit = {"layer": 1, "unit": 0, "input": 0, "value": value}
            call("PATCH", f"{self.path}/parameters", edit)
            self.unanswered()
        self.unanswered = None
        self.acknowledged += 1

    def check(self, call: Caller) -> None:
        """What was cut off may have landed or not; anything else is a loss."""
        extra = call("GET", self.path)["step"] - self.twin.now.step
        assert extra >= 0, f"{-extra} acknowledged steps were lost"
        self.twin.advance(extra)
        if self.unanswered and not self._agrees(call):
            self.unanswered()
        self.unanswered = None
        assert self._agrees(call), "the run differs from its twin"

    def _agrees(self, call: Caller) -> bool:
        now, training = self.twin.now, call("GET", self.path)["spec"]["training"]
        weights = [layer["weights"] for layer in call("GET", f"{self.path}/parameters")["layers"]]
        expected = [matrix.tolist() for matrix in now.network.W[1:]]
        return bool(training == now.spec.training.model_dump() and weights == expected)


class Uploader:
    """Uploads tables, and builds a network on each."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.rows: dict[str, int] = {}
        self.losses: dict[str, float] = {}
        self.unchecked: list[str] = []
        self.acknowledged = 0

    def act(self, call: Caller) -> None:
        rows = self.chance.randint(20, 5000)
        text = "x,y\n" + "".join(f"{i / 7},{self.chance.random()}\n" for i in range(rows))
        table = call.upload("/tables", text.encode())["id"]
        self.rows[table] = rows
        made = call("POST", "/networks", {"data": {"table": table, "target": "y", "ignore": []}})
        self.losses[made["id"]] = made["train"]["loss"]
        self.unchecked.append(made["id"])
        self.acknowledged += 2

    def check(self, call: Caller) -> None:
        tables = {table["id"]: table["rows"] for table in call("GET", "/tables")}
        assert self.rows.items() <= tables.items(), "a table was lost"
        assert self.losses.keys() <= {it["id"] for it in call("GET", "/networks")}, "a run was lost"
        while self.unchecked:
            id = self.unchecked.pop()
            assert call("GET", f"/networks/{id}")["train"]["loss"] == self.losses[id]


class Player:
    """Plays a network live, and measures how many seconds of it a kill takes away."""

    def __init__(self, call: Caller) -> None:
        self.path = call.create({})
        self.seen: list[tuple[float, int]] = []
        self.most_lost = 0.0

    def act(self, call: Caller) -> None:
        with connect(f"ws{call.url[4:]}/api{self.path}/live", proxy=None) as socket:
            socket.send('{"playing": true, "pace": {"epochs": 30}}')
            for frame in socket:
                self.seen.append((time.monotonic(), frame_header(frame)["step"]))
                socket.send('"next"')

    def check(self, call: Caller) -> None:
        saved = call("GET", self.path)["step"]
        if lost := [when for when, step in self.seen if step > saved]:
            self.most_lost = max(self.most_lost, lost[-1] - lost[0])
        self.seen.clear()


def keep_acting(url: str, worker: Trainer | Uploader | Player) -> None:
    with closing(Caller(url)) as call, suppress(*CUT_OFF):
        while True:
            worker.act(call)


def survive(folder: Path, kills: int, longest_life: float = 1.5) -> tuple[int, float]:
    """Raises if anything acknowledged is lost. Returns their count, and the live play lost."""
    chance = random.Random(0)
    for life in range(kills + 1):
        with server_on(folder) as (url, process), closing(Caller(url)) as call:
            if life == 0:
                trainer, player = Trainer(call, random.Random(1)), Player(call)
                uploader = Uploader(random.Random(2))
            workers = (trainer, uploader, player)
            for worker in workers:
                worker.check(call)
            if life == kills:
                break
            trainer.act(call)
            uploader.act(call)
            call.wait_until_compiled()
            with ThreadPoolExecutor() as threads:
                running = [threads.submit(keep_acting, url, worker) for worker in workers]
                time.sleep(chance.uniform(0, longest_life))
                process.kill()
            for future in running:
                future.result()
    return trainer.acknowledged + uploader.acknowledged, player.most_lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder:
        acknowledged, seconds = survive(Path(folder), kills)
    print_table(
        "kill -9 at random moments (any loss ends this with an error)",
        ["kills", "acknowledged changes, all kept", "most live play lost"],
        [[kills, f"{acknowledged:,}", f"{seconds:.2f} s"]],
    )


if __name__ == "__main__":
    main()
