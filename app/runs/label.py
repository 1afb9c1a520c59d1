"""What the server knows of a run and the core does not, and the summary made of the two."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from backprop_playground.app.schemas.summary import (
    DivergenceAnswer,
    ListedNetwork,
    Parent,
    ScoreAnswer,
    Summary,
)
from backprop_playground.app.storage.database import new_id
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.run import Run

now = partial(datetime.now, UTC)


@dataclass(frozen=True)
class Label:
    name: str | None = None
    draft: bool = False
    parent: Parent | None = None
    scratch: bool = False
    id: str = field(default_factory=new_id)
    created: datetime = field(default_factory=now)
    updated: datetime = field(default_factory=now)

    @classmethod
    def of(cls, it: ListedNetwork) -> "Label":
        return cls(it.name, it.draft, it.parent, it.scratch, it.id, it.created, it.updated)

    def summary(self, run: Run, moment: Moment, exact: bool = True) -> Summary:
        # On images and sequences, scoring all the training rows would take hundreds of steps' time.
        is_slow = moment.network.architecture.shares_weights
        rows = moment.estimate_rows if is_slow or not exact else None
        if rows:
            train, test, penalty = (
                moment.quick_scores if exact and not self.draft else moment.estimate
            )
        else:
            train, test, penalty = moment.scores
        divergence = run.divergence if moment.step == run.now.step else None
        return Summary(
            **vars(self),
            step=moment.step,
            epoch=moment.epoch,
            train=ScoreAnswer(**train._asdict()),
            test=ScoreAnswer(**test._asdict()) if test else None,
            estimate_rows=rows,
            penalty=penalty,
            divergence=DivergenceAnswer(**divergence._asdict()) if divergence else None,
            latest_step=run.now.step,
            steps_per_epoch=moment.steps_per_epoch,
            sizes=moment.network.sizes,
            shapes=moment.network.architecture.shapes,
            spec=moment.spec,
        )
