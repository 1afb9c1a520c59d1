"""Compiles the training loop, with all that it calls, to machine code.

Nothing here is needed to understand backpropagation: it is the same source, made fast.
The compiler is imported only when the loop is first wanted.
"""

import threading
from collections.abc import Callable
from functools import partial

from backprop_playground.core.limits import CEILING
from backprop_playground.core.training.loop import Workspace

Loop = Callable[..., bool]  # `train` without its first argument

_compiling = threading.Lock()
_loops: dict[str, Loop] = {}  # by precision


def bind(work: Workspace) -> Loop:
    from backprop_playground.core.compiled.bridge import Lowered

    lowered, precision = Lowered(work), work.inputs.dtype.name
    if precision not in _loops:
        with _compiling:
            from backprop_playground.core.compiled.build import build

            _loops[precision] = _loops.get(precision) or build(lowered.kind)
    return partial(lowered.call, _loops[precision])


def warm_up() -> None:
    """Load the loop in both precisions from the cache, or compile it. Blocks meanwhile."""
    from backprop_playground.core.runs.run import Run

    for precision in sorted(CEILING, reverse=True):  # float64, the default, first
        Run({"precision": precision}).advance(steps=1)


def is_ready() -> bool:
    return len(_loops) == len(CEILING)
