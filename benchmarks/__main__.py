"""Run every benchmark in this folder, or those named, one after the other."""

import argparse
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def discover() -> list[str]:
    """A benchmark is a module that can be run; the others are its helpers."""
    modules = sorted(FOLDER.glob("[!_]*.py"))
    return [path.stem for path in modules if '__name__ == "__main__"' in path.read_text("utf-8")]


def main() -> None:
    available = discover()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=available, help=", ".join(available))
    names = parser.parse_args().names
    if unknown := set(names) - set(available):
        parser.error(f"no benchmark {', '.join(unknown)}; choose from {', '.join(available)}")

    failed = []
    for name in names:
        print(f"\n## {name}", flush=True)
        # A process each, so that threads, CPU pinning and memory do not carry over.
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        if subprocess.run(command, cwd=FOLDER.parent).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"\nFailed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
