"""Gives each kernel its vectorised body, and compiles the loop, the steps and the products."""

import ctypes
import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

from llvmlite import binding

from backprop_playground.core.compiled import bridge, descent, kernels, rows, team
from backprop_playground.core.compiled.cores import HELPERS, MOST_HELPERS, usable_cores
from backprop_playground.core.compiled.linked import LINKED
from backprop_playground.core.compiled.memory import Matrix
from backprop_playground.core.compiled.products import ways
from backprop_playground.core.formulas import chance
from backprop_playground.core.formulas import kernels as plain
from backprop_playground.core.training import optimizers
from backprop_playground.core.training.loop import train

CORE = Path(__file__).parents[1]
FOLDERS = "formulas", "layers", "network", "training", "compiled"
SOURCES = sorted(path for name in FOLDERS for path in (CORE / name).rglob("*.py"))
SOURCE_HASH = hashlib.sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()

BODIES: dict[Callable[..., Any], Callable[..., Any]] = {
    plain.affine: ways.affine,
    plain.matmul: ways.matmul,
    plain.each_product: ways.each(False, False),
    plain.each_transposed_product: ways.each(True, False),
    plain.each_product_by_transposed: ways.each(False, True),
    plain.transpose_each: rows.transpose_each,
    plain.sums: kernels.sums,
    plain.put_rows: rows.put_rows,
    plain.column_sums: kernels.column_sums,
    plain.row_sums: kernels.row_sums,
    plain.row_maxima: kernels.row_maxima,
    plain.total: kernels.total,
    plain.length: kernels.length,
    plain.take_rows: rows.take_rows,
    plain.add_rows: rows.add_rows,
    plain.run: team.run,
    chance.draw_mask: kernels.draw_mask,
    **{it: partial(kernels.elementwise, formula) for it, formula in plain.ELEMENTWISE.items()},
    **{it: partial(kernels.broadcasting, formula) for it, formula in plain.BROADCASTING.items()},
    **{it: partial(kernels.one_of, formulas) for it, formulas in plain.CHOICES.items()},
    optimizers.optimize: descent.optimize,
}

for kernel, body in BODIES.items():
    bridge.register_kernel(kernel, body, Matrix.of, "CF" if kernel is plain.matmul else "C")
for function in plain.JITABLE:
    bridge.register_function(function)
binding.add_symbol(team.BOARD, ctypes.addressof(HELPERS.board))


@cache
def loop(workspace: Any, precision: str) -> Callable[..., bool]:
    # Numba's cache watches one file only, but it does key on what a function closes over.
    source = SOURCE_HASH

    def compiled(work, order, cursor, step, updates, rates, costs):  # type: ignore[no-untyped-def]
        _ = source
        return train(work, order, cursor, step, updates, rates, costs)

    link(precision)
    compiled.__qualname__ = f"train.{precision}"
    integer, floats = bridge.INTEGER, bridge.FLOATS
    arguments = workspace, bridge.INTEGERS, integer, integer, integer, floats, floats
    return bridge.for_python(compiled, *arguments)


@cache
def step(function: Callable[[Any], None], node: Any, precision: str) -> Any:
    """A compiled step, for this type of node."""
    link(precision)
    bridge.register_function(function)
    return compiled_call(function, node, f"{node.label}.{function.__name__}.{precision}")


@cache
def link(precision: str) -> list[Any]:
    compiled = []
    for it in LINKED:
        compiled.append(compiled_body(partial(it.unpack, precision), it.symbol(precision)))
        binding.add_symbol(it.symbol(precision), compiled[-1].address)
    return compiled


@cache
def start_helpers() -> Any:
    help_out = compiled_body(team.help_out, "help_out")
    HELPERS.start(help_out.wrapped.ctypes, min(MOST_HELPERS, usable_cores() - 1))
    return help_out


def compiled_body(body: Callable[..., None], name: str) -> Any:
    def kernel(address: int) -> None:
        """Stands for the body."""

    bridge.register_kernel(kernel, body, Matrix.of)
    return compiled_call(kernel, bridge.INTEGER, name)


def compiled_call(function: Callable[[Any], None], argument: Any, name: str) -> Any:
    source = SOURCE_HASH

    def compiled(operand):  # type: ignore[no-untyped-def]
        _ = source
        callee(operand)  # type: ignore[name-defined]  # noqa: F821

    # As a global the function stays out of the cache's key, and the name gives it its own file.
    call = FunctionType(
        compiled.__code__,
        {"callee": function, "__name__": __name__},
        None,
        None,
        compiled.__closure__,
    )
    call.__qualname__ = name
    return bridge.Procedure(call, argument)
