"""A piece of the user's program that computes gradients, and can be run again exactly."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.programs.reading.code import (
    functions_in,
    swapped_in,
    with_changes,
)
from backprop_playground.core.checking.programs.reading.instrument import Changes
from backprop_playground.core.checking.programs.reading.sites import CodeSite
from backprop_playground.core.checking.programs.running.effort import (
    EDIT,
    EFFORT,
    RUN,
)
from backprop_playground.core.checking.programs.running.state import (
    Snapshot,
    StoredVariable,
    seed_everything,
)
from backprop_playground.core.checking.programs.running.watchers import Ended, Watcher

Action = Callable[[], object]
Point = Sequence[tuple[StoredVariable, Array]]


@dataclass
class TracedStep:
    """A turn of a training loop, or calls of our own to the program's definitions."""

    name: str
    roots: dict[str, Any]  # from which all its state can be reached
    action: Action
    # Code that may compute the loss, which is run afterwards with the parameters put back.
    afterwards: list[Action] = field(default_factory=list)
    recompile: Callable[[Changes], Action] | None = None
    # Our own calls. A loop shows its gradients by updating; a call may return or store them.
    is_call: bool = False
    data: Sequence[str] = ()  # the roots whose gradients nobody asks for
    inputs: Sequence[str] = ()  # those that a layer is given; their gradients must be exact
    needs_names: bool = False  # among a script's many variables, only `dW` counts for `W`
    setting: str = ""  # what it was called with

    def __post_init__(self) -> None:
        self.start = Snapshot(self.roots)

    def run(self, watcher: Watcher, point: Point = ()) -> BaseException | None:
        """Returns the error that ended it. One that comes after the update does no harm."""
        self.prepare(point)
        return attempt(self.action, watcher)

    def prepare(self, point: Point = ()) -> None:
        self.start.restore()
        for variable, numbers in point:
            variable.write(numbers)
        seed_everything()

    def start_from(self, point: Point) -> None:
        self.prepare(point)
        self.start = Snapshot(self.roots)

    def put_back(self, point: Point) -> None:
        """The parameters alone, wherever a run has left them."""
        for variable, numbers in point:
            moved = [it._replace(value=it.now(self.roots)) for it in variable.places]
            variable._replace(places=moved).write(numbers)
            variable.write(numbers)
        seed_everything()

    def run_afterwards(self, watcher: Watcher, point: Point) -> None:
        self.put_back(point)
        for action in self.afterwards:
            seed_everything()
            attempt(action, watcher)

    @contextmanager
    def edited(self, site: CodeSite, changes: Changes) -> Iterator[None]:
        """With some statements near `site` changed."""
        EFFORT.spent += EDIT
        action = self.action
        in_function = any(type(it).__name__ == "FunctionDef" for it in site.scope)
        try:
            self.action = self.recompile(changes) if self.recompile else action
            with (
                swapped_in(with_changes(site, changes), functions_in(site.source))
                if in_function
                else nullcontext()
            ):
                yield
        finally:
            self.action = action


def attempt(action: Action, watcher: Watcher) -> BaseException | None:
    EFFORT.spent += RUN
    try:
        with watcher.watching():
            action()
    except Ended:
        pass
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return error
    return None
