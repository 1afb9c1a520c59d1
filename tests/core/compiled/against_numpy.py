"""Run as a program: each kernel, compiled for the processor that Numba is told of, beside NumPy."""

from itertools import product

import numba
import numpy as np

from backprop_playground.core.compiled import bridge, build, memory
from backprop_playground.core.formulas import kernels
from backprop_playground.core.formulas.activations import ACTIVATIONS, activate, differentiate
from backprop_playground.core.formulas.chance import draw_mask
from backprop_playground.core.formulas.softmax import softmax

# Around every register's and tile's edge, and past a panel's depth and a block's height.
SIZES = [1, 3, 4, 7, 8, 9, 16, 17, 33, 70]
PRODUCTS = [*product(SIZES[::2], SIZES[1::3], SIZES), (40, 300, 100), (1100, 9, 5), (520, 130, 70)]
PRODUCTS += [(64, 500, 100), (8, 3000, 9), (32, 270, 260)]  # better done as their transposes
SPARSE = [(150, 130, 300), (16, 700, 200), (131, 64, 520), (260, 90, 129)]


def products(left, right, right_T, left_T, biases, out):
    kernels.matmul(left, right, out=out[0])
    kernels.matmul(left_T.T, right, out=out[1])
    kernels.matmul(left, right_T.T, out=out[2])
    kernels.affine(left, right_T, biases, out=out[3])


def the_rest(matrix, rows, choice, out, vectors):
    activate(choice, matrix, out=out[0])
    differentiate(choice, matrix, out=out[1])
    softmax(matrix, out[2], vectors[0], out[3])
    kernels.column_sums(matrix, out=out[4][:1])
    kernels.take_rows(matrix, rows, out=out[5])
    kernels.put_rows(matrix, rows, out=out[6])
    kernels.add_rows(matrix, rows, out=out[7])
    kernels.transpose_each(matrix, 1, len(matrix), out=out[8])
    draw_mask(3, 5, 7, 2**31, 2.0, out=out[9])
    vectors[1][0] = kernels.length(vectors[0]) + kernels.total(vectors[0])


def overlapping(matrix, pieces, rows, taken, out):
    kernels.take_rows(matrix, rows, out=taken)
    kernels.put_rows(pieces, rows, out=out[0])
    kernels.add_rows(pieces, rows, out=out[1])


def factors(left, right, biases):
    return left, right, right.T.copy(), left.T.copy(), biases


def check_skipping_zeros(compiled, left, right, biases):
    def result(left, right):
        out = np.empty((4, len(left), right.shape[1]), left.dtype)
        compiled(*factors(left, right, biases), out)
        return out

    whole = result(left, right)
    lines = [result(left[n : n + 1], right)[:2] for n in range(len(left))]  # too small to skip any
    assert whole[:2].tobytes() == np.hstack(lines).tobytes()
    unused = right.copy()
    unused[0, :8] = np.nan  # it meets only zeros, so this shows that they were skipped
    assert result(left, unused)[:2].tobytes() == whole[:2].tobytes()
    left[3, 5] = np.nan
    assert np.isnan(result(left, right)[:, 3]).all()


def compare(function, compiled, given, results, tolerance):
    """The results stand between guards, which a kernel that writes too far would spoil."""
    rooms = [[np.ones(np.prod(it) + 64, given[0].dtype) for it in results] for _ in range(2)]
    for call, own in zip((function, compiled), rooms, strict=True):
        call(*given, *(room[32:-32].reshape(it) for room, it in zip(own, results, strict=True)))
    for expected, actual in zip(*rooms, strict=True):
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=str(results))


def main():
    random, compile_ = np.random.default_rng(0), numba.njit(**bridge.OPTIONS)
    for precision, tolerance in (("float32", 1e-4), ("float64", 1e-12)):
        build.link(precision)
        compiled = compile_(products)
        for rows, depth, columns in PRODUCTS + SPARSE:
            shapes = (rows, depth), (depth, columns), (1, columns)
            left, right, biases = (random.normal(size=it).astype(precision) for it in shapes)
            if is_sparse := (rows, depth, columns) in SPARSE:
                left[left < 1] = left[:, 0] = 0
            given = factors(left, right, biases)
            compare(products, compiled, given, [(4, rows, columns)], tolerance)
            if is_sparse:
                check_skipping_zeros(compiled, left, right, biases)
        compiled = compile_(overlapping)
        for columns, run in product([1, 3, 4, 8, 16], [2, 3, 5]):
            shapes = (20, columns), (30, run * columns)
            matrix, pieces = (random.normal(size=it).astype(precision) for it in shapes)
            given = matrix, pieces, random.integers(-1, 21 - run, 30)
            compare(overlapping, compiled, given, [pieces.shape, (2, *matrix.shape)], tolerance)
        compiled = compile_(the_rest)
        for n, (rows, columns) in enumerate(product(SIZES[1::3], SIZES)):
            matrix = (3 * random.normal(size=(rows, columns))).astype(precision)
            given = matrix, random.integers(-1, rows, rows), n % len(ACTIVATIONS)
            compare(the_rest, compiled, given, [(10, rows, columns), (2, rows)], tolerance)
    print(memory.REGISTER_BYTES)


if __name__ == "__main__":
    main()
