"""All that touches Numba. It reaches into Numba's internals, so an upgrade may break this file."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite.binding import newpassmanagers
from numba import cfunc, njit, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    overload,
    register_model,
    unbox,
)
from numba.np.numpy_support import from_dtype

from backprop_playground.core.compiled.values import FLOAT64, INT64, Value, builder_in_use, word

# The loop allocates nothing, so it needs no reference counting.
OPTIONS = {"_nrt": False, "error_model": "numpy"}

# From 0.45, llvmlite's pass managers inherit an empty `_dispose` first, and so are never freed.
# That is 90 MB after a first compile.
if base := getattr(newpassmanagers, "NewPassManager", None):
    for manager in base.__subclasses__():
        manager._dispose = base._dispose

_, _, FEATURES = cpu_target.target_context.codegen().magic_tuple()
INTEGER, FLOATS, INTEGERS = types.int64, types.float64[::1], types.int64[::1]


def type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return types.Array(from_dtype(value.dtype), value.ndim, "C")
    return types.float64 if isinstance(value, float) else types.int64


class Fields(types.Type):  # type: ignore[misc]
    """The address of some words, one for each field."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.label, self.fields = name, fields
        super().__init__(f"{name}({', '.join(f'{it}: {kind}' for it, kind in fields.items())})")


@register_model(Fields)
class FieldsModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Fields) -> None:
        super().__init__(manager, kind, INT64)


@unbox(Fields)  # type: ignore[untyped-decorator]
def unbox_address(kind: Fields, address: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_longlong(address))


@infer_getattr
class FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = Fields

    def generic_resolve(self, kind: Fields, name: str) -> Any:
        return kind.fields.get(name)


@lower_getattr_generic(Fields)  # type: ignore[untyped-decorator]
def get_field(context: Any, builder: Any, fields: Fields, address: Any, name: str) -> Any:
    builder_in_use.set(builder)
    loaded, kind = word(address, list(fields.fields).index(name)), fields.fields[name]
    if kind == types.float64:
        return builder.bitcast(loaded, FLOAT64)
    if not isinstance(kind, types.Array):
        return loaded
    array = context.make_array(kind)(context, builder)
    shape = [word(loaded, 1 + axis) for axis in range(kind.ndim)]
    strides = [INT64(kind.dtype.bitwidth // 8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(length, strides[0]))
    data = builder.inttoptr(word(loaded, 0), array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def register_kernel(
    kernel: Callable[..., Any],
    body: Callable[..., Any],
    matrix: Callable[..., Any],
    layouts: str = "C",
) -> None:
    """Calls of `kernel` become what `body` writes. It is given each array as a `matrix`."""
    returns = types.float64 if kernel.__annotations__["return"] is float else types.none

    def check(kind: Any) -> None:
        if isinstance(kind, types.Array) and not (kind.ndim <= 2 and kind.layout in layouts):
            raise TypingError(f"a kernel takes contiguous vectors and matrices, not {kind}")
        for item in kind if isinstance(kind, types.BaseTuple) else ():
            check(item)

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = kernel

        def generic(self, arguments: Any, keywords: Any) -> Any:
            kinds = [types.unliteral(it) for it in (*arguments, *keywords.values())]
            check(types.Tuple(kinds))
            names = [*(f"operand_{i}" for i in range(len(arguments))), *keywords]
            either_way = inspect.Parameter.POSITIONAL_OR_KEYWORD
            names_known = inspect.Signature([inspect.Parameter(it, either_way) for it in names])
            return returns(*kinds).replace(pysig=names_known)

    def stand_in(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            rows, columns = [INT64(1), *cgutils.unpack_tuple(builder, array.shape)][-2:]
            element, flags = context.get_data_type(kind.dtype), (kind.layout == "F", kind.ndim == 1)
            return matrix(array.data, element, Value(rows), Value(columns), *flags)
        if isinstance(kind, types.BaseTuple):
            pairs = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
            items = [stand_in(context, builder, *pair) for pair in pairs]
            return kind.instance_class(*items) if hasattr(kind, "instance_class") else tuple(items)
        return Value(value)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder_in_use.set(builder)
        pairs = zip(signature.args, arguments, strict=True)
        result = body(*(stand_in(context, builder, *pair) for pair in pairs))
        return context.get_dummy_value() if result is None else result.ir

    infer_global(kernel, types.Function(Typing))
    lower_builtin(kernel, types.VarArg(types.Any))(lower)


@cache
def register_function(function: Callable[..., Any]) -> None:
    """Compiled code may call it, and compiles it as it stands."""
    options = OPTIONS | {"no_cfunc_wrapper": True}
    overload(function, jit_options=options, strict=False)(lambda *arguments: function)


def for_python(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """Compiled and cached, to be called from Python. It lets other threads run."""
    compiled: Callable[..., Any]
    compiled = njit(cache=True, nogil=True, **OPTIONS)(function).compile(arguments)
    return compiled


class Procedure:
    """Compiled and cached, to be called at its `address` for as long as it is kept.

    That skips Numba's C wrapper, which would take a tenth of a small network's step. So a call
    passes two places first, for a result and for an error, and gets a status back.
    """

    def __init__(self, function: Callable[..., None], argument: Any) -> None:
        self.wrapped = cfunc(types.void(argument), cache=True, **OPTIONS)(function)
        name = self.wrapped.native_name.removeprefix("cfunc.")
        self.address: int = self.wrapped._library.get_pointer_to_function(name)
        if not self.address:
            raise LookupError(f"Numba has no function called {name}")
