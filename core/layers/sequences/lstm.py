"""An LSTM: a recurrent layer with a cell, along which a gradient can travel far.

Only the two walks through time differ from recurrent.py.
"""

from typing import Any, ClassVar, Literal

import numpy as np

from backprop_playground.core.formulas.activations import sigmoid
from backprop_playground.core.formulas.kernels import (
    add,
    copy,
    elementwise,
    matmul,
    put_rows,
    take_rows,
    transpose_each,
)
from backprop_playground.core.formulas.shapes import Shape
from backprop_playground.core.layers.layer import Parameter
from backprop_playground.core.layers.node import step
from backprop_playground.core.layers.sequences.recurrent import Recurrent, RecurrentNode

GATES = {"i": "sigmoid", "f": "sigmoid", "g": "tanh", "o": "sigmoid"}


@elementwise
def cell(i: Any, f: Any, g: Any, o: Any, c_before: Any) -> tuple[Any, ...]:
    """From the four sums to the gates, the new cell, its tanh, and the new state."""
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    c = f * c_before + i * g
    squashed = np.tanh(c)
    return i, f, g, o, c, squashed, o * squashed


@elementwise
def through_cell(
    grad_s: Any, cell_carry: Any, i: Any, f: Any, g: Any, o: Any, squashed: Any, c_before: Any
) -> tuple[Any, ...]:
    """The gradients of the four sums, of this cell, and of the cell before."""
    grad_c = cell_carry + grad_s * o * (1 - squashed * squashed)
    return (
        grad_c * g * i * (1 - i),
        grad_c * c_before * f * (1 - f),
        grad_c * i * (1 - g * g),
        grad_s * squashed * o * (1 - o),
        grad_c,
        grad_c * f,
    )


class LSTMNode(RecurrentNode):
    """The gates and the cell are indexed by position first, and then by sample."""

    letters: ClassVar = (
        RecurrentNode.letters
        | {it: f"{it}(k)" for it in "ifgoc"}
        | {f"z{it}": f"z_{it}(k)" for it in GATES}
        | {"c_before": "c′(k)"}
    )

    def set_up(self) -> None:
        super().set_up()
        positions, (samples, units) = len(self.at), self.state.shape
        self.i, self.f, self.g, self.o, self.squashed, self.grad_c = (
            self.array(positions, samples, units) for _ in range(6)
        )
        cells = self.array(positions + 1, samples, units)
        cells[0] = 0
        self.c, self.c_before = cells[1:], cells[:-1]
        self.quarters = np.arange(4 * samples).reshape(samples, 4).T.copy()  # of a row of sums
        self.z, self.cell_carry = self.array(4, samples, units), self.array(samples, units)

    @step(
        "forward",
        "Forward through time",
        "{previous} = one_before({out})\n"
        "{i} = sigmoid(first({drive} + {previous} · {R}ᵀ))\n"
        "{f} = sigmoid(second({drive} + {previous} · {R}ᵀ))\n"
        "{g} = tanh(third({drive} + {previous} · {R}ᵀ))\n"
        "{o} = sigmoid(fourth({drive} + {previous} · {R}ᵀ))\n"
        "{c} = {f} ⊙ {c_before} + {i} ⊙ {g}\n"
        "{out} = {o} ⊙ tanh({c})",
        "The sums come in four parts. The gate f decides how much of the cell to keep, i how much "
        "of the news g to add, and o how much of the cell to show.",
        "".join(
            f"{{{gate}}}[n,t,u] = {g}({{drive}}[n,t,u+{part}×{{units}}] "
            f"+ Σ_j {{R}}[u+{part}×{{units}},j] × {{out}}[n,t−1,j])\n"
            for part, (gate, g) in enumerate(GATES.items())
        )
        + "{c}[n,t,u] = {f}[n,t,u] × {c}[n,t−1,u] + {i}[n,t,u] × {g}[n,t,u]\n"
        "{out} = {o} ⊙ tanh({c})",
    )
    def through_time(self) -> None:
        i, f, g, o, c, z = self.i, self.f, self.g, self.o, self.c, self.z
        transpose_each(self.R, 1, len(self.R), out=self.R_T)  # once, and not at every position
        copy(0.0, out=self.recalled)
        for t in range(len(self.at)):
            take_rows(self.drive, self.at[t], out=self.sums)
            if t > 0:
                matmul(self.state, self.R_T, out=self.recalled)
            add(self.sums, self.recalled, out=self.sums)
            for part in range(4):
                take_rows(self.sums, self.quarters[part], out=z[part])
            results = i[t], f[t], g[t], o[t], c[t], self.squashed[t], self.state
            cell(z[0], z[1], z[2], z[3], self.c_before[t], out=results)
            put_rows(self.state, self.at[t], out=self.out)
        take_rows(self.out, self.before, out=self.previous)

    @step(
        "backward",
        "Back through time",
        "{carried} = one_after({grad_drive} · {R})\n"
        "{grad_c} = one_after({grad_c} ⊙ {f}) + ({grad_out} + {carried}) ⊙ {o} ⊙ (1 − tanh({c})²)\n"
        "{grad_drive} = side_by_side({grad_c} ⊙ {g} ⊙ {i} ⊙ (1 − {i}), "
        "{grad_c} ⊙ {c_before} ⊙ {f} ⊙ (1 − {f}), {grad_c} ⊙ {i} ⊙ (1 − {g}²), "
        "({grad_out} + {carried}) ⊙ tanh({c}) ⊙ {o} ⊙ (1 − {o}))",
        "The cell's gradient goes from one position to the one before multiplied by f alone, with "
        "no weights and no slope. While f stays near 1, it lasts.",
        "{carried}[n,t,j] = Σ_i {R}[i,j] × {grad_drive}[n,t+1,i]\n"
        "{grad_c}[n,t,u] = {grad_c}[n,t+1,u] × {f}[n,t+1,u] + ({grad_out}[n,t,u] "
        "+ {carried}[n,t,u]) × {o}[n,t,u] × (1 − tanh({c}[n,t,u])²)\n"
        "{grad_zi} = {grad_c} ⊙ {g} ⊙ {i} ⊙ (1 − {i})\n"
        "{grad_zf} = {grad_c} ⊙ {c_before} ⊙ {f} ⊙ (1 − {f})\n"
        "{grad_zg} = {grad_c} ⊙ {i} ⊙ (1 − {g}²)\n"
        "{grad_zo} = ({grad_out} + {carried}) ⊙ tanh({c}) ⊙ {o} ⊙ (1 − {o})\n"
        "{grad_drive}[n,t,k] = {grad_zi}[n,t,k] + {grad_zf}[n,t,k−{units}] "
        "+ {grad_zg}[n,t,k−2×{units}] + {grad_zo}[n,t,k−3×{units}]",
    )
    def back_through_time(self) -> None:
        i, f, g, o, squashed, z = self.i, self.f, self.g, self.o, self.squashed, self.z
        grad_s, cell_carry = self.state, self.cell_carry
        copy(0.0, out=self.carry)
        copy(0.0, out=cell_carry)
        for t in range(len(self.at) - 1, -1, -1):
            put_rows(self.carry, self.at[t], out=self.carried)
            take_rows(self.grad_out, self.at[t], out=grad_s)
            add(grad_s, self.carry, out=grad_s)
            results = z[0], z[1], z[2], z[3], self.grad_c[t], cell_carry
            through_cell(
                grad_s,
                cell_carry,
                i[t],
                f[t],
                g[t],
                o[t],
                squashed[t],
                self.c_before[t],
                out=results,
            )
            for part in range(4):
                put_rows(z[part], self.quarters[part], out=self.sums)
            put_rows(self.sums, self.at[t], out=self.grad_drive)
            if t > 0:
                matmul(self.sums, self.R, out=self.carry)


class LSTM(Recurrent):
    """A recurrent layer whose gates decide what to keep, so that it can remember for long."""

    label: ClassVar = "LSTM"
    node: ClassVar = LSTMNode
    sums_per_unit: ClassVar = 4
    operator: ClassVar = "LSTM"
    onnx_order: ClassVar = (0, 3, 1, 2)  # i, o, f, g

    kind: Literal["lstm"]  # type: ignore[assignment]

    def parameters(self, below: Shape) -> list[Parameter]:
        """The gate f starts open, at 0.95. From a half, the gradient would fade as in an RNN."""
        *weights, biases = super().parameters(below)
        return [*weights, biases._replace(start=(0, 3, 0, 0))]
