"""scikit-learn's MLPClassifier: one `fit` over all the batches, laid end to end."""

import warnings

from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from backprop_playground.core.arrays import Indices
from benchmarks.peers import Layers
from benchmarks.support.workloads import Workload


class Trainer:
    def __init__(self, workload: Workload, layers: Layers) -> None:
        self.workload = workload
        self.model = MLPClassifier(
            hidden_layer_sizes=workload.sizes[1:-1],
            activation=workload.activation,
            solver=workload.optimizer,
            batch_size=workload.batch_size,
            learning_rate_init=workload.learning_rate,
            alpha=0,
            momentum=0,
            max_iter=1,
            n_iter_no_change=10**9,
            shuffle=False,
            warm_start=True,
        )
        # A first fit makes the attributes that are replaced here.
        self._fit(slice(None))
        self.model.coefs_ = [W.T.copy() for W, _ in layers]
        self.model.intercepts_ = [b.copy() for _, b in layers]
        # Left alone it would give two classes one logistic unit, which is another network.
        self.model.out_activation_ = "softmax"

    def train(self, batches: Indices) -> None:
        self._fit(batches.ravel())

    def layers(self) -> Layers:
        return [(W.T, b) for W, b in zip(self.model.coefs_, self.model.intercepts_, strict=True)]

    def _fit(self, rows: Indices | slice) -> None:
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with quiet, config_context(assume_finite=True):
            self.model.fit(self.workload.inputs[rows], self.workload.targets[rows])
