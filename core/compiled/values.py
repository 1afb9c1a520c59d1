"""Stand-ins for arrays: a NumPy formula called on them writes itself out as vector instructions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from llvmlite import ir

INT32, INT64 = ir.IntType(32), ir.IntType(64)
FLOAT32, FLOAT64 = ir.FloatType(), ir.DoubleType()

builder_in_use: ContextVar[Any] = ContextVar("builder")

# What NumPy's functions mean for values, by name; elementary.py adds to it.
FUNCTIONS: dict[str, Callable[..., "Value"]] = {}


def emit() -> Any:
    return builder_in_use.get()


def element_type(kind: Any) -> Any:
    return kind.element if isinstance(kind, ir.VectorType) else kind


def is_float(kind: Any) -> bool:
    return element_type(kind) in (FLOAT32, FLOAT64)


def with_element(kind: Any, element: Any) -> Any:
    return ir.VectorType(element, kind.count) if isinstance(kind, ir.VectorType) else element


def mangled(kind: Any) -> str:
    lanes = f"v{kind.count}" if isinstance(kind, ir.VectorType) else ""
    return f"{lanes}{element_type(kind).intrinsic_name}"


def declared(name: str, signature: Any) -> Any:
    module = emit().module
    return module.globals.get(name) or ir.Function(module, signature, name)


def call(name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return emit().call(declared(name, signature), arguments)


def on_stack(kind: Any, count: int | None = None) -> Any:
    """Room that is made once, however often the code being written runs."""
    with emit().goto_entry_block():
        return emit().alloca(kind, count)


def word(address: Any, position: int) -> Any:
    """One of the 64-bit words at an address. They never change while compiled code runs."""
    loaded = emit().load(
        emit().gep(emit().inttoptr(address, INT64.as_pointer()), [INT64(position)])
    )
    loaded.set_metadata("invariant.load", emit().module.add_metadata([]))
    return loaded


def converted(operand: Any, kind: Any) -> Any:
    """A Python number or a value as LLVM's `kind`; a scalar is repeated in every lane."""
    element = element_type(kind)
    if not isinstance(operand, Value):
        number = ir.Constant(element, float(operand) if is_float(kind) else int(operand))
        return number if element == kind else ir.Constant(kind, [number] * kind.count)
    value = operand.ir
    have, want = element_type(value.type), with_element(value.type, element)
    if is_float(have) and not is_float(element):
        value = emit().fptosi(value, want)
    elif have != element and is_float(have):
        value = (emit().fptrunc if element == FLOAT32 else emit().fpext)(value, want)
    elif have != element:
        value = (emit().sitofp if is_float(element) else emit().sext)(value, want)
    if value.type == kind:
        return value
    first = emit().insert_element(ir.Constant(kind, ir.Undefined), value, INT32(0))
    return Value(first).lanes([0] * kind.count).ir


def alike(*operands: Any) -> list[Any]:
    """The operands in one type. As in NumPy, scalars take on the precision of the array."""
    kinds = [operand.ir.type for operand in operands if isinstance(operand, Value)]
    kind = max(kinds, key=lambda it: (isinstance(it, ir.VectorType), is_float(it)))
    return [converted(operand, kind) for operand in operands]


def arithmetic(on_floats: str, on_integers: str, swapped: bool = False) -> Callable[..., "Value"]:
    def method(self: "Value", other: Any) -> "Value":
        left, right = alike(other, self) if swapped else alike(self, other)
        if is_float(left.type):
            # Fused multiply-add is the only liberty taken, so NaN and infinity stay visible.
            return Value(getattr(emit(), on_floats)(left, right, flags=["contract"]))
        return Value(getattr(emit(), on_integers)(left, right))

    return method


def comparison(symbol: str) -> Callable[..., "Value"]:
    def method(self: "Value", other: Any) -> "Value":
        left, right = alike(self, other)
        compare = emit().fcmp_ordered if is_float(left.type) else emit().icmp_signed
        return Value(compare(symbol, left, right))

    return method


class Value:
    """One number, or a register full of them, in the code being written."""

    def __init__(self, value: Any) -> None:
        self.ir = value

    __add__ = __radd__ = arithmetic("fadd", "add")
    __mul__ = __rmul__ = arithmetic("fmul", "mul")
    __sub__, __rsub__ = arithmetic("fsub", "sub"), arithmetic("fsub", "sub", swapped=True)
    __truediv__, __rtruediv__ = arithmetic("fdiv", ""), arithmetic("fdiv", "", swapped=True)
    __floordiv__ = arithmetic("", "udiv")
    __and__, __or__, __xor__ = arithmetic("", "and_"), arithmetic("", "or_"), arithmetic("", "xor")
    __lshift__, __rshift__ = arithmetic("", "shl"), arithmetic("", "lshr")
    __lt__, __le__, __gt__, __ge__ = map(comparison, ("<", "<=", ">", ">="))

    def equals(self, other: Any) -> "Value":
        return comparison("==")(self, other)

    def parts(self, size: Any) -> "Value":
        """How many of this size it takes to hold that many."""
        count: Value = (self + size - 1) // size
        return count

    def __neg__(self) -> "Value":
        return Value(emit().fneg(self.ir))

    def __invert__(self) -> "Value":
        return Value(emit().not_(self.ir))

    def __bool__(self) -> bool:
        raise TypeError("a compiled formula cannot branch on a value; use np.where")

    def __array_ufunc__(self, function: Any, method: str, *operands: Any) -> "Value":
        return self.__array_function__(function, (), operands, {})

    def __array_function__(self, function: Any, _: Any, operands: Any, options: Any) -> "Value":
        if function.__name__ not in FUNCTIONS:
            raise TypeError(f"np.{function.__name__} is not in core/compiled/elementary.py")
        return FUNCTIONS[function.__name__](*operands, **options)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("float32" if element_type(self.ir.type) == FLOAT32 else "float64")

    def like(self, operand: Any) -> "Value":
        return Value(converted(operand, self.ir.type))

    def reinterpreted(self, element: Any) -> "Value":
        return Value(emit().bitcast(self.ir, with_element(self.ir.type, element)))

    def intrinsic(self, name: str, *others: Any) -> "Value":
        operands = alike(self, *others)
        kind = operands[0].type
        return Value(call(f"llvm.{name}.{mangled(kind)}", kind, *operands))

    def lanes(self, positions: Any, other: "Value | None" = None) -> "Value":
        """The lanes at these positions, counting on from this register into `other`."""
        chosen = ir.Constant(ir.VectorType(INT32, len(positions)), list(positions))
        return Value(emit().shuffle_vector(self.ir, (self if other is None else other).ir, chosen))

    def reduced(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        value = self
        while (count := value.ir.type.count) > 1:
            value = combine(value.lanes(range(count // 2)), value.lanes(range(count // 2, count)))
        return Value(emit().extract_element(value.ir, INT32(0)))


class Variable:
    """A value that changes from one turn of a loop to the next."""

    def __init__(self, start: Value) -> None:
        self.slot = on_stack(start.ir.type)
        self.value = start

    @property
    def value(self) -> Value:
        return Value(emit().load(self.slot))

    @value.setter
    def value(self, value: Value) -> None:
        emit().store(value.ir, self.slot)


def where(condition: Value, if_true: Any, if_false: Any) -> Value:
    return Value(emit().select(condition.ir, *alike(if_true, if_false)))


def smaller(left: Value, right: Any) -> Value:
    return where(left > right, right, left)


def loop(start: Any, stop: Any, step: Any = 1) -> Iterator[Value]:
    """`for i in loop(…)` runs its body once, and that writes the loop."""
    counter = Variable(Value(converted(start, INT64)))
    with repeat_while(lambda: counter.value < stop):
        index = counter.value
        yield index
        counter.value = index + step


@contextmanager
def repeat_while(condition: Callable[[], Value]) -> Iterator[None]:
    builder = emit()
    test, body, end = (builder.append_basic_block(name) for name in ("test", "body", "end"))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(condition().ir, body, end)
    builder.position_at_end(body)
    yield
    builder.branch(test).set_metadata("llvm.loop", leave_alone(builder.module))
    builder.position_at_end(end)


def leave_alone(module: Any) -> Any:
    """These loops are vectorised already; LLVM's unrolling would only lengthen the compile."""
    hints = [
        module.add_metadata(["llvm.loop.unroll.disable"]),
        module.add_metadata(["llvm.loop.isvectorized", INT32(1)]),
    ]
    node = ir.values.MDValue(module, [], name=str(len(module.metadata)))
    node.operands = (node, *hints)  # LLVM wants a loop's node to name itself
    return node


@contextmanager
def when(condition: Value) -> Iterator[None]:
    with emit().if_then(condition.ir):
        yield


def either(condition: Value, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
    with emit().if_else(condition.ir) as (if_true, if_false):
        with if_true:
            then()
        with if_false:
            otherwise()


def first_of(ways: list[tuple[Value, Any]], otherwise: Callable[[], None]) -> None:
    """if, elif, … else"""
    if not ways:
        return otherwise()
    either(*ways[0], lambda: first_of(ways[1:], otherwise))
