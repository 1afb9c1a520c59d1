"""How a workspace crosses into compiled code.

It is written out once as tables of 64-bit words, a word to a field. Compiled functions then pass
a network or a record as one pointer, where Numba's own tuples would be copied field by field.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np.numpy_support import from_dtype

from backprop_playground.core.compiled.values import FLOAT64, INT64
from backprop_playground.core.network.backward import EXACT, Rule, Step
from backprop_playground.core.training.loop import Workspace

CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)  # (record's address, layer)


class Table(types.Type):  # type: ignore[misc]
    """The address of some words."""


class Fields(Table):
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(f"{name}({', '.join(f'{it}: {kind}' for it, kind in fields.items())})")


class PerLayer(Table):
    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        super().__init__(f"PerLayer({matrix})")


class Callbacks(Table):
    """A rule: for each step, zero if it is exact, or else a function that calls Python."""


class TableModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Table) -> None:
        super().__init__(manager, kind, INT64)


for table in (Fields, PerLayer, Callbacks):
    register_model(table)(TableModel)


class Lowered:
    """A workspace as words. Holds on to all that they point at."""

    def __init__(self, work: Workspace) -> None:
        self.work = work
        self.held: list[Any] = []
        self.objects: dict[int, Any] = {}  # by address
        self.errors: list[BaseException] = []
        self.address, self.kind = self.lower(work)

    def call(self, loop: Callable[..., bool], *arguments: Any) -> bool:
        result = loop(self.address, *arguments)
        if self.errors:
            error = self.errors[0]
            self.errors.clear()
            raise error
        return result

    def lower(self, value: Any) -> tuple[int, Any]:
        """The word that stands for a value, and its type."""
        if isinstance(value, np.ndarray):
            if not value.flags.c_contiguous:
                raise TypeError("the compiled loop needs C-contiguous arrays")
            kind = types.Array(from_dtype(value.dtype), value.ndim, "C")
            return self.table([value.ctypes.data, *value.shape]), kind
        if isinstance(value, float):
            return int(np.float64(value).view(np.int64)), types.float64
        if isinstance(value, int):
            return value, types.int64
        if isinstance(value, Rule):
            pairs = zip(value, EXACT, strict=True)
            words = [0 if step is exact else self.callback(step) for step, exact in pairs]
            return self.table(words), Callbacks("Rule")
        items, kinds = zip(*map(self.lower, value), strict=True)
        address = self.table(items)
        if isinstance(value, list):
            return address, PerLayer(kinds[-1])
        self.objects[address] = value
        return address, Fields(type(value).__name__, dict(zip(value._fields, kinds, strict=True)))

    def table(self, words: Any) -> int:
        self.held.append((ctypes.c_int64 * len(words))(*words))
        return ctypes.addressof(self.held[-1])

    def callback(self, step: Step) -> int:
        network, records, errors = self.work.network, self.objects, self.errors

        def run(record: int, k: int) -> None:
            try:
                step(network, records[record], k)
            except BaseException as error:  # it cannot unwind through machine code
                errors.append(error)

        self.held.append(CALLBACK(run))
        return ctypes.cast(self.held[-1], ctypes.c_void_p).value or 0


def word(builder: Any, address: Any, position: Any) -> Any:
    index = INT64(position) if isinstance(position, int) else position
    loaded = builder.load(builder.gep(builder.inttoptr(address, INT64.as_pointer()), [index]))
    loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


def value_of(context: Any, builder: Any, loaded: Any, kind: Any) -> Any:
    if kind == types.float64:
        return builder.bitcast(loaded, FLOAT64)
    if not isinstance(kind, types.Array):
        return loaded
    array = context.make_array(kind)(context, builder)
    shape = [word(builder, loaded, 1 + axis) for axis in range(kind.ndim)]
    size = INT64(kind.dtype.bitwidth // 8)
    context.populate_array(
        array,
        data=builder.inttoptr(word(builder, loaded, 0), array.data.type),
        shape=shape,
        strides=[*(builder.mul(columns, size) for columns in shape[1:]), size],
        itemsize=size,
        meminfo=None,
    )
    return array._getvalue()


@unbox(Fields)  # type: ignore[untyped-decorator]
def unbox_address(kind: Fields, address: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_longlong(address))


@infer_getattr
class FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = Fields

    def generic_resolve(self, kind: Fields, name: str) -> Any:
        return kind.fields.get(name)


@lower_getattr_generic(Fields)  # type: ignore[untyped-decorator]
def get_field(context: Any, builder: Any, kind: Fields, address: Any, name: str) -> Any:
    loaded = word(builder, address, list(kind.fields).index(name))
    return value_of(context, builder, loaded, kind.fields[name])


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def layer_type(context: Any) -> Any:
    return lambda layers, k: layers.matrix if isinstance(layers, PerLayer) else None


@lower_builtin(operator.getitem, PerLayer, types.Integer)  # type: ignore[untyped-decorator]
def get_layer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return value_of(context, builder, word(builder, *arguments), signature.return_type)
