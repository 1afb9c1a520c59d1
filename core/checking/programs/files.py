"""Checks each file in a child process, on a copy of its folder, with caps on time and memory."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from backprop_playground.core.checking.programs.findings import Unchecked
from backprop_playground.core.checking.programs.report import Report

# Against a program that hangs. A check counts its work, and ends long before these.
SECONDS = 90  # of processor time
WAITING_SECONDS = 120  # in which it does nothing
GLANCE_SECONDS = 0.1
MEMORY = 2_000_000_000
COPIED_BYTES, COPIED_FILES = 100_000_000, 500
SUFFIXES = (".py", ".ipynb")
ABOUT_GRADIENTS = re.compile(rb"(?i)back_?(ward|prop)|grad|delta|deriv|weight|train|\.T\b|vjp")
CHILD = (sys.executable, "-P", "-m", f"{__package__}.child")
QUIET = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    **{"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
    **{"MPLBACKEND": "Agg", "JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""},
}


def files_under(folder: Path) -> Iterator[Path]:
    """Those nearest the top first, without hidden folders and installed packages."""
    folders = [folder]
    for current in folders:
        with suppress(OSError):
            for it in sorted(current.iterdir()):
                if it.name.startswith((".", "__pycache__", "node_modules")):
                    continue
                if it.is_file():
                    yield it
                elif it.is_dir() and not it.is_symlink() and not (it / "pyvenv.cfg").exists():
                    folders.append(it)


def copy_data(folder: Path, copy: Path) -> None:
    """So that the program finds its files where it expects them, and saves over none."""
    room = COPIED_BYTES
    for it in islice(files_under(folder), COPIED_FILES):
        with suppress(OSError):
            if it.suffix not in SUFFIXES and (size := it.stat().st_size) <= room:
                target = copy / it.relative_to(folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(it, target)
                room -= size


def programs_under(folder: Path) -> list[Path]:
    """Those that speak of gradients or of training. The rest are helpers, and are not run."""
    found = (it for it in files_under(folder) if it.suffix in SUFFIXES and it.name != "setup.py")
    return sorted(it for it in found if ABOUT_GRADIENTS.search(it.read_bytes()))


def check_file(path: Path, name: str = "", options: dict[str, Any] | None = None) -> Report:
    shown = str(path)
    if path.is_dir():
        return Report.of_failure(shown, "No script or notebook in it has a backward pass.")
    if not path.is_file():
        return Report.of_failure(
            shown, "There is no such file; --starter writes one to start from."
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary)
        answer, log, folder = scratch / "answer.json", scratch / "log", scratch / "a" / "b" / "c"
        folder.mkdir(parents=True)  # deep enough for "../saved" to stay in the scratch folder
        copy_data(path.resolve().parent, folder)
        request = {"path": str(path.resolve()), "shown": shown, "answer": str(answer)}
        with log.open("wb") as errors:
            child = subprocess.Popen(
                [*CHILD, json.dumps(request | {"name": name, "options": options or {}})],
                cwd=folder,
                env=os.environ | QUIET | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temporary),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            problem = wait_for(child)
        report = (
            Report.from_json(json.loads(answer.read_bytes())) if answer.exists() else Report(shown)
        )
        if problem or child.returncode or not answer.exists():
            last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2][:300]
            report.unchecked.append(Unchecked(shown, problem or f"The check ended early. {last}"))
        return report


def wait_for(child: subprocess.Popen[bytes]) -> str:
    """Returns why it had to be stopped, if it had."""
    used, waited, family = 0.0, 0.0, []
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                child.wait(GLANCE_SECONDS)
                return ""
            with suppress(psutil.Error):
                # On Windows, a virtual environment's python.exe starts the real one.
                process = psutil.Process(child.pid)
                family = [process, *(process.children() if psutil.WINDOWS else [])]
                if sum(it.memory_info().rss for it in family) > MEMORY:
                    return f"It was stopped at {MEMORY / 1e9:g} GB of memory. Try smaller data."
                before, used = used, sum(sum(it.cpu_times()[:2]) for it in family)
                waited += GLANCE_SECONDS * (used == before)
                if used > SECONDS or waited > WAITING_SECONDS:
                    return (
                        "It was stopped for taking too long. Name one function, as FILE:FUNCTION."
                    )
    finally:
        if child.poll() is None:
            for it in family[1:]:
                with suppress(psutil.Error):
                    it.kill()
            child.kill()
            child.wait()
