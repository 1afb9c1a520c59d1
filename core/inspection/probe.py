"""Both passes over the rows that stand for the whole training set."""

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.network.backward import backward
from backprop_playground.core.network.forward import cost, forward
from backprop_playground.core.network.record import Record, record_of
from backprop_playground.core.runs.health import probe_rows
from backprop_playground.core.runs.moment import Moment


@np.errstate(all="ignore")
def probe(moment: Moment) -> Record:
    """Without dropout, penalty or mean, so that each row's deltas are those of its own loss."""
    network = moment.network._replace(mean=False, l1=0.0, l2=0.0)
    rows, train = probe_rows(moment), moment.data.train
    record = record_of(network, train.inputs[rows], train.targets[rows])
    record.grad_h[0] = record.grad_h[0][:0]
    forward(network, record)
    cost(network, record)
    backward(network, record, moment.rule)
    return record


@np.errstate(all="ignore")
def typical_size(values: Array) -> float:
    """The root mean square."""
    return float(np.sqrt(np.square(values, dtype=np.float64).mean()))
