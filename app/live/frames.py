"""Putting frames together. A part that the page already has is left out."""

import time
from collections.abc import Callable
from typing import Any

from backprop_playground.app.live.diagram import diagram, focus
from backprop_playground.app.live.encoding import encode
from backprop_playground.app.live.messages import FrameParts
from backprop_playground.app.live.output import field, writing
from backprop_playground.app.live.passes import Passes
from backprop_playground.app.live.pointing import pointed
from backprop_playground.app.live.readings import readings
from backprop_playground.app.live.scene import Scene, allowance
from backprop_playground.app.live.tensors import flow
from backprop_playground.core.runs.history import History
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.run import Run
from backprop_playground.core.runs.work import point_seconds
from backprop_playground.core.spec import Spec

SLOW_READING_SECONDS = 0.01  # longer would make the pictures stutter
BULK: Any = {
    "parameters": True,
    "data": {"inputs", "targets", "test_inputs", "test_targets", "tokens", "text"},
}
WRITING_SECONDS = 1.0  # new lines come no faster than they can be read


class Frames:
    """The frames of one page."""

    def __init__(self) -> None:
        self._sketched = False  # a new network came quickly and coarsely
        self._scene: Scene | None = None
        self._passes: Passes | None = None
        self._spec: Spec | None = None
        # Costly readings, to be taken beside the frames. They go out with the first frame after.
        self.slow_job: Callable[[], None] | None = None
        self._late: tuple[Scene, dict[str, Any]] | None = None
        self._readings_due = self._writing_due = self._last = 0.0
        self._is_reading = False
        self._scored: tuple[Moment, bool, bool, bool] | None = None
        self._written: tuple[Moment, str] | None = None

    @property
    def has_more(self) -> bool:
        """Whether another frame of the same moment would add something."""
        return self._sketched or self._late is not None

    def make(
        self,
        run: Run,
        moment: Moment,
        view: FrameParts,
        playing: bool,
        crowded: bool,
        extra: dict[str, Any],
    ) -> bytes:
        frame: dict[str, Any] = extra | {
            "step": moment.step,
            "epoch": moment.epoch,
            "steps_per_epoch": moment.steps_per_epoch,
            "learning_rate": float(moment.learning_rates()[0]),
            "divergence": run.divergence and run.divergence._asdict(),
        }
        if moment.spec is not self._spec:
            self._spec = moment.spec
            frame["spec"] = moment.spec.model_dump(exclude=BULK)
            given = (getattr(moment.spec.data, name, None) for name in BULK["data"])
            frame["spec_is_whole"] = not (moment.spec.parameters or any(given))
            if hasattr(moment.spec.data, "text"):
                frame["spec"]["data"]["text"] = ""
        if not (self._scene and self._scene.suits(moment, view)):
            self._scene = Scene(moment, view)
            frame["scene"] = self._scene.described()
        if not (self._passes and self._passes.moment is moment):
            frame["moment"] = {}
        self._sketched = "scene" in frame and self._scene.is_slow_to_draw
        followed = view.sample, view.text, view.diagram == "gradients"
        is_hurried = playing or self._sketched
        passes = Passes(moment, self._scene, allowance(is_hurried, crowded), followed)
        if passes == self._passes:  # only the view has changed, as when hovering
            passes = self._passes
        self._passes = passes
        frame |= _pictures(passes, view)
        is_new = "scene" in frame
        frame |= self._readings(passes, view, run.history, playing, crowded, is_new)
        return encode(frame | self._writing(passes, view, hurried=is_new or not playing))

    def _readings(
        self,
        passes: Passes,
        view: FrameParts,
        history: History,
        playing: bool,
        crowded: bool,
        is_new: bool,
    ) -> dict[str, Any]:
        """Scores and charts, if they are due. Costly ones never hold a picture back."""
        now = time.monotonic()
        frame_seconds, self._last = now - self._last, now
        if late := self._late:
            self._late, self._is_reading = None, False
        # On a crowded server, moving charts end at the run's last point: one more costs much.
        up_to_date = not (playing and crowded)
        wanted = passes.moment, view.output, view.history, up_to_date

        def read() -> dict[str, Any]:
            began = time.monotonic()
            taken = readings(passes, view, history, up_to_date)
            self._readings_due = began + _reading_interval(frame_seconds, time.monotonic() - began)
            return taken

        def read_for_later() -> None:
            self._late = passes.scene, read()

        is_due = self._scored != wanted and (not playing or now >= self._readings_due)
        if is_new or (is_due and not self._is_reading):
            self._scored = wanted
            if is_new or point_seconds(passes.moment) < SLOW_READING_SECONDS:
                return read()
            self._is_reading, self.slow_job = True, read_for_later
        return late[1] if late and late[0] is passes.scene else {}

    def _writing(self, passes: Passes, view: FrameParts, hurried: bool) -> dict[str, Any]:
        moment = passes.moment
        if not (view.output and passes.scene.letters):
            return {"writing": None}
        began, is_retyped = time.monotonic(), not self._written or self._written[1] != view.text
        if self._written == (moment, view.text) or not (
            hurried or is_retyped or began >= self._writing_due
        ):
            return {}
        self._written, written = (moment, view.text), writing(passes, view.text)
        self._writing_due = began + max(WRITING_SECONDS, 10 * (time.monotonic() - began))
        return {"writing": written}


def _reading_interval(frame_seconds: float, reading_seconds: float) -> float:
    """While a network plays, scores and charts come ten times a second: more could not be read.

    They come less often where frames are few, as on a crowded server, or where they cost much.
    """
    return max(0.1, min(0.4, 3.5 * frame_seconds), 5 * reading_seconds)


def _pictures(passes: Passes, view: FrameParts) -> dict[str, Any]:
    gradients = view.diagram == "gradients"
    by_unit = passes.scene.by_unit and not view.by_sample
    return {
        "diagram": diagram(passes, gradients) if view.diagram and by_unit else None,
        "flow": _flow(passes, view, gradients) if view.diagram and not by_unit else None,
        "field": field(passes) if view.output and passes.scene.plane else None,
        "focus": focus(passes, view.focus, gradients) if view.focus and by_unit else None,
    }


def _flow(passes: Passes, view: FrameParts, gradients: bool) -> dict[str, Any]:
    about = view.entry and pointed(passes.sample, view.entry, passes.moment.rule)
    return flow(passes.sample, gradients) | {"pointed": about}
