"""Checkpoints: any past step is the checkpoint before it, plus a replay."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.trainer import Trainer

AUTOMATIC_BYTES = 32_000_000
AUTOMATIC_COUNT = 1_000
BYTES_PER_SECOND = 10_000_000

# "change" is to the settings or the data, "edit" to the parameters. Only "auto" can be replayed
# from an earlier checkpoint, so only those are ever dropped.
Kind = Literal["start", "change", "edit", "auto"]


class Checkpoint(NamedTuple):
    moment: Moment
    kind: Kind


@dataclass(frozen=True, eq=False)
class Timeline:
    checkpoints: tuple[Checkpoint, ...]  # one a step at most, holding all that step's changes
    interval: float = 0.03  # seconds of training between automatic checkpoints

    def is_due(self, moment: Moment, seconds: float) -> bool:
        """Whether this much training calls for a checkpoint. Large ones would soon be thinned."""
        return seconds >= max(self.interval, state_bytes(moment) / BYTES_PER_SECOND)

    def with_checkpoint(self, moment: Moment, kind: Kind) -> "Timeline":
        earlier, last = self.checkpoints, self.checkpoints[-1]
        if last.moment.step == moment.step:
            earlier = earlier[:-1]
            if last.kind == "edit" or (last.kind == "start" and kind == "change"):
                kind = last.kind
        # A fresh copy leaves behind whatever the moment has cached.
        return Timeline((*earlier, Checkpoint(replace(moment), kind)), self.interval).thinned()

    def thinned(self) -> "Timeline":
        """Over budget, drop every other automatic checkpoint and make them half as often."""
        automatic = [it.moment for it in self.checkpoints if it.kind == "auto"]
        if len(automatic) <= 2:
            return self
        if len(automatic) <= min(AUTOMATIC_COUNT, AUTOMATIC_BYTES // state_bytes(automatic[-1])):
            return self
        dropped = set(automatic[::2])
        kept = tuple(it for it in self.checkpoints if it.moment not in dropped)
        return Timeline(kept, 2 * self.interval)

    def until(self, step: int) -> "Timeline":
        count = bisect_right(self.checkpoints, step, key=lambda it: it.moment.step)
        return Timeline(self.checkpoints[:count], self.interval)


def state_bytes(moment: Moment) -> int:
    return moment.theta.nbytes + moment.memory.nbytes


def replay(moment: Moment, step: int) -> Moment:
    """Train on from a checkpoint to a step that the run has reached before."""
    if moment.step >= step:
        return moment
    trainer = Trainer(moment)
    while moment.step < step:
        moment, _, divergence = trainer.stretch(moment, step - moment.step)
        if divergence:  # only if another machine's rounding took the run further
            break
    return moment
