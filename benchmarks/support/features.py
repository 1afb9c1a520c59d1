"""The features, each with a call through every interface that has it, at a size that can grow."""

import io
import itertools
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from playwright.sync_api import Page

from backprop_playground.core import Run
from backprop_playground.core.checking.gradient_check import check_network
from backprop_playground.core.data.reading import read_table
from backprop_playground.core.data.table import Table
from backprop_playground.core.export.formats import FORMATS
from backprop_playground.core.findings import findings
from backprop_playground.core.graphs import build
from backprop_playground.core.sweeps import Sweep, SweepPlan
from benchmarks.support.calls import Caller
from scripts.serving import COMMAND

Job = Callable[[], object]
PROGRAM = Path(__file__).parents[2] / "tests/reference/learners/pairs_with_cache.py"


class Feature(NamedTuple):
    name: str
    size: str  # what is made larger
    python: Job | None = None
    rest: Job | None = None
    page: Job | None = None


@dataclass
class Interfaces:
    call: Caller
    page: Page
    folder: Path  # for scratch files

    def get(self, path: str) -> Job:
        return partial(self.call.send, "GET", path)

    def post(self, path: str, body: object) -> Job:
        return partial(self.call.send, "POST", path, json.dumps(body).encode())

    def visit(self, address: str, done: str, file: Path | None = None) -> Job:
        """Opens a page, perhaps gives it a file, and waits until an element is to be seen."""

        def job() -> None:
            self.page.goto(address)
            if file:
                self.page.locator("#choose input").set_input_files(file)
            self.page.wait_for_function(
                "it => document.querySelector(it)?.checkVisibility()", arg=done
            )

        return job

    def upload(self, name: str, size: str, file: bytes) -> Feature:
        rest = partial(self.call.upload, "/tables", file)
        (self.folder / "upload").write_bytes(file)
        page = self.visit("/data", "#plan li", self.folder / "upload")
        return Feature(name, size, partial(read_table, file), rest, page)

    def sweep(self, name: str, size: str, plan: dict[str, Any]) -> Feature:
        def rest() -> None:
            self.call.send("GET", f"/sweeps/{self.call('POST', '/sweeps', plan)['id']}?wait=60")

        return Feature(name, size, lambda: Sweep(SweepPlan(**plan)).advance(), rest)


Features = Iterator[Feature]


def network(
    ways: Interfaces, name: str, size: str, spec: dict[str, Any], table: Table | None = None
) -> Features:
    """All that the pages ask about one network."""
    new_run = partial(Run, spec, (lambda _: table) if table else None)
    run, path = new_run(), ways.call.create(spec)
    ways.call("POST", f"{path}/step", {"steps": 100})
    run.advance(100)
    get, post, at = ways.get, ways.post, f"run={path.rpartition('/')[2]}"

    def feature(what: str, *jobs: Job | None) -> Feature:
        return Feature(f"{name}: {what}", size, *jobs)

    yield feature("create", new_run, post("/networks", spec), ways.visit(f"/?{at}", "#layer-1"))
    yield feature("one step", run.advance, post(f"{path}/step", {}))
    yield feature("one step, no summary", None, post(f"{path}/step?summary=false", {}))
    yield feature("gradients", partial(run.now.trace, 0), get(f"{path}/gradients?sample=0"))
    stages = ways.call("GET", f"{path}/walkthrough")["stages"]
    stage = [it["id"] for it in stages if it["phase"] == "backward"][-2]
    page = ways.visit(f"/step?{at}&stage={stage}", ".matrix.result")
    yield feature("Step through", None, get(f"{path}/walkthrough?stage={stage}"), page)
    yield feature("layers", None, get(f"{path}/layers"), ways.visit(f"/layers?{at}", ".vitals td"))
    yield feature("findings", partial(findings, run), get(f"{path}/findings"))
    yield feature(
        "gradient check",
        lambda: check_network(*run.now.question(), run.now.rule),
        post(f"{path}/gradient-check", {}),
        ways.visit(f"/check?{at}", ".verdict"),
    )
    yield feature("fork", partial(run.fork, 50), post(f"{path}/fork", {"at": 50}))
    for format in ("numpy", "onnx"):
        export = get(f"{path}/export?format={format}")
        yield feature(f"export {format}", partial(FORMATS[format].write, run.now), export)
    file = ways.folder / "run.backprop"
    yield feature("save", partial(run.save, file), get(f"{path}/export?format=project"))
    opening = partial(ways.call.upload, "/imports/project", file.read_bytes())
    yield feature("open", partial(Run.load, file), opening)
    ways.call("PATCH", path, {"training": {"backward": "sign_flipped"}})
    ways.call("POST", f"{path}/step", {"steps": 20})
    run.change_training({"backward": "sign_flipped"})
    run.advance(20)
    yield feature("findings with a fix", partial(findings, run), get(f"{path}/findings"))


def dense(ways: Interfaces, scale: int) -> Features:
    spec, size = {"hidden": [{"units": 20 * scale}]}, "20 units"
    yield from network(ways, "dense", size, spec)
    path = ways.call.create(spec)
    layers = ways.call("GET", f"{path}/gradients")["layers"]
    wrong = [
        {"weights": np.negative(it["weights"]).tolist(), "biases": it["biases"]} for it in layers
    ]
    yield Feature("dense: diagnose", size, rest=ways.post(f"{path}/diagnose", {"layers": wrong}))

    steps, run, path = 100_000 * scale, Run(), ways.call.create({})
    ways.call("POST", f"{path}/step", {"steps": steps})
    run.advance(steps)
    past = itertools.count(steps - 1, -steps // 13)
    rewinds = lambda: run.at(next(past)), lambda: ways.get(f"{path}?at={next(past)}")()
    yield Feature("rewind", "100,000 steps", *rewinds)
    yield Feature("history", "100,000 steps", rest=ways.get(f"{path}/history"))


def tables(ways: Interfaces, scale: int) -> Features:
    random, size = np.random.default_rng(0), "10,000 rows"
    lines = (
        f'{i:06},"{x:,.2f} €",{y * y:.0f} kg,{y if i % 17 else "N/A"},town {i % 23},{x > y}\n'
        for i, (x, y) in enumerate(random.normal(size=(10_000 * scale, 2)) * (3000, 40))
    )
    file = ("id,price,weight,change,town,sold\n" + "".join(lines)).encode()
    yield ways.upload("table: upload", size, file)
    spec = {"data": {"table": ways.call.upload("/tables", file)["id"]}}
    yield from network(ways, "table", size, spec, read_table(file))
    predictions = f"{ways.call.create(spec)}/predictions.csv"
    yield Feature(
        "table: predict a file", size, rest=partial(ways.call.send_file, predictions, file)
    )


def images(ways: Interfaces, scale: int) -> Features:
    random, file = np.random.default_rng(0), io.BytesIO()
    labels = random.integers(10, size=1000 * scale)
    pixels = random.integers(200, size=(len(labels), 28, 28)) + 5 * labels[:, None, None]
    np.savez(file, images=pixels.astype(np.uint8), labels=labels)
    yield ways.upload("images: upload", "1,000 images", content := file.getvalue())
    hidden = [{"kind": "conv", "channels": 8, "size": 5}, {"kind": "max_pool"}]
    spec = {"data": {"table": ways.call.upload("/tables", content)["id"]}, "hidden": hidden}
    yield from network(ways, "images", "1,000 images", spec, read_table(content))


def kernels(ways: Interfaces, scale: int) -> Features:
    pool = {"kind": "max_pool"}
    hidden = [{"kind": "conv"}, pool, {"kind": "conv", "channels": 12 * scale}, pool]
    yield from network(ways, "mnist", "12 channels", {"data": {"name": "mnist"}, "hidden": hidden})


def text(ways: Interfaces, scale: int) -> Features:
    random, syllables = np.random.default_rng(0), [a + b for a in "bdklmnrst" for b in "aeiou"]
    words = ("".join(random.choice(syllables, random.integers(2, 6))) for _ in range(3000 * scale))
    yield from network(ways, "text", "3,000 lines", {"data": {"text": "\n".join(words)}})


def gates(ways: Interfaces, scale: int) -> Features:
    hidden = [{"kind": "embedding"}, {"kind": "lstm", "units": round(40 * scale**0.5)}]
    spec = {"data": {"name": "names"}, "hidden": hidden}
    yield from network(ways, "LSTM", "8,000 weights", spec)


def course(ways: Interfaces, scale: int) -> Features:
    formula = " + ".join(f"tanh(w{i} * x + {i})" for i in range(3 * scale))
    yield Feature(
        "graph",
        "3 neurons",
        partial(build, formula, {}, 0.5),
        ways.post("/graphs", {"expression": formula, "default": 0.5, "check": True}),
        ways.visit(f"/graph?formula={quote(formula)}", ".node"),
    )
    for topic in ("hard", "graph_hard"):
        query = f"topic={topic}&variants={3 * scale}"
        rest = ways.get(f"/practice/worksheet?{query}")
        page = ways.visit(f"/step?view=sheet&{query}", ".variant")
        yield Feature(f"worksheet, {topic}", "3 variants", None, rest, page)
    plan = {"vary": {"learning_rate": [0.01, 0.1]}, "seeds": 2, "epochs": 100 * scale}
    yield ways.sweep("sweep", "4 runs of 100 epochs", plan)
    plan = {"spec": {"hidden": [{"units": 16}] * 10}, "vary": {"init": ["xavier", "he", "normal"]}}
    yield ways.sweep("sweep of gradients", "30 runs", plan | {"seeds": 10 * scale, "epochs": 0})


def lessons(ways: Interfaces, scale: int) -> Features:
    def start(name: str) -> None:
        networks = ways.call("POST", f"/lessons/{name}/networks", {})["networks"]
        ways.call("POST", f"/lessons/{name}/reading", {"networks": networks})

    for name in (it["name"] for it in ways.call("GET", "/lessons")["lessons"] if scale == 1):
        page = ways.visit(f"/lessons?lesson={name}", ".bench .counter:not(:empty)")
        yield Feature(f"lesson {name}", "as written", None, partial(start, name), page)


def programs(ways: Interfaces, scale: int) -> Features:
    """The server never runs a program, so this is the command."""
    files = [ways.folder / f"student_{i}.py" for i in range(scale)]
    for file in files:
        file.write_bytes(PROGRAM.read_bytes())

    def check() -> None:
        report = subprocess.run([COMMAND, "check", *files], capture_output=True, check=False)
        assert report.returncode == 1, report  # the program has a mistake

    yield Feature("check a program", "1 file", check)


GROUPS = {
    it.__name__: it
    for it in (dense, tables, images, kernels, text, gates, course, lessons, programs)
}
