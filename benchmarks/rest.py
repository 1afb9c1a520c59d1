"""What REST adds to the core."""

import json
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from statistics import median

import httpx2
from threadpoolctl import threadpool_limits

from backprop_playground.core import Run
from backprop_playground.core.runs.warm_up import warm_up
from benchmarks.support.calls import Caller, seconds, server_on
from benchmarks.support.report import print_table
from benchmarks.support.workloads import WORKLOADS

LONG_STEPS = {"tiny": 300_000, "digits": 40_000, "large": 2_000}


def quick_requests(call: Caller) -> None:
    """With the thinnest client there is, and with the kind that scripts use."""
    with httpx2.Client(base_url=f"{call.url}/api", trust_env=False) as usual:

        def by_httpx(method: str, path: str, body: bytes | None) -> None:
            usual.request(method, path, content=body).raise_for_status()

        rows = [
            [client, name, f"{it * 1e6:.0f}", f"{it / times['health']:.2f}"]
            for client, send in (("http.client", call.send), ("httpx2", by_httpx))
            for times in [_quick_times(send, call.create({}))]
            for name, it in times.items()
        ]
    print_table(
        "The default network over HTTP (median of 1,000; target: 3× health or less)",
        ["client", "request", "µs", "× health"],
        rows,
    )


def _quick_times(send: Callable[[str, str, bytes | None], object], path: str) -> dict[str, float]:
    jobs = {
        "health": partial(send, "GET", "/health", None),
        "one step": partial(send, "POST", f"{path}/step", b'{"steps": 1}'),
        "activations": partial(send, "GET", f"{path}/activations", None),
        "gradients": partial(send, "GET", f"{path}/gradients", None),
    }
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(20):  # In turns, so that a noisy moment falls on all alike.
        for name, job in jobs.items():
            times[name] += [seconds(job) for _ in range(50)]
    return {name: median(it) for name, it in times.items()}


def long_steps(call: Caller) -> None:
    warm_up()
    rows = []
    for name, steps in LONG_STEPS.items():
        spec, body = WORKLOADS[name].spec(), json.dumps({"steps": steps}).encode()
        alone, served = [], []
        for _ in range(2):
            with threadpool_limits(1):
                alone.append(seconds(partial(Run(spec).advance, steps)))
            call.close()  # The server drops a connection that has been idle.
            path = call.create(spec.model_dump())
            served.append(seconds(partial(call.send, "POST", f"{path}/step", body)))
            call("DELETE", path)
        core, rest = min(alone), min(served)
        rows.append([name, f"{steps:,}", f"{core:.3f}", f"{rest:.3f}", f"{rest / core - 1:+.0%}"])
    print_table(
        "A long step, saved before it is answered (best of 2; target: +10% or less)",
        ["network", "steps", "core alone, s", "REST, s", "extra"],
        rows,
    )


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        server_on(folder) as (url, _),
        closing(Caller(url)) as call,
    ):
        call.wait_until_compiled()
        for measure in (quick_requests, long_steps):
            measure(call)


if __name__ == "__main__":
    main()
