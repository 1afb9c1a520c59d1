"""The process in which a program is checked. It is started in a scratch folder.

The guards here are against a careless program. They are no sandbox against a hostile one.
"""

import builtins
import json
import os
import sys
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from backprop_playground.core.checking.programs.program import Program
from backprop_playground.core.checking.programs.reading.imports import supply_old_names
from backprop_playground.core.checking.programs.report import Report
from backprop_playground.core.checking.programs.running.state import LIBRARIES
from backprop_playground.core.checking.programs.running.watchers import IDLE, Stopped

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
CHANGING = {  # and which of the event's arguments are paths
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod"), 1),
    **dict.fromkeys(("os.utime", "shutil.rmtree", "sqlite3.connect", "os.chdir"), 1),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink", "shutil.move"), 2),
}
FORBIDDEN = (
    *(
        "socket.connect",
        "socket.getaddrinfo",
        "socket.gethostbyname",
        "socket.sendto",
        "socket.bind",
    ),
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork"),
    *("os.startfile", "_winapi.CreateProcess", "urllib.Request"),
)


def guard(scratch: Path) -> None:
    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in FORBIDDEN:
            raise PermissionError("a checked program may not use the network or start programs")
        is_writing = event == "open" and arguments[2] & WRITING
        for it in arguments[: 1 if is_writing else CHANGING.get(event, 0)]:
            if isinstance(it, int) or it in (os.devnull, ":memory:"):
                continue
            path = os.path.normpath(os.fsdecode(it))
            # Without their bytecode, libraries would take seconds to load in every check.
            is_bytecode = path.startswith(LIBRARIES) and "__pycache__" in Path(path).parts
            if not (is_bytecode or Path(os.fsdecode(it)).resolve().is_relative_to(scratch)):
                raise PermissionError(f"a checked program may not change {it}")

    sys.addaudithook(check)


def answer_prompts() -> None:
    """A few with a small number, in case they ask for sizes; then the program is stopped."""
    asked = count()

    def answer(prompt: object = "") -> str:
        if next(asked) > 20:
            raise Stopped("it keeps asking for input")
        return "3"

    vars(builtins).update(input=answer, raw_input=answer, exit=sys.exit, quit=sys.exit)


def freeze_chance() -> None:
    """A generator that is made anew in each step would draw other dropout masks each time."""
    make = np.random.default_rng
    vars(np.random)["default_rng"] = lambda seed=None: make(
        np.random.randint(2**31) if seed is None else seed  # noqa: NPY002
    )


def main(request: dict[str, Any]) -> None:
    answer = Path(request["answer"])

    def save(report: Report) -> None:
        answer.with_suffix(".new").write_text(json.dumps(report.as_json()), "utf-8")
        answer.with_suffix(".new").replace(answer)

    program = Program(Path(request["path"]), request["shown"], save)
    supply_old_names()
    answer_prompts()
    freeze_chance()
    guard(answer.parent.resolve())
    with IDLE.watching(), np.errstate(all="ignore"):
        save(program.check(request["name"], request["options"]))
    os._exit(0)  # whatever threads the program has started


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
