"""A network's nodes, wired together, with room for all that the two passes compute."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.shapes import (
    Shape,
    as_samples,
    is_image,
    is_sequence,
    positions_of,
    units_of,
)
from backprop_playground.core.layers.activation import ActivationNode
from backprop_playground.core.layers.dropout import DropoutNode
from backprop_playground.core.layers.images.flatten import FlattenNode, PixelsNode
from backprop_playground.core.layers.layer import Layer
from backprop_playground.core.layers.node import Batch, Node, Site, Wire
from backprop_playground.core.layers.sequences.tokens import TokensNode
from backprop_playground.core.layers.skip import ForkNode, SkipNode
from backprop_playground.core.network.network import Network, seen_by
from backprop_playground.core.network.output import OutputNode
from backprop_playground.core.network.penalty import PenaltyNode


class Record:
    """The lists are indexed by layer, and their arrays by sample, in PyTorch's shapes.

    Each grad_* is the gradient of the objective with respect to what it names.
    """

    def __init__(
        self,
        network: Network,
        rows: int,
        *,
        training: bool = False,
        seed: int = 0,
        step: int = 0,
        allocate: Callable[..., Array] = np.empty,
    ) -> None:
        allocate, plan = partial(allocate, dtype=network.theta.dtype), network.architecture
        tokens, present = allocate((2, rows * plan.shapes[0][0] * is_sequence(plan.shapes[0])))
        clock = np.array([step, 0], np.int64)
        self.network = network
        self.batch = Batch(
            rows, training, seed, clock, network.depth, network.bias, tokens, present, allocate
        )
        self.gradient = allocate(plan.size)  # laid out like theta
        self.gradient[plan.learned :] = 0
        self.nodes: list[Node] = []
        self.sums = [self._wire(plan.shapes[0], "x")]  # a(k), but x at 0
        self.passed_on = self.sums.copy()  # h(k)
        self._forks: dict[int, Node] = {}  # by the layer at which the skip arrives
        for k, layer in plan.layers.items():
            self._add_layer(k, layer)
        self.output: OutputNode = self.nodes[-1]  # type: ignore[assignment]
        self.inputs, self.targets = self._add_reader()  # in the form of the data's rows

    def __repr__(self) -> str:
        return f"<Record of a batch of {self.batch.rows:,} through {self.network.summary}>"

    def _repr_html_(self) -> str:
        from backprop_playground.core.notebook.pictures import of_record

        return of_record(self)

    def _add_layer(self, k: int, layer: Layer) -> None:
        network, plan, wire = self.network, self.network.architecture, self.passed_on[-1]
        tensors, shape = plan.tensors_of(k), plan.shapes[k]
        own = {it.letter: (it.matrix(network.theta), it.matrix(self.gradient)) for it in tensors}

        def add(kind: type[Node], options: Any, shape: Shape, symbol: str, **given: Any) -> Node:
            nonlocal wire
            below, wire = wire, self._wire(shape, symbol)
            self.nodes.append(kind(Site(k, below, wire, given, self.batch), options))
            return self.nodes[-1]

        for arrival in plan.skips_from[k - 1]:
            self._forks[arrival] = add(ForkNode, None, wire.shape, f"u({k - 1})")
        if (seen := seen_by(layer, wire.shape)) != wire.shape:
            add(FlattenNode, None, seen, f"w({k - 1})")
        for it in tensors:
            if it.role == "weight" and (network.l1 or network.l2):
                weights = Wire(*own[it.letter], it.shape, it.symbol)
                self.nodes.append(PenaltyNode(Site(k, weights, weights, {}, self.batch), network))
        add(layer.node_for(self.batch.training), layer, shape, f"a({k})", **own)
        self.sums.append(wire)
        activated = f"h({k})" if layer.skip_from is None else f"t({k})"
        if k == network.depth:
            add(OutputNode, network, shape, "f")
        elif layer.dropout and self.batch.training:
            add(DropoutNode, layer, shape, activated)
        elif layer.activates:
            add(ActivationNode, layer, shape, activated)
        if layer.skip_from is not None:
            add(SkipNode, self._forks[k], shape, f"h({k})")
        self.passed_on.append(wire)

    def _add_reader(self) -> tuple[Array, Array]:
        """Where the data's rows are not yet h(0) and y, a node at layer 0 makes them so."""
        x, batch, y = self.passed_on[0], self.batch, self.output.y
        if is_sequence(x.shape):
            given = Wire(batch.tokens, batch.tokens, x.shape[:1], "tokens")
            self.nodes.insert(0, reader := TokensNode(Site(0, given, x, {}, batch), self.output))
            return reader.x.reshape(-1, x.shape[0]), reader.targets.reshape(-1, x.shape[0])
        if is_image(x.shape) and units_of(x.shape) > 1:
            given = self._wire((math.prod(x.shape),), "pixels")
            self.nodes.insert(0, PixelsNode(Site(0, given, x, {}, batch), None))
            return given.values, y
        return x.values.reshape(-1, math.prod(x.shape)), y

    def _wire(self, shape: Shape, symbol: str) -> Wire:
        size = self.batch.rows * positions_of(shape), units_of(shape)
        return Wire(self.batch.allocate(size), self.batch.allocate(size), shape, symbol)

    @cached_property
    def a(self) -> list[Array]:
        return [np.empty((0, 0)), *(as_samples(it.values, it.shape) for it in self.sums[1:])]

    @cached_property
    def h(self) -> list[Array]:
        """After dropout. h[0] is x, and h[-1] is f(x)."""
        return [as_samples(it.values, it.shape) for it in self.passed_on]

    @cached_property
    def grad_a(self) -> list[Array]:
        return [np.empty((0, 0)), *(as_samples(it.gradient, it.shape) for it in self.sums[1:])]

    @cached_property
    def grad_h(self) -> list[Array]:
        return [as_samples(it.gradient, it.shape) for it in self.passed_on]

    @cached_property
    def grad_W(self) -> list[Array]:
        return self.network.by_layer("weights", self.gradient)

    @cached_property
    def grad_b(self) -> list[Array]:
        return self.network.by_layer("biases", self.gradient)

    @cached_property
    def mask(self) -> list[Array]:
        """0 or 1/(1 − rate) for each unit; empty where nothing is dropped."""
        return self._saved(DropoutNode, "mask")

    @cached_property
    def slope(self) -> list[Array]:
        """g′(a); not filled for an output that is softmax or fused with its loss."""
        return self._saved(ActivationNode | OutputNode, "slope")

    @property
    def y(self) -> Array:
        return as_samples(self.output.y, self.passed_on[-1].shape)

    @property
    def losses(self) -> Array:
        """ℓ of each sample, or of each position of each sequence."""
        return self.output.losses.reshape(self.y.shape[:-1])

    @property
    def present(self) -> Array:
        """Shaped like `losses`: 1, or 0 for padding."""
        return self.output.present.reshape(self.y.shape[:-1])

    def _saved(self, kind: Any, name: str) -> list[Array]:
        arrays: list[Array] = [np.empty((0, 0))] * len(self.passed_on)
        for node in self.nodes:
            if isinstance(node, kind):
                arrays[node.layer] = as_samples(getattr(node, name), node.site.above.shape)
        return arrays
