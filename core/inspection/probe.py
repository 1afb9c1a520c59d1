"""Both passes over the rows that stand for the whole training set."""

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.health import probe_rows
from backprop_playground.core.runs.moment import Moment


def probe(moment: Moment) -> Record:
    rows, train = probe_rows(moment), moment.data.train
    return moment.trace_each(train.inputs[rows], train.targets[rows], to_inputs=False)


@np.errstate(all="ignore")
def typical_size(values: Array) -> float:
    """The root mean square."""
    return float(np.sqrt(np.square(values, dtype=np.float64).mean()))
