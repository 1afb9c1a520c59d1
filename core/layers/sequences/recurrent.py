"""A recurrent layer: s(t) = tanh(W h(t) + R s(t−1) + b), and backpropagation through time."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from backprop_playground.core import limits
from backprop_playground.core.arrays import Array
from backprop_playground.core.formulas.kernels import (
    affine,
    column_sums,
    copy,
    elementwise,
    matmul,
    put_rows,
    take_rows,
    transpose_each,
)
from backprop_playground.core.formulas.shapes import Shape
from backprop_playground.core.layers.forms import OnnxGraph, TorchForm
from backprop_playground.core.layers.layer import Layer, Parameter
from backprop_playground.core.layers.mistake import Need, Usual, mistake
from backprop_playground.core.layers.node import Node, step
from backprop_playground.core.layers.sequences.tokens import rows_before, sequence


@elementwise
def next_state(drive: Any, recalled: Any) -> Any:
    return np.tanh(drive + recalled)


@elementwise
def through_tanh(from_above: Any, carry: Any, state: Any) -> Any:
    return (from_above + carry) * (1 - state * state)


class RecurrentNode(Node):
    """Its `out` holds the state at every position."""

    compiles = True
    letters: ClassVar = {"drive": "z(k)", "previous": "s(k)", "carried": "q(k)"}
    W: Array
    R: Array  # from one state to the next
    b: Array
    grad_W: Array
    grad_R: Array
    grad_b: Array

    def set_up(self) -> None:
        samples, positions, (width, units) = (
            self.site.batch.rows,
            self.site.below.shape[0],
            self.R.shape,
        )
        self.at = (
            np.arange(len(self.x)).reshape(samples, positions).T.copy()
        )  # each position's rows
        self.before = rows_before(self, np.array([1]))
        self.drive, self.grad_drive = self.array(len(self.x), width), self.array(len(self.x), width)
        self.previous, self.carried = self.array(*self.out.shape), self.array(*self.out.shape)
        self.R_T = self.array(units, width)
        # These hold one position at a time.
        self.sums, self.recalled = self.array(samples, width), self.array(samples, width)
        self.state, self.carry = self.array(samples, units), self.array(samples, units)

    @step(
        "forward",
        "What each position brings",
        "{drive} = {x} · {W}ᵀ + {b}",
        "This part does not depend on the past, so it is worked out for all positions at once.",
    )
    def weighted_sums(self) -> None:
        affine(self.x, self.W, self.b, out=self.drive)

    @step(
        "forward",
        "Forward through time",
        "{previous} = one_before({out})\n{out} = tanh({drive} + {previous} · {R}ᵀ)",
        "Position by position, the new state mixes what arrives with the state before it, by the "
        "same weights each time.",
        "{out}[n,t,i] = tanh({drive}[n,t,i] + Σ_j {R}[i,j] × {out}[n,t−1,j])",
    )
    def through_time(self) -> None:
        transpose_each(self.R, 1, len(self.R), out=self.R_T)  # once, and not at every position
        copy(0.0, out=self.recalled)
        for t in range(len(self.at)):
            take_rows(self.drive, self.at[t], out=self.sums)
            if t > 0:
                matmul(self.state, self.R_T, out=self.recalled)
            next_state(self.sums, self.recalled, out=self.state)
            put_rows(self.state, self.at[t], out=self.out)
        take_rows(self.out, self.before, out=self.previous)

    @step(
        "backward",
        "Back through time",
        "{carried} = one_after({grad_drive} · {R})\n"
        "{grad_drive} = ({grad_out} + {carried}) ⊙ (1 − {out}²)",
        "A state is used twice: by the layer above, and by the next position. So the gradient is "
        "carried back from the end, through R and a slope at each position, and fades or grows.",
        "{carried}[n,t,j] = Σ_i {R}[i,j] × {grad_drive}[n,t+1,i]\n"
        "{grad_drive} = ({grad_out} + {carried}) ⊙ (1 − {out}²)",
    )
    def back_through_time(self) -> None:
        copy(0.0, out=self.carry)
        for t in range(len(self.at) - 1, -1, -1):
            put_rows(self.carry, self.at[t], out=self.carried)
            take_rows(self.grad_out, self.at[t], out=self.sums)
            take_rows(self.out, self.at[t], out=self.state)
            through_tanh(self.sums, self.carry, self.state, out=self.sums)
            put_rows(self.sums, self.at[t], out=self.grad_drive)
            if t > 0:
                matmul(self.sums, self.R, out=self.carry)

    @step(
        "backward",
        "Weight gradients",
        "{grad_W} = {grad_drive}ᵀ · {x}",
        "The same weights served every position, so their gradient is a sum over all of them.",
    )
    def weight_gradient(self) -> None:
        matmul(self.grad_drive.T, self.x, out=self.grad_W)

    @step(
        "backward",
        "Recurrent weight gradients",
        "{grad_R} = {grad_drive}ᵀ · {previous}",
        "What R carried at each position was the state before it.",
        "{grad_R}[i,j] = Σ_nt {grad_drive}[n,t,i] × {out}[n,t−1,j]",
    )
    def recurrent_gradient(self) -> None:
        matmul(self.grad_drive.T, self.previous, out=self.grad_R)

    @step(
        "backward",
        "Bias gradients",
        "{grad_b} = Σ {grad_drive}",
        "The bias was added at every position, so the gradients of all of them add up.",
    )
    def bias_gradient(self) -> None:
        column_sums(self.grad_drive, out=self.grad_b)

    @step(
        "backward",
        "Back along the weights",
        "{grad_x} = {grad_drive} · {W}",
        "Each position's input collects the gradients of all the sums that it fed.",
    )
    def gradient_below(self) -> None:
        matmul(self.grad_drive, self.W, out=self.grad_x)


class Recurrent(Layer):
    """Reads a sequence in order, and keeps a state that each position updates."""

    label: ClassVar = "Recurrent"
    node: ClassVar[type[Node]] = RecurrentNode
    sums_per_unit: ClassVar = 1
    operator: ClassVar = "RNN"  # in PyTorch and in ONNX
    onnx_order: ClassVar[tuple[int, ...]] = (0,)  # of the parts of the sums

    kind: Literal["recurrent"]
    units: int = Field(default=32, ge=1, le=limits.UNITS, description="The size of the state.")

    def shape_after(self, below: Shape) -> Shape:
        return sequence(below)[0], self.units

    def parameters(self, below: Shape) -> list[Parameter]:
        width = self.sums_per_unit * self.units
        return [
            Parameter("weights", "W", (width, below[1])),
            Parameter("recurrent_weights", "R", (width, self.units)),
            Parameter("biases", "b", (width,), "bias"),
        ]

    def cells(self, below: Shape) -> int:
        return below[0] * self.units * (1 + self.sums_per_unit)

    def torch(self, below: Shape) -> TorchForm:
        return TorchForm(
            f"nn.{self.operator}({below[1]}, {self.units}, batch_first=True)",
            "{it}({x})[0]",
            {
                "weights": ".weight_ih_l0",
                "recurrent_weights": ".weight_hh_l0",
                "biases": ".bias_ih_l0",
            },
            doubles={"biases": ".bias_hh_l0"},
        )

    def onnx(self, graph: OnnxGraph, x: str, below: Shape) -> str:
        rows = (self.units * np.array(self.onnx_order)[:, None] + np.arange(self.units)).ravel()
        W, R, b = (graph.arrays[letter][None, rows] for letter in "WRb")
        tensors = (
            graph.tensor("W", W),
            graph.tensor("R", R),
            graph.tensor("b", np.hstack([b, 0 * b])),
        )
        by_position = graph.transpose(x, 1, 0, 2)
        states = graph.add(self.operator, by_position, *tensors, hidden_size=self.units)
        return graph.reshape(graph.transpose(states, 2, 0, 1, 3), *self.shape_after(below))


# Mistakes

CARRY = "∇s(t) = ∇a(t) + Rᵀ · ∇z(t+1)"
RECURRENCE = Need(RecurrentNode, "This network has no recurrent layer.", lambda n: len(n.at) > 1)


@mistake(
    RecurrentNode.back_through_time,
    "Carry dropped",
    "Each position takes the gradient from above, but not what the next position sends back.",
    "∇s(t) = ∇a(t)",
    CARRY,
    RECURRENCE,
)
def carry_dropped(node: RecurrentNode, usual: Usual) -> None:
    usual.step(node.changed(R=0 * node.R))


@mistake(
    RecurrentNode.back_through_time,
    "Recurrent weights not transposed",
    "The carry goes back through R instead of Rᵀ, which raises no error, since R is square.",
    "∇s(t) = ∇a(t) + R · ∇z(t+1)",
    CARRY,
    RECURRENCE,
    Need(RecurrentNode, "No recurrent matrix is square.", lambda n: len(n.R) == len(n.R.T) > 1),
)
def recurrence_not_transposed(node: RecurrentNode, usual: Usual) -> None:
    usual.step(node.changed(R=node.R.T) if len(node.R) == len(node.R.T) else node)


@mistake(
    RecurrentNode.recurrent_gradient,
    "State off by one",
    "The gradient of R uses the state that a position made, and not the one that it was given.",
    "∇R = Σ_t ∇z(t) · s(t)ᵀ",
    "∇R = Σ_t ∇z(t) · s(t−1)ᵀ",
    RECURRENCE,
)
def state_off_by_one(node: RecurrentNode, usual: Usual) -> None:
    usual.step(node.changed(previous=node.out))
