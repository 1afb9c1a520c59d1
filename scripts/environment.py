"""The checkout's own virtual environment, made on first use. Standard library only."""

import hashlib
import importlib.util
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
OLDEST_PYTHON = (3, 11)


def program(name: str, venv: Path = VENV) -> Path:
    return venv / "Scripts" / f"{name}.exe" if os.name == "nt" else venv / "bin" / name


def run(*command: object, folder: Path = ROOT) -> None:
    """Run a command, and stop with its exit code if it fails: it has said why itself."""
    code = subprocess.run([str(part) for part in command], cwd=folder).returncode
    if code:
        sys.exit(code)


def hand_over(*command: object) -> None:
    """Become the command, so that Ctrl+C and other signals reach it directly."""
    arguments = [str(part) for part in command]
    if os.name != "nt":
        os.execv(arguments[0], arguments)
    # Windows cannot replace a process, but sends Ctrl+C to the whole console. If that raised an
    # error here, `call` would kill the command while it saves.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(arguments))


def prepare(extra: str = "") -> None:
    """Install the project with an extra, unless .venv already has it for this pyproject.toml."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Backprop Playground needs Python 3.11 or newer, not {sys.version.split()[0]}.")
    # Nothing is compiled when it is installed, so with this every start takes seconds more.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # An environment holds absolute paths, so a checkout that has moved needs a new one.
    home = VENV / "made-for"
    if not (program("python").exists() and _holds(home, str(ROOT))):
        _create()
        home.write_text(str(ROOT), encoding="utf-8")

    stamp = VENV / f"installed-{extra or 'product'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not _holds(stamp, wanted):
        print("Installing into .venv. This happens once, and takes a minute or two.", flush=True)
        target = f".[{extra}]" if extra else "."
        # Most of the libraries' files are never imported, and their bytecode is over 100 MB.
        options = "--quiet", "--no-compile", "--editable"
        run(program("python"), "-m", "pip", "install", *options, target)
        for done in {stamp, VENV / "installed-product"}:
            done.write_text(wanted, encoding="utf-8")


def _holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_text(encoding="utf-8") == text


def _create() -> None:
    if importlib.util.find_spec("ensurepip") is None:
        sys.exit(
            "This Python cannot make virtual environments. On Debian and Ubuntu, run "
            "`sudo apt install python3-venv` and try again."
        )
    run(sys.executable, "-m", "venv", "--clear", VENV)
