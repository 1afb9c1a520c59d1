import re
import subprocess
import sys
from pathlib import Path

import pytest

from backprop_playground.app.check_command import main


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def mended_starter():
    main(["--starter", "starter.py"])
    code = Path("starter.py").read_text("utf-8")
    code = re.sub(r"# 1\..*", "bias_gradients[k] = delta.sum(axis=0)", code)
    return re.sub(r"# 2\..*", "delta *= 1 - activations[k] ** 2", code)


def test_the_starter_fails_until_its_two_gaps_are_filled(capsys):
    Path("mended.py").write_text(mended_starter(), "utf-8")
    assert main(["starter.py"]) == 1
    assert {"bias_missing", "skip_activation_derivative"} <= set(capsys.readouterr().out.split())
    assert main(["mended.py:backprop"]) == 0
    assert main(["mended.py", "--reduction", "sum"]) == 1
    assert main(["--starter", "mended.py"]) == 2
    assert main(["mended.py"]) == 0


def test_the_command_loads_neither_the_server_nor_the_compiler():
    main(["--starter", "net.py"])
    code = (
        "import sys; from backprop_playground.app.cli import main; main(['check', 'net.py']); "
        "sys.exit(any(it in sys.modules for it in ('numba', 'fastapi', 'scipy')))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout[:6]) == (0, "Wrong:")


STATED = ["--activation", "relu", "--loss", "huber", "--reduction", "sum"]


@pytest.mark.parametrize(
    ("code", "arguments", "words"),
    [
        ("x = 1\ny = x / 0", ["net.py"], 'File "net.py", line 2'),
        ("def f(:", ["net.py"], "SyntaxError"),
        ("", ["other.py"], "no such file"),
        ("", ["net.py:grads"], "no function of that name"),
        ("def f(a, b, c): ...\ndef g(a, b, c): ...", ["net.py"], "could mean f or g"),
        ("def f(a, b, c): ...", ["net.py"], "--activation: say which"),
        ("def f(a, b, c): ...", ["net.py", *STATED], "It returned no arrays"),
        ("def f(a, b, c): ...", ["net.py", *STATED, "--sizes", "4,x"], "sizes:"),
        ("def f(a, b, c):\n    return oops", ["net.py", *STATED], "line 2, in f\n    return oops"),
    ],
)
def test_what_cannot_be_checked_exits_with_2_and_says_why(code, arguments, words, capsys):
    Path("net.py").write_text(code)
    assert main(arguments) == 2
    assert words in "".join(capsys.readouterr())


@pytest.mark.parametrize(("factor", "status"), [(2, 0), (2.001, 1)])
def test_the_general_check_rejects_2_001_for_2(factor, status):
    Path("any.py").write_text(
        "PARAMETERS = [0.3, -1.2]\n"
        "def loss(x): return x @ x\n"
        f"def gradients(x): return {factor} * x\n"
    )
    assert main(["any.py", "--general"]) == status
