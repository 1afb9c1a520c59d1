import re
import shutil
import subprocess
from pathlib import Path

import pytest

from backprop_playground.app.main import create_app
from backprop_playground.app.settings import Settings
from tests.app.serving import on_a_socket

MANUAL = (Path(__file__).parents[2] / "docs/rest.md").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_shell_examples_run(tmp_path):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL))
    script = script.replace("curl -s", "curl -s --fail --noproxy '*'")
    with on_a_socket(create_app(Settings(tmp_path))) as port:
        command = ["sh", "-e", "-c", script.replace(":8000", f":{port}")]
        done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert '"epoch":100' in done.stdout and '"name":"Spirals"' in done.stdout
