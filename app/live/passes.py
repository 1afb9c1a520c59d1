"""The passes that one frame draws on. Each is made when first needed, and at most once."""

from dataclasses import dataclass

from backprop_playground.app.live.scene import Scene
from backprop_playground.app.live.tensors import Sample
from backprop_playground.core.caching import once
from backprop_playground.core.inspection.influence import follow
from backprop_playground.core.network.record import Record
from backprop_playground.core.runs.moment import Moment


@dataclass
class Passes:
    moment: Moment
    scene: Scene
    allowance: float
    followed: tuple[int, str, bool]  # a row, text in its place, and whether gradients are shown

    @once
    def grid(self) -> Record:
        """Forward, over the plane."""
        return self.moment.run_forward(self.scene.grid(self.allowance))

    @once
    def batch(self) -> Record:
        """Forward and backward, on the next mini-batch."""
        return self.moment.trace()

    @once
    def probe(self) -> Record:
        """Forward and backward, on rows from all over the training set, each for its own loss."""
        train, rows = self.moment.data.train, self.scene.probe_rows
        return self.moment.trace_each(train.inputs[rows], train.targets[rows])

    @once
    def sample(self) -> Sample:
        """Forward and backward, on the row or the text that the page follows."""
        (row, text, gradients), data = self.followed, self.moment.data
        rows = [row % len(data.train)]
        inputs, targets = data.train.inputs[rows], data.train.targets[rows]
        if self.scene.letters and (text := self.scene.usable(text)[0]):
            inputs, targets = self.scene.letters.rows([text])
        return Sample(follow(self.moment, inputs, targets, in_batch=gradients), data)
