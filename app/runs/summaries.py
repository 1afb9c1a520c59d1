"""Summaries as JSON. What was given in a spec can be megabytes, so it is written out only once."""

from backprop_playground.app.schemas.summary import Summary
from backprop_playground.app.storage.parts import GIVEN
from backprop_playground.core.spec import Spec


class SummaryWriter:
    """For the summaries of one run."""

    def __init__(self) -> None:
        self._spec: Spec | None = None
        self._given = b""

    def json(self, summary: Summary) -> bytes:
        spec, old = summary.spec, self._spec
        if not old or any(getattr(spec, name) is not getattr(old, name) for name in GIVEN):
            self._spec, self._given = spec, spec.model_dump_json(include=GIVEN).encode()[1:-1]
        head = summary.model_dump_json(exclude={"spec"}).encode()[:-1]
        settings = spec.model_dump_json(exclude=GIVEN).encode()[1:]
        return b"".join([head, b',"spec":{', self._given, b",", settings, b"}"])
