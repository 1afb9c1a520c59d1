"""What stays the same while a network trains: its data, and the plane that it is drawn on."""

from typing import Any

import numpy as np

from backprop_playground.app.live.messages import FrameParts
from backprop_playground.core.arrays import Array, Indices
from backprop_playground.core.caching import once
from backprop_playground.core.data.dataset import Dataset, Rows
from backprop_playground.core.data.plane import Plane
from backprop_playground.core.errors import InputError
from backprop_playground.core.layers.activation import ActivationNode
from backprop_playground.core.layers.dropout import DropoutNode
from backprop_playground.core.network.mistakes import MISTAKES
from backprop_playground.core.network.network import Network
from backprop_playground.core.network.penalty import PenaltyNode
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.scores import spread

MOST_COLUMNS_FOR_A_PLANE = 8  # with more, a slice through two says too little to be the default
MOST_POINTS = 2_000  # as many as a painting holds, since the page paints on what it was sent
SAMPLED_POINTS = 1_000  # of a larger set
MAP_SIDE = 24
PROBE_ROWS = 400
MOST_GROUPS = 10
BLUR = 0.045  # how far a point's delta spreads on a map, as a share of the map's side

# What one forward pass for a picture may cost while the network plays.
CELLS = 120_000  # rows × units
PRODUCTS = 30_000_000  # rows × parameters
STILL_ALLOWANCE = 8  # a paused picture may cost this many times more
CROWDED_ALLOWANCE = 0.1  # and a moving one this much, while a class queues for frames


def allowance(playing: bool, crowded: bool) -> float:
    if not playing:
        return STILL_ALLOWANCE
    return CROWDED_ALLOWANCE if crowded else 1


class Scene:
    def __init__(self, moment: Moment, view: FrameParts) -> None:
        self.data, self.sizes = moment.data, moment.network.sizes
        self._choice = view.plane, view.results
        self.architecture = architecture = moment.network.architecture
        alphabet = self.data.alphabet
        self.letters = alphabet if alphabet and alphabet.is_text else None  # if it writes text
        self.mistakes = _mistakes(moment.network)
        self.parameters = sum(it.size for it in moment.network.tensors)
        self.plane = _plane(self.data, view) if len(architecture.shapes[0]) == 1 else None
        self.curve = self.plane is not None and len(self.plane.axes) == 1
        self.affordable_rows = min(CELLS // architecture.cells, PRODUCTS // architecture.work)
        self._grids: dict[int, Array] = {}

    def suits(self, moment: Moment, view: FrameParts) -> bool:
        return moment.data is self.data and (view.plane, view.results) == self._choice

    def has_edges(self, k: int) -> bool:
        """Whether layer k has a weight from each unit below to each of its own."""
        wanted = "weights", (self.sizes[k], self.sizes[k - 1])
        return any((it.name, it.shape) == wanted for it in self.architecture.tensors_of(k))

    @once
    def by_unit(self) -> bool:
        """Whether all layers are vectors, joined by edges or unit to unit."""
        return all(len(shape) == 1 for shape in self.architecture.shapes) and all(
            self.has_edges(k) or self.sizes[k] == self.sizes[k - 1]
            for k in self.architecture.layers
        )

    @property
    def is_slow_to_draw(self) -> bool:
        return self.plane is not None and self.affordable_rows < 2 * MAP_SIDE**2

    def usable(self, text: str) -> tuple[str, str | None]:
        """Typed text as the network gets it, or nothing and the reason why it cannot be used."""
        if self.letters and not any(map(str.isupper, self.letters.symbols)):
            text = text.lower()
        try:
            if self.letters and text:
                self.letters.rows([text])
        except InputError as error:
            return "", error.message
        return (text if self.letters else ""), None

    def grid(self, allowance: float) -> Array:
        """Inputs that cover the plane as finely as time allows, in whole maps to a side."""
        assert self.plane
        rows = self.affordable_rows * allowance
        side = MAP_SIDE * (8 if self.curve else int(np.clip(np.sqrt(rows) // MAP_SIDE, 1, 5)))
        if side not in self._grids:
            self._grids[side] = self.plane.line(side) if self.curve else self.plane.grid(side)
        return self._grids[side]

    def maps(self, values: Array) -> Array:
        """From a column per unit over the grid, a row per unit over a map's coarser cells."""
        axes = 1 if self.curve else 2
        side = round(len(values) ** (1 / axes))
        stride = side // MAP_SIDE
        kept = (slice(stride // 2, None, stride),) * axes
        return values.reshape(*(side,) * axes, -1)[kept].reshape(MAP_SIDE**axes, -1).T

    @once
    def probe_rows(self) -> Indices:
        """The training rows that stand for all of them in the diagram."""
        return spread(len(self.data.train), min(PROBE_ROWS, max(32, self.affordable_rows)))

    @once
    def groups(self) -> Array:
        """Times a value per probe row, this gives a mean per class, or per band of the target."""
        values = self.values(self.data.train.targets[self.probe_rows])
        count = len(self.data.class_names)
        if not 0 < count <= MOST_GROUPS:
            count = min(MOST_GROUPS, len(values))
            values = np.floor(values.argsort().argsort() * count / len(values))
        members = values == np.arange(count)[:, None]
        shares: Array = members / members.sum(axis=1, keepdims=True).clip(min=1)
        return shares

    @once
    def blur(self) -> Array:
        """Times a value per probe row, this gives each map cell the mean of the rows near it."""
        assert self.plane
        centres = (np.arange(MAP_SIDE) + 0.5) / MAP_SIDE
        x, y = self.plane.train_points[self.probe_rows].T
        width = max(BLUR, 0.4 / np.sqrt(len(x)))
        across, down = (
            np.exp(-0.5 * np.square((centres[:, None] - position) / width))
            for position in (
                np.interp(x, self.plane.x_range, (0, 1)),
                np.interp(y, self.plane.y_range, (1, 0)),
            )
        )
        near: Array = across if self.curve else (down[:, None] * across).reshape(-1, len(x))
        # The constant lets a map fade where there are no rows.
        near /= near.sum(axis=1, keepdims=True) + 0.5
        return near

    @once
    def value_range(self) -> tuple[float, float]:
        """What the ends of the colour scale stand for; around zero if targets have both signs."""
        values = self.values(self.data.train.targets)
        low, high = float(values.min()), float(values.max())
        reach = max(-low, high)
        return (-reach, reach) if low < 0 < high else (low, high)

    def values(self, outputs: Array) -> Array:
        """Each row's class, or its first output in the target's own units."""
        if self.data.task == "classification":
            return self.data.labels(outputs).astype(np.float64)
        return self.data.preparation.own_units(outputs)[:, 0]

    def described(self) -> dict[str, Any]:
        data, plane = self.data, self.plane
        return {
            "task": data.task,
            "sizes": self.sizes,
            "data_shape": data.shape,
            "parameters": self.parameters,
            "mistakes": self.mistakes,
            "by_unit": self.by_unit,
            "writes": self.letters is not None,
            "input_names": data.input_names,
            "output_names": data.output_names,
            "class_names": data.class_names,
            "column_names": [source.name for source in data.sources],
            "image_shape": data.image_shape,
            "train_rows": len(data.train),
            "test_rows": len(data.test),
            "plane": plane
            and {
                "curve": self.curve,
                "axes": plane.axes,
                "names": plane.names,
                "levels": [data.sources[axis].levels for axis in plane.axes],
                "x_range": plane.x_range,
                "y_range": plane.y_range,
                "value_range": self.value_range,
                "train": self._points(plane.train_points, data.train),
                "test": self._points(plane.test_points, data.test),
            },
        }

    def _points(self, points: Array, rows: Rows) -> dict[str, Array]:
        shown = spread(len(rows), MOST_POINTS if len(rows) <= MOST_POINTS else SAMPLED_POINTS)
        x, y = points[shown].T
        values = self.values(rows.targets[shown])
        return {"rows": shown.astype(np.float64), "x": x, "y": y, "values": values}


def _mistakes(network: Network) -> list[str]:
    """Those that belong to its kinds of layer, or to what a mere setting would add."""
    present = {type(it) for it in Record(network, 1, training=True).nodes}
    present |= {ActivationNode, DropoutNode, PenaltyNode}
    return [
        name
        for name, mistake in MISTAKES.items()
        if all(any(issubclass(it, need.kind) for it in present) for need in mistake.needs)
    ]


def _plane(data: Dataset, view: FrameParts) -> Plane | None:
    columns = len(data.sources)
    is_wide = data.image_shape is not None or columns > MOST_COLUMNS_FOR_A_PLANE
    if view.results == "scores" or (view.results is None and is_wide):
        return None
    # A choice that was made for other data falls back to this data's own.
    return data.plane(*view.plane) if view.plane and max(view.plane) < columns else data.plane()
