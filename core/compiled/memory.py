"""Arrays as compiled code sees them: read and written a register at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from llvmlite import ir

from backprop_playground.core.compiled.bridge import FEATURES
from backprop_playground.core.compiled.values import (
    FLOAT32,
    INT32,
    INT64,
    Value,
    call,
    converted,
    emit,
    loop,
    mangled,
    on_stack,
    smaller,
    when,
    where,
)

# AVX-512 has 32 registers of 64 bytes, and loads part of one as fast as a whole one.
WIDE = "+avx512f" in FEATURES
REGISTER_BYTES = 64 if WIDE else 32
# AVX2 has 16 of 32 bytes. NEON's 32 of 16 bytes are used in pairs, which comes to the same.
REGISTERS = 32 if WIDE else 16

LAYOUT = "rows", "columns", "row_step", "column_step"


@dataclass(frozen=True)
class Matrix:
    """A vector is one row. The steps lead from one row or column to the next, in numbers."""

    data: Any
    element: Any
    rows: Value
    columns: Value
    row_step: Value
    column_step: Value
    transposed: bool = False  # known to lie column after column
    is_vector: bool = False
    lanes: int = 0  # of a register, if not all

    @classmethod
    def of(
        cls,
        data: Any,
        element: Any,
        rows: Value,
        columns: Value,
        transposed: bool = False,
        is_vector: bool = False,
    ) -> "Matrix":
        """One with no gaps."""
        steps = (rows.like(1), rows) if transposed else (columns, rows.like(1))
        return cls(data, element, rows, columns, *steps, transposed, is_vector)

    @property
    def location(self) -> Value:
        return Value(emit().ptrtoint(self.data, INT64))

    @property
    def size(self) -> Value:
        return self.rows * self.columns

    @property
    def width(self) -> int:
        """Numbers to a register."""
        return self.lanes or REGISTER_BYTES // (4 if self.element == FLOAT32 else 8)

    @property
    def register(self) -> Any:
        return ir.VectorType(self.element, self.width)

    @property
    def registers_in_a_row(self) -> Value:
        return self.columns.parts(self.width)

    @property
    def is_turned(self) -> Value:
        """Whether it lies column after column, as the code runs."""
        return self.column_step > 1

    def room(self, rows: int, columns: int) -> "Matrix":
        """For such numbers, on the stack."""
        data = emit().bitcast(on_stack(self.register, rows * columns // self.width), self.data.type)
        return Matrix.of(data, self.element, self.rows.like(rows), self.rows.like(columns))

    def filled(self, number: Any) -> Value:
        return Value(converted(number, self.register))

    def offset(self, row: Any, column: Any) -> Any:
        return self.row_step * row + self.column_step * column

    def row(self, row: Any) -> "Matrix":
        start = self.address(self.offset(row, 0))
        return replace(self, data=start, rows=self.rows.like(1))

    def flipped(self) -> "Matrix":
        sizes = self.columns, self.rows, self.column_step, self.row_step
        return Matrix(self.data, self.element, *sizes, not self.transposed)

    def part(self, top: Any, height: Any, column: Any, width: Any) -> "Matrix":
        """It stops at the edges."""
        rows, columns = smaller(self.rows - top, height), smaller(self.columns - column, width)
        return replace(
            self, data=self.address(self.offset(top, column)), rows=rows, columns=columns
        )

    def unless(self, condition: Value, other: "Matrix") -> "Matrix":
        """Which of the two, as the code runs."""
        data = emit().select(condition.ir, other.data, self.data)
        sizes = {it: where(condition, getattr(other, it), getattr(self, it)) for it in LAYOUT}
        return replace(self, data=data, transposed=False, **sizes)  # type: ignore[arg-type]

    def unit_step(self) -> "Matrix":
        """For one whose columns are known to be neighbours."""
        return replace(self, column_step=self.rows.like(1))

    def address(self, offset: Any) -> Any:
        return emit().gep(self.data, [converted(offset, INT64)])

    def __getitem__(self, offset: Any) -> Value:
        return Value(emit().load(self.address(offset)))

    def __setitem__(self, offset: Any, value: Any) -> None:
        emit().store(converted(value, self.element), self.address(offset))

    def load(self, offset: Any, count: Value | None = None, padding: float = 0) -> Value:
        """A register's worth, or only `count` numbers and then padding."""
        address = emit().bitcast(self.address(offset), self.register.as_pointer())
        if count is None:
            return Value(emit().load(address, align=4))
        name = f"llvm.masked.load.{mangled(self.register)}.p0"
        mask, rest = self.first_lanes(count), self.filled(padding).ir
        return Value(call(name, self.register, address, INT32(4), mask, rest))

    def store(self, offset: Any, value: Any, count: Value | None = None) -> None:
        address = emit().bitcast(self.address(offset), self.register.as_pointer())
        register = converted(value, self.register)
        if count is None:
            emit().store(register, address, align=4)
        else:
            name = f"llvm.masked.store.{mangled(self.register)}.p0"
            call(name, ir.VoidType(), register, address, INT32(4), self.first_lanes(count))

    def first_lanes(self, count: Value) -> Any:
        """A mask, for a count of zero or more."""
        bits = (count.like(1) << smaller(count, self.width)) - 1
        narrow = emit().trunc(bits.ir, ir.IntType(self.width))
        return emit().bitcast(narrow, ir.VectorType(ir.IntType(1), self.width))


def registers(size: Value, width: int, split: bool = not WIDE) -> Iterator[tuple[Value, Any]]:
    """Walk `size` numbers: each register's offset, and its count if it may be partial.

    With `split`, the body is written twice, and whole registers go without a mask.
    """
    if not split:
        for offset in loop(0, size, width):
            yield offset, size - offset
        return
    whole = size // width * width
    for offset in loop(0, whole, width):
        yield offset, None
    with when(whole < size):
        yield whole, size - whole


def neighbours(first: Value, count: int, existing: Value | None = None) -> list[Value]:
    """Rows of a tile. Past the edge it repeats the last one, which is cheaper than a branch."""
    return [first + (n if existing is None else smaller(existing - 1, n)) for n in range(count)]
