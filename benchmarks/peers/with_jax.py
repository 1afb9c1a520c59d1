"""JAX: every step of a call in one compiled `scan`, with the state donated."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from backprop_playground.core.arrays import Indices
from benchmarks.peers import Layers
from benchmarks.support.workloads import Workload

Tree = Any  # arrays in nested lists and tuples

ACTIVATIONS: dict[str, Callable[[Tree], Tree]] = {
    "identity": lambda a: a,
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "leaky_relu": jax.nn.leaky_relu,
    "elu": jax.nn.elu,
    "gelu": partial(jax.nn.gelu, approximate=False),
    "silu": jax.nn.silu,
    "softplus": jax.nn.softplus,
    "sin": jnp.sin,
}
MEMORIES = {"sgd": 0, "momentum": 1, "nesterov": 1, "rmsprop": 1, "adam": 2, "adamw": 2}


def direction(name: str, theta: Tree, g: Tree, memory: Tree, t: Tree) -> tuple[Tree, Tree]:
    """One tensor's step per unit of learning rate, and its new memory, as PyTorch defines them."""
    if name == "sgd":
        return g, []
    if name in ("momentum", "nesterov"):
        velocity = 0.9 * memory[0] + g
        return (velocity if name == "momentum" else g + 0.9 * velocity), [velocity]
    if name == "rmsprop":
        square = 0.99 * memory[0] + 0.01 * g * g
        return g / (jnp.sqrt(square) + 1e-8), [square]
    mean, square = 0.9 * memory[0] + 0.1 * g, 0.999 * memory[1] + 0.001 * g * g
    adam = (mean / (1 - 0.9**t)) / (jnp.sqrt(square / (1 - 0.999**t)) + 1e-8)
    return (adam + 0.01 * theta if name == "adamw" else adam), [mean, square]


def cost(workload: Workload, parameters: Tree, x: Tree, y: Tree, key: Tree) -> Tree:
    h, keep = x, 1 - workload.dropout
    for k in range(0, len(parameters) - 2, 2):
        h = ACTIVATIONS[workload.activation](h @ parameters[k] + parameters[k + 1])
        if workload.dropout:
            kept = jax.random.bernoulli(jax.random.fold_in(key, k), keep, h.shape)
            h = jnp.where(kept, h / keep, 0)
    logits = h @ parameters[-2] + parameters[-1]
    return -(y * jax.nn.log_softmax(logits)).sum() / len(x)


def train(workload: Workload, state: Tree, inputs: Tree, targets: Tree, batches: Tree) -> Tree:
    def step(state: Tree, rows: Tree) -> tuple[Tree, None]:
        parameters, memories, count = state
        x, y = (array.at[rows].get(mode="promise_in_bounds") for array in (inputs, targets))
        key = jax.random.fold_in(jax.random.key(0), count)
        gradients = jax.grad(partial(cost, workload))(parameters, x, y, key)
        t = (count + 1).astype(workload.precision)
        moved, remembered = [], []
        for theta, g, memory in zip(parameters, gradients, memories, strict=True):
            change, memory = direction(workload.optimizer, theta, g, memory, t)
            moved.append(theta - workload.learning_rate * change)
            remembered.append(memory)
        return (moved, remembered, count + 1), None

    return jax.lax.scan(step, state, batches)[0]


class Trainer:
    def __init__(self, workload: Workload, layers: Layers) -> None:
        self.wide = workload.precision == "float64"
        with jax.enable_x64(self.wide):
            self.data = jnp.array(workload.inputs), jnp.array(workload.targets)
            parameters = [jnp.array(array) for W, b in layers for array in (W.T, b)]
            slots = range(MEMORIES[workload.optimizer])
            memories = [[jnp.zeros_like(theta) for _ in slots] for theta in parameters]
            self.state = parameters, memories, jnp.int32(0)
        self.compiled = jax.jit(partial(train, workload), donate_argnums=0)

    def train(self, batches: Indices) -> None:
        with jax.enable_x64(self.wide):
            state = self.compiled(self.state, *self.data, batches.astype(np.int32))
            self.state = jax.block_until_ready(state)

    def layers(self) -> Layers:
        arrays = [np.array(array) for array in self.state[0]]
        return [(W.T, b) for W, b in zip(arrays[::2], arrays[1::2], strict=True)]
