"""Each feature through Python, REST and the page, at its usual size and at ten times that."""

import argparse
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

from benchmarks.support.calls import Caller, seconds
from benchmarks.support.features import GROUPS, Interfaces, Job
from benchmarks.support.report import print_table
from scripts.chromium import running_chromium
from scripts.serving import running_server

REPEATS = 3
WAYS = "Python", "REST", "page"


def milliseconds(job: Job | None) -> str:
    if job is None:
        return "–"
    job()  # for the compiler, the imports and the browser's cache
    taken = 1000 * median(seconds(job) for _ in range(REPEATS))
    return f"{taken:,.0f}" if taken >= 10 else f"{taken:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=", ".join(GROUPS))
    groups = [GROUPS[name] for name in parser.parse_args().groups]
    threadpool_limits(1)  # as in the server
    rows: dict[tuple[str, str], list[str]] = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server() as server,
        running_chromium() as browser,
        closing(Caller(server.url)) as call,
    ):
        call.wait_until_compiled()
        page = browser.new_page(base_url=server.url, viewport={"width": 1440, "height": 900})
        for group in groups:
            for scale in (1, 10):
                for name, size, *jobs in group(Interfaces(call, page, Path(folder)), scale):
                    for job in jobs:
                        rows[name, size].append(milliseconds(job))
                        call.close()  # The server drops a connection that has been idle.
                    page.goto("about:blank")
    print_table(
        f"Milliseconds, the median of {REPEATS}; a page is timed from its address or its file",
        ["feature", "usual size", *WAYS, *(f"{way}, ×10" for way in WAYS)],
        [[*key, *times, *"–" * (2 * len(WAYS) - len(times))] for key, times in rows.items()],
    )


if __name__ == "__main__":
    main()
