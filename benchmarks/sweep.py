"""How long a sweep takes through REST, and how quickly the server answers meanwhile."""

import statistics
import tempfile
import time

from benchmarks.support.calls import Caller, server_on
from benchmarks.support.report import print_table

RATES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]
POLL_SECONDS = 0.3  # as the page does
SIZES = [(8, 200, "under 3 s"), (80, 200, "under 30 s"), (8, 2000, "under 30 s")]


def timed(call: Caller, seeds: int, epochs: int) -> list[str]:
    network, steps = call.create({}), []
    began = time.perf_counter()
    plan = {"vary": {"learning_rate": RATES}, "seeds": seeds, "epochs": epochs}
    path = f"/sweeps/{call('POST', '/sweeps', plan)['id']}"
    while (sweep := call("GET", f"{path}?wait={POLL_SECONDS}"))["state"] == "running":
        asked = time.perf_counter()
        call("POST", f"{network}/step")
        steps.append(time.perf_counter() - asked)
    seconds = time.perf_counter() - began
    assert sweep["finished"] == len(RATES) * seeds
    step = f"{1000 * statistics.median(steps):.1f}" if steps else "-"
    return [f"{sweep['finished']} runs of {epochs:,} epochs", f"{seconds:.2f}", step]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, server_on(folder) as (url, _):
        call = Caller(url)
        call.wait_until_compiled()
        rows = [[*timed(call, seeds, epochs), target] for seeds, epochs, target in SIZES]
    header = ["Sweep", "Seconds", "One step meanwhile, median ms", "Target"]
    print_table("Sweeps of the default network, through REST", header, rows)


if __name__ == "__main__":
    main()
