"""Install the project outside the checkout, as a user would, and see that its page works.

`python -m scripts.check_package` tries a wheel built from the working tree by way of the sdist,
and then the last commit through a git URL. It takes a few minutes, so it is not in the test suite.
"""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import httpx2

from scripts.chromium import Problems, running_chromium
from scripts.environment import ROOT, program, run
from scripts.serving import running_server

PACKAGE = "backprop_playground"
FOLDERS = ("app", "core", "static", "templates")
PATIENCE_SECONDS = 180  # a new installation compiles its step loop first


def require(condition: bool, complaint: str) -> None:
    if not condition:
        sys.exit(f"Packaging check failed: {complaint}")


def check_contents(wheel: Path) -> None:
    """The wheel holds the four folders' source files under one package, and nothing else."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *FOLDERS]
    sources = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    wanted = {f"{PACKAGE}/{name}" for name in sources if not name.endswith((".d.ts", ".d.mts"))}
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    require(found <= wanted, f"the wheel should not hold {sorted(found - wanted)}")
    require(wanted <= found, f"the wheel lacks {sorted(wanted - found)}")


def check_learning(url: str) -> None:
    with httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False) as api:
        spec = {"data": {"name": "digits"}}
        before = api.post("/api/networks", json=spec).raise_for_status().json()
        step = api.post(f"/api/networks/{before['id']}/step", json={"epochs": 5})
        after = step.raise_for_status().json()
        api.get("/docs").raise_for_status()
    require(after["train"]["loss"] < before["train"]["loss"] / 2, "digits did not learn")


def check_page(url: str) -> None:
    """The charts are drawn, and Play trains for ten epochs."""
    problems = Problems()
    with running_chromium() as browser:
        context = browser.new_context()
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        problems.watch(context)
        page = context.new_page()
        page.goto(url)
        page.locator(".js-plotly-plot .main-svg").first.wait_for()
        page.get_by_role("button", name="Play", exact=True).click()
        page.locator("[data-count=epoch]", has_text=re.compile(r"\d\d")).wait_for()
    require(not problems.unexpected, f"the page reported {problems.unexpected}")


def main() -> None:
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run(sys.executable, "-m", "build", "--quiet", "--outdir", folder)
        [wheel] = folder.glob("*.whl")
        check_contents(wheel)

        # One environment serves both, since the dependencies are most of the installing.
        venv = folder / "venv"
        run(sys.executable, "-m", "venv", venv)
        pip = [program("python", venv), "-m", "pip", "--quiet"]
        for source in (str(wheel), f"git+{ROOT.as_uri()}"):
            run(*pip, "install", source, folder=folder)
            with running_server(program("backprop-playground", venv)) as server:
                check_learning(server.url)
                check_page(server.url)
            run(*pip, "uninstall", "--yes", "backprop-playground", folder=folder)
            print(f"Installed from {source}, the command serves the working page.", flush=True)


if __name__ == "__main__":
    main()
