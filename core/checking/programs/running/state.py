"""All that a program remembers: how to put it back, and where its numbers are kept."""

import random
import sys
import sysconfig
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.programs.running.effort import (
    EFFORT,
    NUMBER,
    PART,
    VALUE,
)
from backprop_playground.core.checking.programs.running.numbers import (
    FLOATS,
    as_numpy,
    is_array,
    like,
    overwrite,
)

LIBRARIES = (
    *(sysconfig.get_path(it) for it in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[3]),
)
MODULE = "the module"  # the root under which a function's global variables are found
LONGEST = 3_000  # a longer list is a data set
LARGEST = 1_000_000  # and so is a larger array


class Attribute(str):
    """A step of a path that is an attribute's name, and not a key."""


Route = tuple[Any, ...]


@cache
def is_users_module(name: str | None) -> bool:
    module = sys.modules.get(name or "")
    file = vars(module).get("__file__") if module else None
    if not isinstance(file, str):
        return name == "__main__" or module is None
    return not file.startswith(LIBRARIES) and "site-packages" not in file


def children(value: Any) -> list[tuple[Any, Any]]:
    """Empty for whatever holds nothing of the user's."""
    if isinstance(value, dict):
        named = (it for it in value.items() if not str(it[0]).startswith(("__", "_watcher")))
        return list(named) if len(value) <= LONGEST else []
    if isinstance(value, list | tuple | deque) or is_ragged(value):
        return list(enumerate(value)) if len(value) <= LONGEST else []
    if isinstance(value, FunctionType | MethodType | CellType):
        names = ("__self__", "__closure__", "__defaults__", "cell_contents")
        if not isinstance(value, CellType) and not is_users_module(value.__module__):
            return []
    elif is_users(value):
        slots = getattr(type(value), "__slots__", ())
        own = [it for it in getattr(value, "__dict__", ()) if not it.startswith("__")]
        if isinstance(value, type):
            return [(Attribute(it), vars(value)[it]) for it in own]
        names = (*own, *slots)
    else:
        return []
    found = []
    for name in names:
        with suppress(AttributeError, ValueError):
            found.append((Attribute(name), getattr(value, name)))
    return found


def is_users(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return type(value) is ModuleType and is_users_module(value.__name__)
    kind = value if isinstance(value, type) else type(value)
    return kind is SimpleNamespace or is_users_module(kind.__module__)


def is_ragged(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1


def put(box: Any, key: Any, value: Any) -> None:
    with suppress(TypeError, AttributeError):  # a tuple, say
        if isinstance(key, Attribute):
            setattr(box, key, value)
        else:
            box[key] = value


class Slot(NamedTuple):
    path: Route
    box: Any
    value: Any

    def now(self, roots: dict[str, Any]) -> Any:
        """What the same path leads to after a step."""
        value: Any = roots
        try:
            for key in self.path:
                value = getattr(value, key) if isinstance(key, Attribute) else value[key]
        except (LookupError, AttributeError, TypeError):
            return None
        return value


class StoredVariable(NamedTuple):
    """An array, or the floats of some nested lists taken together."""

    name: str
    places: list[Slot]

    @property
    def is_array(self) -> bool:
        return is_array(self.places[0].value)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.places[0].value.shape) if self.is_array else (len(self.places),)

    def read(self, roots: dict[str, Any] | None = None) -> Array:
        """As it was found, or as it is now."""
        values = [it.value if roots is None else it.now(roots) for it in self.places]
        return as_numpy(values[0] if self.is_array else values)

    def write(self, numbers: Array) -> None:
        if self.is_array and overwrite(self.places[0].value, numbers):
            return
        for place, it in zip(self.places, [numbers] if self.is_array else numbers, strict=True):
            put(place.box, place.path[-1], like(place.value, it))


def name_of(path: Route) -> str:
    path = path[1:] if path[0] == MODULE else path
    steps = (f".{it}" if isinstance(it, Attribute) else f"[{it!r}]" for it in path[1:])
    return str(path[0]) + "".join(steps).replace("Ellipsis", ":").removesuffix("[:]").removesuffix(
        "[:]"
    )


def pattern(path: Route) -> Route:
    """Floats that differ only in their last two positions belong together."""
    positions = [i for i, key in enumerate(path) if type(key) is int][-2:]
    return tuple(... if i in positions else key for i, key in enumerate(path))


def walk(roots: dict[str, Any]) -> Iterator[tuple[Route, Any, list[tuple[Any, Any]]]]:
    """Each container once, by its shortest path."""
    waiting, visited = deque[tuple[Route, Any]]([((), roots)]), {id(roots)}
    while waiting and len(visited) < 30_000:
        path, box = waiting.popleft()
        inside = children(box)
        yield path, box, inside
        for key, it in inside:
            if not isinstance(it, float | int | str) and id(it) not in visited:
                visited.add(id(it))
                waiting.append(((*path, key), it))


def variables(roots: dict[str, Any]) -> list[StoredVariable]:
    """An array is listed once for each name that it has."""
    groups: dict[Route, list[Slot]] = defaultdict(list)
    for path, box, inside in walk(roots):
        for key, it in inside:
            place = Slot((*path, key), box, it)
            if isinstance(it, FLOATS):
                groups[pattern(place.path)].append(place)
            elif is_array(it):
                groups[place.path].append(place)
    for path, places in list(groups.items()):
        if len({len(it.box) for it in places if isinstance(it.box, list)}) > 1:
            for it in groups.pop(path):  # rows of unlike lengths are layers, and no matrix
                groups[(*it.path[:-1], ...)].append(it)
    return [StoredVariable(name_of(path), places) for path, places in groups.items()]


class Snapshot:
    """Restores in place, so every reference that the program holds stays good."""

    def __init__(self, roots: dict[str, Any]) -> None:
        self.boxes: list[tuple[Any, Any]] = []
        self.arrays: list[tuple[Any, Array]] = []
        self.generators: list[tuple[Any, Any]] = []
        for _, box, inside in walk(roots):
            if isinstance(box, list | dict | set):
                self.boxes += [(box, box.copy())] * (len(box) <= LONGEST)
            elif is_array(box) and np.prod(box.shape) <= LARGEST:
                self.arrays.append((box, as_numpy(box)))
            elif isinstance(box, np.ndarray) and box.size <= LARGEST:
                self.arrays.append((box, box.copy()))
            elif isinstance(box, np.random.Generator | np.random.RandomState | random.Random):
                self.generators.append((box, state_of(box)))
            elif is_users(box) and type(getattr(box, "__dict__", None)) is dict:
                self.boxes.append((vars(box), vars(box).copy()))
            elif inside and not isinstance(box, tuple | FunctionType | MethodType):
                self.boxes.append((box, inside))
        self.price = sum(PART + VALUE * len(it) for _, it in self.boxes)
        self.price += sum(PART + NUMBER * it.size for _, it in self.arrays)
        EFFORT.spent += self.price

    def restore(self) -> None:
        EFFORT.spent += self.price
        for box, contents in self.boxes:
            if isinstance(box, list):
                box[:] = contents
            elif isinstance(box, dict):
                for key in box.keys() - contents.keys():
                    del box[key]
                box.update(contents)
            elif isinstance(box, set):
                box.clear()
                box.update(contents)
            else:
                for key, value in contents:
                    put(box, key, value)
        for array, numbers in self.arrays:
            if isinstance(array, np.ndarray) and array.shape != numbers.shape:
                array.resize(numbers.shape, refcheck=False)  # after `x.shape += (1,)`
            overwrite(array, numbers)
        for generator, state in self.generators:
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = state
            else:
                (getattr(generator, "set_state", None) or generator.setstate)(state)


def state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return (getattr(generator, "get_state", None) or generator.getstate)()


def seed_everything(seed: int = 0) -> None:
    """Dropout stays on, and draws the same masks each time."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if type(torch := sys.modules.get("torch")) is ModuleType:
        torch.default_generator.manual_seed(seed)
