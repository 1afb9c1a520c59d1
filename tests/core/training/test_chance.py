"""Shuffles and dropout masks."""

import numpy as np
import pytest

from backprop_playground.core.runs.run import Run
from tests.core.random_runs import random_run


def next_epoch(run):
    batches, epoch = [], run.now.epoch
    while run.now.epoch == epoch:
        batches.append(run.now.batch_rows.tolist())
        run.advance(steps=1)
    return batches


def test_without_shuffling_rows_come_in_order_with_a_short_last_batch():
    run = random_run(rows=7, batch_size=3, shuffle=False)
    assert next_epoch(run) == next_epoch(run) == [[0, 1, 2], [3, 4, 5], [6]]


def test_every_epoch_uses_each_row_once_in_a_new_order():
    run = random_run(rows=20, batch_size=6)
    orders = [tuple(np.concatenate(next_epoch(run))) for _ in range(5)]
    assert all(sorted(order) == list(range(20)) for order in orders)
    assert len(set(orders)) == 5


def test_a_new_batch_size_carries_on_with_the_rows_that_are_left():
    run = random_run(rows=10, batch_size=3, shuffle=False)
    run.advance(steps=1)
    run.change_training({"batch_size": 4})
    assert next_epoch(run) == [[3, 4, 5, 6], [7, 8, 9]]
    assert next_epoch(run) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


def test_every_row_is_as_likely_in_every_place():
    orders = random_run(rows=5).now.row_order(epochs=10_000).reshape(-1, 5)
    shares = (orders[:, :, None] == np.arange(5)).mean(axis=0)
    np.testing.assert_allclose(shares, 0.2, atol=0.02)


def test_another_seed_gives_other_weights_and_batches_on_the_same_data():
    one, other = Run({"seed": 1}).now, Run({"seed": 2}).now
    assert (one.data.train.inputs == other.data.train.inputs).all()
    assert (one.network.W[1] != other.network.W[1]).all()
    assert one.batch_rows.tolist() != other.batch_rows.tolist()


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_is_inverted_and_independent_between_layers_and_steps(rate):
    run = random_run((2, 100, 100, 2), rows=200, dropout=rate)
    masks = run.now.trace().mask[1:3]
    run.advance(steps=1)
    masks = np.reshape(masks + run.now.trace().mask[1:3], (4, -1))
    assert np.unique(masks) == pytest.approx([0, 1 / (1 - rate)])
    assert (masks == 0).mean(axis=1) == pytest.approx([rate] * 4, abs=0.015)
    np.testing.assert_allclose(np.corrcoef(masks), np.eye(4), atol=0.03)


def test_dropout_is_off_when_the_network_is_evaluated():
    dropping, plain = random_run(dropout=0.5).now, random_run().now
    inputs = plain.data.train.inputs
    assert (dropping.predict(inputs) == plain.predict(inputs)).all()
    assert dropping.scores == plain.scores
