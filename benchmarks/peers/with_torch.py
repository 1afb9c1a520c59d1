"""PyTorch, eager, with its fused optimisers and no DataLoader."""

import torch

from backprop_playground.core.arrays import Indices
from benchmarks.peers import Layers
from benchmarks.support.workloads import Workload

torch.set_num_threads(1)

ACTIVATIONS = {"tanh": torch.tanh_, "relu": torch.relu_}
OPTIMIZERS = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}


class Trainer:
    def __init__(self, workload: Workload, layers: Layers) -> None:
        self.inputs = torch.tensor(workload.inputs)
        self.labels = torch.tensor(workload.targets.argmax(axis=1))
        self.activation = ACTIVATIONS[workload.activation]
        self.parameters = [
            [torch.tensor(array, requires_grad=True) for array in layer] for layer in layers
        ]
        self.optimizer = OPTIMIZERS[workload.optimizer](
            [tensor for layer in self.parameters for tensor in layer],
            lr=workload.learning_rate,
            fused=True,
        )

    def train(self, batches: Indices) -> None:
        *hidden, output = self.parameters
        for rows in torch.from_numpy(batches):
            h = self.inputs.index_select(0, rows)
            for W, b in hidden:
                h = self.activation(torch.nn.functional.linear(h, W, b))
            logits = torch.nn.functional.linear(h, *output)
            cost = torch.nn.functional.cross_entropy(logits, self.labels.index_select(0, rows))
            self.optimizer.zero_grad()
            cost.backward()
            self.optimizer.step()

    def layers(self) -> Layers:
        return [(W.detach().numpy(), b.detach().numpy()) for W, b in self.parameters]
