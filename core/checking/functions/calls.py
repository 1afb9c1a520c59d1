"""One call of a user's function: what it returned, or where it failed."""

import inspect
import io
import os
import sysconfig
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from numbers import Real
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.diagnosis.arrangements import in_order
from backprop_playground.core.checking.pasted import Labelled

Function = Callable[..., Any]

NOT_THE_USERS = (
    "<frozen",
    *(str(Path(__file__).parents[3] / folder) + os.sep for folder in ("core", "app")),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)


class Event(NamedTuple):
    """NumPy met an overflow, a division by zero or an invalid value."""

    kind: str
    place: str


class Call(NamedTuple):
    returned: list[Labelled]
    error: BaseException | None
    events: list[Event]

    @property
    def arrays(self) -> list[Array]:
        return in_order(self.returned)

    @property
    def frames(self) -> list[tuple[FrameType, int]]:
        """Where the error passed through the user's own code, outermost first."""
        return users_frames(self.error) if self.error else []

    @property
    def progress(self) -> tuple[float, int]:
        """To pick the guess that came closest, when all of them fail."""
        if self.error is None:
            return float("inf"), 0
        lines = [line for _, line in self.frames]
        return lines[0] if lines else 0, sum(len(frame.f_locals) for frame, _ in self.frames)


@contextmanager
def quietly(events: list[Event]) -> Iterator[None]:
    """The function is called hundreds of times, so its prints and warnings are held back."""

    def note(kind: str, flag: int) -> None:
        if all(kind != it.kind for it in events):
            frames = [it for it in traceback.walk_stack(inspect.currentframe()) if is_users(it[0])]
            events.append(Event(kind, place(frames[:1])))

    with (
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(io.StringIO()),
        np.errstate(all="call", under="ignore", call=note),
    ):
        yield


def call(function: Function, arguments: Sequence[Any]) -> Call:
    events: list[Event] = []
    try:
        with quietly(events):
            returned = function(*arguments)
    except (Exception, SystemExit) as error:
        return Call([], error, events)
    return Call(list(arrays_in(returned)), None, events)


def arrays_in(value: Any, label: str = "", depth: int = 0) -> Iterator[Labelled]:
    """Copies of the arrays in nested tuples, lists and dicts, of NumPy, PyTorch or JAX."""
    if isinstance(value, Real) or (hasattr(value, "tolist") and hasattr(value, "shape")):
        if getattr(value, "dtype", None) == np.dtype(object):
            yield from arrays_in(value.tolist(), label, depth + 1)
        else:
            plain = value if isinstance(value, Real | np.ndarray) else value.tolist()
            yield Labelled(label, np.array(plain, np.float64))
    elif depth > 6:
        return
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from arrays_in(item, str(key), depth + 1)
    elif depth > 1 and is_plain_array(value):
        yield Labelled(label, np.array(value, np.float64))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item, label, depth + 1)


def is_plain_array(value: Any) -> bool:
    """A list of numbers, or a list of equally long lists of them."""
    if not (isinstance(value, list) and value):
        return False
    rows = value if all(isinstance(row, list) for row in value) else [value]
    return all(len(row) == len(rows[0]) and all(isinstance(it, Real) for it in row) for row in rows)


def is_users(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith(NOT_THE_USERS)


def users_frames(error: BaseException) -> list[tuple[FrameType, int]]:
    return [it for it in traceback.walk_tb(error.__traceback__) if is_users(it[0])]


def place(frames: Sequence[tuple[FrameType, int]]) -> str:
    return "".join(traceback.StackSummary.extract(iter(frames)).format()).rstrip()


def at_users_line(error: BaseException) -> str:
    """A traceback without the checker's frames or NumPy's."""
    message = "".join(traceback.format_exception_only(error)).rstrip()
    return f"{place(users_frames(error))}\n{message}".strip("\n")
