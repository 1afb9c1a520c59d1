"""The same training in other libraries, each written as a careful user of it would."""

from importlib import import_module
from typing import Protocol

from backprop_playground.core.arrays import Array, Indices
from benchmarks.support.workloads import Workload

# The package to import -> its name in the tables.
PEERS = {
    "numpy": "NumPy",
    "sklearn": "scikit-learn",
    "torch": "PyTorch",
    "jax": "JAX",
}

# Each layer's weights (units × inputs) and biases.
Layers = list[tuple[Array, Array]]


class Peer(Protocol):
    def train(self, batches: Indices) -> None:
        """Take one step on each line of row numbers, and return when all work is done."""

    def layers(self) -> Layers: ...


def make_peer(name: str, workload: Workload, layers: Layers) -> Peer:
    peer: Peer = import_module(f"benchmarks.peers.with_{name}").Trainer(workload, layers)
    return peer
