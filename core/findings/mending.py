"""Carrying out a mend."""

from typing import Any

import numpy as np

from backprop_playground.core.data.preparation import Scaling
from backprop_playground.core.data.spec import InlineData
from backprop_playground.core.findings.finding import Mend
from backprop_playground.core.findings.trial import Trial
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.run import Run


def mended(run: Run, mend: Mend, moment: Moment | None = None) -> Run:
    """A new run with the mend applied. `moment` is the one that the finding was about."""
    moment = moment or run.now
    training = moment.spec.training.model_dump() | mend.changes.get("training", {})
    if mend.at is not None:
        fork = run.fork(mend.at)
        fork.change_training(training)
        return fork
    changes = mend.changes | {"training": training}
    if "data" in changes:
        changes["data"] = changed_data(moment, changes["data"])
    fresh = Run(dict(moment.spec) | changes, run.tables)
    if training["learning_rate"]:
        rate = Trial(fresh.now).lowered(training["learning_rate"])
        fresh.change_training({"learning_rate": rate})
    return fresh


def changed_data(moment: Moment, changes: dict[str, Any]) -> dict[str, Any]:
    """The data's spec with these changes. Inline rows have no `scale`, so they are rewritten."""
    data = moment.data
    if not isinstance(data.spec, InlineData):
        return dict(data.spec) | changes
    spec = dict(data.spec) | {"extent": None}
    for name in ("inputs", "targets") if data.task == "regression" else ("inputs",):
        scaling = Scaling.fit(np.array(spec[name]))
        for field in (name, f"test_{name}"):
            if spec[field]:
                spec[field] = scaling.apply_in_place(np.array(spec[field])).tolist()
    return spec
