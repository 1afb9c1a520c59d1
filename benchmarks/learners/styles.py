"""Four ways to write the same backward pass, each with its own conventions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.learners.task import FUNCTIONS, Task

Backprop = Callable[[Any, Any, Any, Any], Any]


def in_rows(task: Task) -> Backprop:
    """x @ W, one-hot targets; returns (weight gradients, bias gradients)."""

    def backprop(Ws: Any, bs: Any, X: Any, Y: Any) -> Any:
        Ws, bs = ([it.astype(task.dtype) for it in arrays] for arrays in (Ws, bs))
        X, Y, n = X.astype(task.dtype), Y.astype(task.dtype), len(X)
        zs, acts, linear = [X], [X], [X]
        for W, b in zip(Ws, bs, strict=True):
            zs.append(acts[-1] @ W + b)
            acts.append(FUNCTIONS[task.activation](zs[-1]))
            linear.append(linear[-1] @ W + b)
        d = task.output_error(zs[-1], task.predict(zs[-1], 1), Y, 1)
        dWs, dbs = [], []
        for i in reversed(range(len(Ws))):
            W, layer = Ws[i], i + 1
            below = zs[i] if task.slips("pre_activation_as_input", layer) else acts[i]
            below = linear[i] if task.slips("linear_shortcut") else below
            below = below[::-1] if task.slips("samples_mismatched", layer) else below
            scale = 1 / n if task.averages(layer) else 1
            swapped = task.transposes("gradient_transposed", layer, W)
            dW = scale * (d.T @ below if swapped else below.T @ d)
            dWs.append(dW + task.decay(layer) * W if task.l2 else dW)
            dbs.append(task.bias_error(scale * d.sum(axis=0), bs[i], n, layer))
            if i:
                if task.slips("update_before_backward", layer):
                    W = W - task.learning_rate * (scale * below.T @ d)
                d = d @ W if task.transposes("missing_transpose", layer, W) else d @ W.T
                d = task.through_activation(d, zs[i], i)
        return dWs[::-1], dbs[::-1]

    return backprop


def in_columns(task: Task) -> Backprop:
    """W @ X with a cache; returns a dict that also holds dA and dZ, output layer first."""

    def backward_propagation(Ws: Any, bs: Any, X: Any, Y: Any) -> Any:
        L, m = len(Ws), X.shape[1]
        cache = {name: X.astype(task.dtype) for name in ("A0", "Z0", "linear0")}
        for k in range(1, L + 1):
            W, b = cache[f"W{k}"], _ = Ws[k - 1].astype(task.dtype), bs[k - 1].astype(task.dtype)
            cache[f"Z{k}"] = np.dot(W, cache[f"A{k - 1}"]) + b
            cache[f"A{k}"] = FUNCTIONS[task.activation](cache[f"Z{k}"])
            cache[f"linear{k}"] = np.dot(W, cache[f"linear{k - 1}"]) + b
        ZL = cache[f"Z{L}"]
        grads = {f"dZ{L}": task.output_error(ZL, task.predict(ZL, 0), Y.astype(task.dtype), 0)}
        for k in range(L, 0, -1):
            W, dZ, divisor = cache[f"W{k}"], grads[f"dZ{k}"], m if task.averages(k) else 1
            kept = "Z" if task.slips("pre_activation_as_input", k) else "A"
            A_prev = cache[f"{'linear' if task.slips('linear_shortcut') else kept}{k - 1}"]
            A_prev = A_prev[:, ::-1] if task.slips("samples_mismatched", k) else A_prev
            dW = np.dot(dZ, A_prev.T) / divisor
            dW = dW.T if task.transposes("gradient_transposed", k, W) else dW
            grads[f"dW{k}"] = dW + task.decay(k) * W if task.l2 else dW
            db = np.sum(dZ, axis=1, keepdims=True) / divisor
            grads[f"db{k}"] = task.bias_error(db, bs[k - 1], m, k)
            if k > 1:
                if task.slips("update_before_backward", k):
                    W = W - task.learning_rate * grads[f"dW{k}"]
                back = W if task.transposes("missing_transpose", k, W) else W.T
                dA = grads[f"dA{k - 1}"] = np.dot(back, dZ)
                grads[f"dZ{k - 1}"] = task.through_activation(dA, cache[f"Z{k - 1}"], k - 1)
        return grads

    return backward_propagation


def sample_by_sample(task: Task) -> Backprop:
    """Outer products in a loop, class labels where it can; returns the biases' gradients first."""

    def one_sample(weights: Any, biases: Any, x: Any, y: Any) -> Any:
        zs, activations, linear = [x], [x], [x]
        for w, b in zip(weights, biases, strict=True):
            zs.append(w.dot(activations[-1]) + b)
            activations.append(FUNCTIONS[task.activation](zs[-1]))
            linear.append(w.dot(linear[-1]) + b)
        if task.loss == "cross_entropy" and task.output == "softmax":
            y = np.eye(len(zs[-1]), dtype=task.dtype)[y]
        delta = task.output_error(zs[-1], task.predict(zs[-1], 0), y, 0)
        for layer in range(len(weights), 0, -1):
            w = weights[layer - 1]
            source = zs if task.slips("pre_activation_as_input", layer) else activations
            below = (linear if task.slips("linear_shortcut") else source)[layer - 1]
            swapped = task.transposes("gradient_transposed", layer, w)
            yield layer, delta, np.outer(below, delta) if swapped else np.outer(delta, below)
            if layer > 1:
                back = w if task.transposes("missing_transpose", layer, w) else w.transpose()
                delta = task.through_activation(back.dot(delta), zs[layer - 1], layer - 1)

    def update_mini_batch(weights: Any, biases: Any, xs: Any, ys: Any) -> Any:
        weights, biases = ([it.astype(task.dtype) for it in its] for its in (weights, biases))
        nabla_w, nabla_b = [0.0] * len(weights), [0.0] * len(weights)
        for x, y in zip(xs.astype(task.dtype), ys, strict=True):
            for layer, db, dw in one_sample(weights, biases, x, y):
                share = 1 / len(xs) if task.averages(layer) else 1
                nabla_w[layer - 1] += share * dw
                nabla_b[layer - 1] += share * db
        for i, (w, b) in enumerate(zip(weights, biases, strict=True)):
            nabla_w[i] = nabla_w[i] + task.decay(i + 1) * w if task.l2 else nabla_w[i]
            nabla_b[i] = task.bias_error(nabla_b[i], b, len(xs), i + 1)
        return nabla_b, nabla_w

    return update_mini_batch


class Dense:
    def __init__(self, task: Task, number: int, weight: Any, bias: Any) -> None:
        self.task, self.number = task, number
        self.weight, self.bias = weight.astype(task.dtype), bias.astype(task.dtype)

    def forward(self, x: Any, remembered: Any) -> Any:
        self.x = (
            remembered[::-1] if self.task.slips("samples_mismatched", self.number) else remembered
        )
        self.z = x @ self.weight.T + self.bias
        return self.z

    def backward(self, grad: Any) -> Any:
        task, n = self.task, self.number
        reduce = np.mean if task.averages(n) else np.sum
        swapped = task.transposes("gradient_transposed", n, self.weight)
        dw = reduce(np.einsum("no,ni->nio" if swapped else "no,ni->noi", grad, self.x), axis=0)
        self.dw = dw + task.decay(n) * self.weight if task.l2 else dw
        self.db = task.bias_error(reduce(grad, axis=0, keepdims=True), self.bias, len(grad), n)
        if task.slips("update_before_backward", n):
            self.weight -= task.learning_rate * self.dw
        wrong = n > 1 and task.transposes("missing_transpose", n, self.weight)
        return grad @ (self.weight.T if wrong else self.weight)


def with_objects(task: Task) -> Backprop:
    """Layers that remember their inputs, x @ W.T; returns a score and a pair for each layer."""

    def step(weights: Any, biases: Any, x: Any, y: Any) -> Any:
        pairs = enumerate(zip(weights, biases, strict=True), start=1)
        layers = [Dense(task, n, weight, bias) for n, (weight, bias) in pairs]
        x = z = linear = x.astype(task.dtype)
        for layer in layers:
            kept = z if task.slips("pre_activation_as_input", layer.number) else x
            z = layer.forward(x, linear if task.slips("linear_shortcut") else kept)
            x, linear = FUNCTIONS[task.activation](z), linear @ layer.weight.T + layer.bias
        prediction = task.predict(z, 1)
        grad = layers[-1].backward(task.output_error(z, prediction, y.astype(task.dtype), 1))
        for layer in reversed(layers[:-1]):
            grad = layer.backward(task.through_activation(grad, layer.z, layer.number))
        return float(np.abs(prediction - y).mean()), [(it.dw, it.db) for it in layers]

    return step


STYLES = [in_rows, in_columns, sample_by_sample, with_objects]


def run(style: Callable[[Task], Backprop], task: Task, Ws: Any, bs: Any, X: Any, Y: Any) -> Any:
    """Call a style with arrays laid out as over REST, and return (∇W, ∇b) pairs laid out so."""
    backprop = style(task)
    if style is in_rows:
        dWs, dbs = backprop([W.T for W in Ws], bs, X, Y)
        dWs = [dW.T for dW in dWs]
    elif style is in_columns:
        grads = backprop(Ws, [b[:, None] for b in bs], X.T, Y.T)
        dWs, dbs = ([grads[f"{it}{k + 1}"] for k in range(len(Ws))] for it in ("dW", "db"))
    elif style is sample_by_sample:
        labelled = task.loss == "cross_entropy" and task.output == "softmax"
        dbs, dWs = backprop(Ws, bs, X, Y.argmax(axis=1) if labelled else Y)
    else:
        dWs, dbs = zip(*backprop(Ws, [b[None] for b in bs], X, Y)[1], strict=True)
    return [(dW, np.resize(db, b.shape)) for dW, db, b in zip(dWs, dbs, bs, strict=True)]
