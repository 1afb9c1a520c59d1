"""Plain NumPy, updating in place. Covers what the six named workloads need."""

import numpy as np

from backprop_playground.core.arrays import Array, Indices
from benchmarks.peers import Layers
from benchmarks.support.workloads import Workload


class Trainer:
    def __init__(self, workload: Workload, layers: Layers) -> None:
        self.workload = workload
        self.weights = [W.T.copy() for W, _ in layers]
        self.biases = [b.copy() for _, b in layers]
        self.parameters = self.weights + self.biases
        self.means = [np.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [np.zeros_like(parameter) for parameter in self.parameters]
        self.steps = 0

    def train(self, batches: Indices) -> None:
        inputs, targets = self.workload.inputs, self.workload.targets
        update = {"sgd": self._sgd, "adam": self._adam}[self.workload.optimizer]
        for rows in batches:
            update(self._gradients(inputs.take(rows, axis=0), targets.take(rows, axis=0)))

    def layers(self) -> Layers:
        return [(W.T, b) for W, b in zip(self.weights, self.biases, strict=True)]

    def _gradients(self, x: Array, y: Array) -> list[Array]:
        tanh = self.workload.activation == "tanh"
        h = [x]
        for W, b in zip(self.weights[:-1], self.biases[:-1], strict=True):
            a = h[-1] @ W + b
            h.append(np.tanh(a, out=a) if tanh else np.maximum(a, 0, out=a))
        a = h[-1] @ self.weights[-1] + self.biases[-1]
        f = np.exp(a - a.max(axis=1, keepdims=True))
        delta = (f / f.sum(axis=1, keepdims=True) - y) / len(x)

        grad_W, grad_b = [], []
        for k in reversed(range(len(h))):
            grad_W.append(h[k].T @ delta)
            grad_b.append(delta.sum(axis=0))
            if k:
                delta = delta @ self.weights[k].T
                delta *= 1 - h[k] * h[k] if tanh else h[k] > 0
        return grad_W[::-1] + grad_b[::-1]

    def _sgd(self, gradients: list[Array]) -> None:
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            gradient *= self.workload.learning_rate
            parameter -= gradient

    def _adam(self, gradients: list[Array]) -> None:
        self.steps += 1
        correction = (1 - 0.999**self.steps) ** 0.5
        rate = self.workload.learning_rate * correction / (1 - 0.9**self.steps)
        state = zip(self.parameters, gradients, self.means, self.squares, strict=True)
        for parameter, gradient, mean, square in state:
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8 * correction)
