"""Bodies that take long to compile are compiled once, and everything calls them by name."""

from collections.abc import Callable

from llvmlite import ir

from backprop_playground.core.compiled.memory import LAYOUT, Matrix
from backprop_playground.core.compiled.values import (
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    Value,
    declared,
    emit,
    on_stack,
    word,
)

WORDS = 1 + len(LAYOUT)  # for each operand
PROCEDURE = ir.FunctionType(INT32, [INT64.as_pointer(), INT64.as_pointer(), INT64])

LINKED: list["Linked"] = []  # each may call those before it


class Linked:
    """A body whose operands are matrices. They cross over as words on the stack."""

    def __init__(self, body: Callable[..., None]) -> None:
        self.body = body
        LINKED.append(self)

    def symbol(self, precision: str) -> str:
        return f"backprop_{self.body.__name__}_{precision}"

    def __call__(self, *operands: Matrix) -> None:
        call_at(self.address(operands[0]), operands)

    def address(self, like: Matrix) -> Value:
        function = declared(self.symbol(like.filled(0).dtype.name), PROCEDURE)
        return Value(emit().ptrtoint(function, INT64))

    def unpack(self, precision: str, address: Value) -> None:
        """Writes the body. An operand that is called `rows` or `words` holds whole numbers."""

        number = FLOAT32 if precision == "float32" else FLOAT64

        def operand(n: int, name: str) -> Matrix:
            element = INT64 if name in ("rows", "words") else number
            data, *fields = (word(address.ir, WORDS * n + m) for m in range(WORDS))
            rows, columns, row_step, column_step = map(Value, fields)
            pointer = emit().inttoptr(data, element.as_pointer())
            return Matrix(pointer, element, rows, columns, row_step, column_step)

        names = self.body.__code__.co_varnames[: self.body.__code__.co_argcount]
        self.body(*(operand(*it) for it in enumerate(names)))


def call_at(address: Value, operands: tuple[Matrix, ...]) -> None:
    call_with(address, as_words(operands, words_on_stack(WORDS * len(operands))))


def call_with(address: Value, argument: Value) -> None:
    unread = on_stack(INT64), on_stack(INT64)  # see bridge.Procedure
    emit().call(emit().inttoptr(address.ir, PROCEDURE.as_pointer()), [*unread, argument.ir])


def words_on_stack(count: int) -> Matrix:
    return Matrix.of(on_stack(INT64, count), INT64, Value(INT64(1)), Value(INT64(count)))


def as_words(operands: tuple[Matrix, ...], words: Matrix) -> Value:
    """Returns the address of the words."""
    for n, it in enumerate(operands):
        values = it.location, *(getattr(it, name) for name in LAYOUT)
        for m, value in enumerate(values):
            words[WORDS * n + m] = value
    return words.location
