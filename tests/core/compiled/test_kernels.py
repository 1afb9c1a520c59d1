"""The compiled kernels: right at every vector width, and the same on any number of threads."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from llvmlite.binding import ffi, newpassmanagers

from backprop_playground.core import Run
from backprop_playground.core.compiled import bridge, build, cores
from backprop_playground.core.formulas.kernels import multiply

PROCESSORS = {"this": {}}
if platform.machine().lower() in ("x86_64", "amd64"):
    PROCESSORS["generic"] = {"NUMBA_CPU_NAME": "generic"}  # 16 bytes and no masks, like NEON
if "+avx512f" in bridge.FEATURES:
    PROCESSORS["avx2"] = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}

LARGE = {
    "data": {"name": "digits"},
    "hidden": [{"units": 300, "activation": "relu"}, {"units": 200}],
    "training": {"batch_size": 130, "optimizer": "adam"},
}


@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_kernel_agrees_with_numpy(processor):
    program = Path(__file__).with_name("against_numpy.py")
    settings = os.environ | PROCESSORS[processor]
    result = subprocess.run([sys.executable, program], env=settings, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert processor == "this" or result.stdout.split() == ["32"]


@pytest.mark.parametrize(
    "array",
    [np.ones((2, 3, 4)), np.ones((4, 6))[:, ::2], np.ones((4, 6)).T],
    ids=["3-D", "gaps", "T"],
)
def test_a_kernel_refuses_an_array_that_it_would_get_wrong(array):
    assert build.BODIES
    doubled = numba.njit(lambda it: multiply(it, 2.0, out=it))
    with pytest.raises(numba.TypingError, match="contiguous vectors and matrices"):
        doubled(array)


@pytest.mark.parametrize("kind", ["Module", "Function"])
def test_the_compiler_frees_its_pass_managers(kind):
    manager = getattr(newpassmanagers, f"{kind}PassManager")
    assert manager._dispose is not ffi.ObjectRef._dispose


def test_any_number_of_threads_gives_the_same_bits(monkeypatch):
    help_out = build.start_helpers()
    monkeypatch.setattr(cores, "TRIES_ALONE", 0)
    alone = Run(LARGE)
    alone.advance(steps=30)
    assert cores.HELPERS.board[5] == 0  # the tests ask for one thread, so no part has been shared

    monkeypatch.setattr(cores.HELPERS, "_count", 0)
    cores.HELPERS.start(help_out.wrapped.ctypes, 3)
    helped = Run(LARGE)
    helped.advance(steps=30)
    assert cores.HELPERS.board[2] != 0  # parts were offered
    assert helped.now.theta.tobytes() == alone.now.theta.tobytes()


def test_helpers_stay_away_from_a_busy_machine_a_class_and_work_that_they_slow(monkeypatch):
    clock = SimpleNamespace(now=0.0, used=0.0)
    times = SimpleNamespace(perf_counter=lambda: clock.now, thread_time=lambda: clock.used)
    monkeypatch.setattr(cores, "time", times)
    monkeypatch.setattr(cores, "FIRST_REST", 0.5)
    helpers, pace = cores.Helpers(), cores.Pace()
    helpers._count = 1

    def is_helped(share=1, helped_seconds=0.25, pace=pace):
        with helpers.offered(pace, steps=10):
            seconds = helped_seconds if helpers.board[0] else 0.3
            clock.now += seconds
            clock.used += seconds * share
            return bool(helpers.board[0])

    assert [is_helped() for _ in range(4)] == [False, False, False, True]
    assert not is_helped(pace=None)
    assert [is_helped(share) for share in (0.5, 1, 1, 1)] == [True, False, False, True]
    assert [is_helped(1, seconds) for seconds in (0.4, 0, 0, 0.25)] == [True, False, False, True]
    with helpers.offered(pace, steps=10):
        assert not is_helped()
