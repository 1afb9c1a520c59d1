"""How a workspace crosses into compiled code.

It is written out once as tables of 64-bit words, a word to a field. Compiled functions then pass
a node as one pointer, where Numba's own tuples would be copied field by field. A pass becomes a
table of functions, each beside its node, so any network runs through the same compiled loop.
"""

import ctypes
from typing import Any

import numpy as np

from backprop_playground.core.compiled import bridge, build
from backprop_playground.core.compiled.cores import HELPERS, Pace
from backprop_playground.core.compiled.products.ways import WORTH_SHARING
from backprop_playground.core.layers.node import Node
from backprop_playground.core.network.passes import Call
from backprop_playground.core.training.loop import Workspace

CALLBACK = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 3)  # called as a bridge.Procedure is


class BoundLoop:
    """Holds on to all that the words point at."""

    def __init__(self, work: Workspace) -> None:
        self.precision = work.inputs.dtype.name
        self.held: list[Any] = [work]
        self.lowered: dict[int, tuple[int, Any]] = {}  # by id
        self.errors: list[BaseException] = []
        self.address, kind = self.lower(work)
        self.loop = build.loop(kind, self.precision)
        self.pace = Pace() if work.products >= 2 * WORTH_SHARING else None
        if self.pace:
            build.start_helpers()

    def __call__(self, *arguments: Any) -> bool:
        with HELPERS.offered(self.pace, steps=len(arguments[-1])):
            result = self.loop(self.address, *arguments)
        if self.errors:
            error = self.errors[0]
            self.errors.clear()
            raise error
        return result

    def lower(self, value: Any) -> tuple[int, Any]:
        """The word that stands for a value, and its type."""
        if isinstance(value, float):
            return int(np.float64(value).view(np.int64)), bridge.type_of(value)
        if isinstance(value, int):
            return value, bridge.type_of(value)
        if isinstance(value, list):
            self.held.append(np.array([self.entry(call) for call in value], np.int64))
            return self.lower(self.held[-1])
        if isinstance(value, np.ndarray):
            if not value.flags.c_contiguous:
                raise TypeError("the compiled loop needs C-contiguous arrays")
            return self.table([value.ctypes.data, *value.shape]), bridge.type_of(value)
        if id(value) not in self.lowered:
            fields = numbers_of(value) if isinstance(value, Node) else value._asdict()
            words, kinds = zip(*map(self.lower, fields.values()), strict=True)
            kind = bridge.Fields(type(value).__name__, dict(zip(fields, kinds, strict=True)))
            self.lowered[id(value)] = self.table(words), kind
        return self.lowered[id(value)]

    def table(self, words: Any) -> int:
        self.held.append((ctypes.c_int64 * len(words))(*words))
        return ctypes.addressof(self.held[-1])

    def entry(self, call: Call) -> tuple[int, int]:
        """A planted mistake, or a kind of layer in plain NumPy, is called back in Python."""
        if call.is_exact and call.node.compiles:
            address, kind = self.lower(call.node)
            return build.step(call.function, kind, self.precision).address, address
        errors = self.errors

        @np.errstate(all="ignore")
        def run(*_: int) -> None:
            try:
                call()
            except BaseException as error:  # it cannot unwind through machine code
                errors.append(error)

        self.held.append(CALLBACK(run))
        return ctypes.cast(self.held[-1], ctypes.c_void_p).value or 0, 0


def numbers_of(node: Node) -> dict[str, Any]:
    return {name: it for name, it in vars(node).items() if isinstance(it, np.ndarray | int | float)}
