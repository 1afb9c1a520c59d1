"""The few array operations that everything else is written in. Each writes into `out`.

Called from Python they are the plain NumPy below. In the compiled step loop, core/compiled
gives each one a vectorised body and compiles whatever is marked `@jitable` as it stands.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from backprop_playground.core.arrays import Array, Indices

Formula = Callable[..., Any]
Kernel = Callable[..., None]
Function = TypeVar("Function", bound=Formula)
Out = Array | tuple[Array, ...]  # a formula fills as many of a tuple as it returns

JITABLE: list[Formula] = []
ELEMENTWISE: dict[Kernel, Formula] = {}
BROADCASTING: dict[Kernel, Formula] = {}
CHOICES: dict[Kernel, list[Formula]] = {}


def jitable(function: Function) -> Function:
    """Mark a function as part of the step loop, without importing the compiler."""
    JITABLE.append(function)
    return function


def write(result: Any, out: Out) -> None:
    if isinstance(out, tuple):
        for array, values in zip(out, result, strict=False):
            array[...] = values
    else:
        out[...] = result


def elementwise(formula: Formula) -> Kernel:
    """kernel(*operands, out), for numbers and arrays of out's shape."""

    def kernel(*operands: Any, out: Out) -> None:
        write(formula(*operands), out)

    ELEMENTWISE[kernel] = formula
    return kernel


def broadcasting(formula: Formula) -> Kernel:
    """Like `elementwise`, but a matrix of one row serves all rows, and a vector has a number
    for each row."""

    def kernel(*operands: Any, out: Out) -> None:
        write(formula(*(it[:, None] if np.ndim(it) == 1 else it for it in operands)), out)

    BROADCASTING[kernel] = formula
    return kernel


def one_of(formulas: Iterable[Formula]) -> Kernel:
    """kernel(choice, *operands, out): elementwise, by the table entry at position `choice`."""
    table = list(formulas)

    def kernel(choice: int, *operands: Any, out: Out) -> None:
        write(table[choice](*operands), out)

    CHOICES[kernel] = table
    return kernel


copy = elementwise(lambda values: values)
add = elementwise(operator.add)
multiply = elementwise(operator.mul)
exp = elementwise(np.exp)
scale_rows = broadcasting(operator.mul)
subtract_from_rows = broadcasting(operator.sub)
divide_rows = broadcasting(operator.truediv)


def affine(inputs: Array, weights: Array, biases: Array, out: Array) -> None:
    """inputs · weightsᵀ + biases"""
    np.dot(inputs, weights.T, out)
    out += biases


def matmul(left: Array, right: Array, out: Array) -> None:
    np.dot(left, right, out)


def column_sums(matrix: Array, out: Array) -> None:
    np.add.reduce(matrix, axis=0, out=out, keepdims=True)


def row_sums(matrix: Array, out: Array) -> None:
    np.einsum("ij->i", matrix, out=out)  # several times faster than sum(axis=1) on short rows


def sums(matrix: Array, out: Array) -> None:
    """Of each row into a vector, or of each column into one row."""
    (row_sums if out.ndim == 1 else column_sums)(matrix, out)


def row_maxima(matrix: Array, out: Array) -> None:
    np.maximum.reduce(matrix.T.copy(), axis=0, out=out)  # likewise, against max(axis=1)


def total(vector: Array) -> float:
    return float(vector.sum())


def length(vector: Array) -> float:
    """The Euclidean norm, in float64 so that large float32 gradients do not overflow it."""
    return float(np.linalg.norm(vector.astype(np.float64, copy=False)))


def pieces_of(matrix: Array, width: int) -> Array:
    """A view, with a piece in each row. Narrow pieces cut the matrix's rows up. A wide piece
    starts at each row and runs on into those after it."""
    if width <= matrix.shape[-1]:
        return matrix.reshape(-1, width)
    runs = np.lib.stride_tricks.sliding_window_view(matrix.ravel(), width, writeable=True)
    return runs[:: matrix.shape[-1]]


def take_rows(matrix: Array, rows: Indices | Array, out: Array) -> None:
    """Cuts `out` into a piece for each of `rows`, and fills each with that piece of the matrix.

    Piece −1 is zeros.
    """
    if rows.size:
        rows, pieces = rows.astype(np.int64, copy=False).ravel(), out.reshape(rows.size, -1)
        np.take(pieces_of(matrix, pieces.shape[1]), rows, axis=0, out=pieces, mode="clip")
        pieces[np.flatnonzero(rows < 0)] = 0


def put_rows(matrix: Array, rows: Indices | Array, out: Array) -> None:
    """The reverse of `take_rows`: each piece of the matrix goes to its place in `out`."""
    if rows.size:
        rows, pieces = rows.astype(np.int64, copy=False).ravel(), matrix.reshape(rows.size, -1)
        pieces_of(out, pieces.shape[1])[rows[rows >= 0]] = pieces[rows >= 0]


def add_rows(matrix: Array, rows: Indices | Array, out: Array) -> None:
    """Like `put_rows`, but each piece is added, so that pieces may repeat or overlap."""
    if rows.size:
        bins = rows.astype(np.int64).ravel() + 1  # the first takes what came from nowhere
        pieces = matrix.reshape(rows.size, -1)
        for piece, column in zip(pieces.T, pieces_of(out, pieces.shape[1]).T, strict=True):
            column += np.bincount(bins, piece, len(column) + 1)[1:]


def transpose_each(stack: Array, blocks: int, rows: int, out: Array) -> None:
    """The stack is that many blocks of that many rows, one after another, and so is `out`."""
    if blocks:
        out.reshape(blocks, -1, rows)[...] = stack.reshape(blocks, rows, -1).mT


def each_product(left: Array, right: Array, blocks: int, out: Array) -> None:
    """left · right, for each block of these stacks."""
    np.matmul(in_blocks(left, blocks), in_blocks(right, blocks), in_blocks(out, blocks))


def each_transposed_product(left: Array, right: Array, blocks: int, out: Array) -> None:
    """leftᵀ · right, likewise."""
    np.matmul(in_blocks(left, blocks).mT, in_blocks(right, blocks), in_blocks(out, blocks))


def each_product_by_transposed(left: Array, right: Array, blocks: int, out: Array) -> None:
    """left · rightᵀ, likewise."""
    np.matmul(in_blocks(left, blocks), in_blocks(right, blocks).mT, in_blocks(out, blocks))


def in_blocks(stack: Array, blocks: int) -> Array:
    return stack.reshape(blocks, len(stack) // max(blocks, 1), stack.shape[1])


def run(calls: Iterable[Any]) -> None:
    for call in calls:
        call()


def normal_cdf(x: Any) -> Any:
    from scipy.special import ndtr  # slow to import, and only GELU needs it

    return ndtr(x)
