"""Lets other threads take some of a list of calls. core/compiled/cores.py decides when they may.

Whoever is free claims the next call, so the work gets done however few of them turn up.
"""

import platform
from collections.abc import Callable
from dataclasses import replace

from llvmlite import ir

from backprop_playground.core.compiled.linked import WORDS, as_words, call_with, words_on_stack
from backprop_playground.core.compiled.memory import Matrix
from backprop_playground.core.compiled.values import (
    INT64,
    Value,
    Variable,
    call,
    either,
    emit,
    loop,
    repeat_while,
    when,
)

BOARD = "backprop_team"  # the symbol of the words that the threads share
WANTED, TAKEN, CALLS, UNCLAIMED, HIGHEST, DONE = range(6)
MOST_PARTS, MOST_OPERANDS = 8, 5


def field(position: int) -> ir.Value:
    module = emit().module
    board = module.globals.get(BOARD) or ir.GlobalVariable(module, INT64, BOARD)
    return emit().gep(board, [INT64(position)])


def read(position: int) -> Value:
    return Value(emit().load_atomic(field(position), "acquire", 8))


def change(position: int, how: str, by: Value | int) -> Value:
    """Returns what was there before."""
    operand = by.ir if isinstance(by, Value) else INT64(by)
    return Value(emit().atomic_rmw(how, field(position), operand, "acq_rel"))


def pause() -> None:
    if platform.machine().lower() in ("x86_64", "amd64"):
        call("llvm.x86.sse2.pause", ir.VoidType())


def is_at_hand() -> Value:
    return read(WANTED) > 0


def size() -> Value:
    """How many threads are at work."""
    return read(WANTED) + 1


def make_call(table: Value, i: Value) -> None:
    """Each row of the table holds the addresses of a function and of its argument."""
    row = emit().inttoptr((table + 16 * i).ir, INT64.as_pointer())
    call_with(*(Value(emit().load(emit().gep(row, [INT64(it)]))) for it in range(2)))


def run(calls: Matrix) -> None:
    for i in loop(0, calls.rows):
        make_call(calls.location, i)


def part_of(whole: Value, grain: Value | int) -> Value:
    """The size of one part: a multiple of `grain`."""
    return whole.parts(MOST_PARTS * grain) * grain


def share(function: Value, count: Value, part: Callable[[Value], tuple[Matrix, ...]]) -> None:
    """Calls a linked function on the operands of each part."""
    room = MOST_OPERANDS * WORDS
    calls, words = words_on_stack(2 * MOST_PARTS), words_on_stack(room * MOST_PARTS)
    for i in loop(0, count):
        calls[2 * i] = function
        calls[2 * i + 1] = as_words(part(i), words.part(0, 1, room * i, room))
    run_together(replace(calls, rows=count))


def run_together(calls: Matrix) -> None:
    """We work from the first call on and helpers from the last, so each keeps its own data."""

    def with_helpers() -> None:
        for position, value in ((CALLS, calls.location), (HIGHEST, calls.rows), (DONE, 0)):
            change(position, "xchg", value)
        change(UNCLAIMED, "xchg", calls.rows)
        own = Variable(calls.rows.like(0))
        with repeat_while(lambda: change(UNCLAIMED, "sub", 1) > 0):
            make_call(calls.location, own.value)
            own.value += 1
        with repeat_while(lambda: own.value + read(DONE) < calls.rows):
            pause()
        change(TAKEN, "xchg", 0)

    def if_free() -> None:
        either(change(TAKEN, "xchg", 1) < 1, with_helpers, lambda: run(calls))

    either(calls.rows > 1, if_free, lambda: run(calls))


def help_out(_: Value) -> None:
    with repeat_while(is_at_hand):
        pause()
        with when(read(UNCLAIMED) > 0), when(change(UNCLAIMED, "sub", 1) > 0):
            make_call(read(CALLS), change(HIGHEST, "sub", 1) - 1)
            change(DONE, "add", 1)
