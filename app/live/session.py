"""One page watching one network: training at its pace, and a frame when it asks."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import anyio
from anyio.abc import TaskGroup
from fastapi import WebSocket, WebSocketDisconnect

from backprop_playground.app.errors import Refusal, not_found
from backprop_playground.app.live.frames import Frames
from backprop_playground.app.live.messages import PageState
from backprop_playground.app.runs.stored import StoredRun
from backprop_playground.app.visitors.visitor import Visitor
from backprop_playground.core.errors import InputError
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.replay import UnknownPast
from backprop_playground.core.runs.work import scoring_work

NEXT = '"next"'
PAUSED_POLL_SECONDS = 0.25  # how soon a change made over REST shows
PLAYING_POLL_SECONDS = 0.01
PACED_SLICE_SECONDS = 0.012  # a network that cannot keep its pace still gets its frames
FLAT_OUT_SLICE_SECONDS = 0.04
GIVE_WAY_SECONDS = 0.1  # building and drawing a new network needs two cores for about this long
MOST_CATCH_UP_SECONDS = 0.25
# Flat out, a large network fills one core. Its pictures slow down, to leave the next for controls.
LARGE_NETWORK = 60_000  # parameters
LARGE_FRAME_SECONDS = 1 / 12
GRID_ROWS = 15_000  # about the most that a frame puts through the network for its pictures


class Session:
    def __init__(self, socket: WebSocket, visitor: Visitor, stored: StoredRun) -> None:
        self._socket, self._visitor, self._stored = socket, visitor, stored
        self._frames = Frames()
        self._page = PageState()
        self._stopped: str | None = None  # why playing ended, until the page is told
        self._asked = False  # the page is ready for a frame
        self._shown: tuple[Moment, PageState] | None = None
        self._past: Moment | None = None
        self._owed = 0.0  # steps that the pace calls for
        self._owed_at = 0.0
        self._news = asyncio.Event()
        self._flat_out = asyncio.Event()

    async def run(self) -> None:
        """Until the page leaves. Nothing trains after that."""
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._show, tasks)
                tasks.start_soon(self._train_flat_out)
                await self._listen()
                tasks.cancel_scope.cancel()
        except ExceptionGroup as group:
            # Unwrapped, a refusal reaches the page as the reason why its socket closed.
            if not isinstance(group.exceptions[0], WebSocketDisconnect):
                raise group.exceptions[0] from None

    async def _listen(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            text = message.get("text") or ""
            if text != NEXT:
                self._follow(PageState.model_validate_json(text))
            self._asked = True
            self._news.set()

    def _follow(self, page: PageState) -> None:
        if (page.playing, page.pace) != (self._page.playing, self._page.pace):
            # Even in slow motion, the first step comes at once.
            self._owed, self._owed_at = 1.0, time.monotonic()
        self._page = page
        if page.playing and page.pace is None:
            self._flat_out.set()
        else:
            self._flat_out.clear()
        self._news.set()

    async def _train_flat_out(self) -> None:
        """It does not wait for frames, but gives way to a control in another tab."""
        while await self._flat_out.wait():
            await self._train(None, FLAT_OUT_SLICE_SECONDS)
            self._news.set()
            await asyncio.sleep(
                self._visitor.networks.drafted_at + GIVE_WAY_SECONDS - time.monotonic()
            )

    async def _show(self, tasks: TaskGroup) -> None:
        while True:
            await self._wait()
            if self._stored.deleted:
                raise not_found("network")
            await self._keep_pace()
            if self._asked:
                await self._send_frame()
            if job := self._frames.slow_job:
                self._frames.slow_job = None
                tasks.start_soon(self._read, job)

    async def _read(self, job: Callable[[], None]) -> None:
        await self._visitor.compute(job)
        self._news.set()

    async def _wait(self) -> None:
        eager = self._page.playing and self._asked
        with anyio.move_on_after(PLAYING_POLL_SECONDS if eager else PAUSED_POLL_SECONDS):
            await self._news.wait()
        self._news.clear()

    async def _keep_pace(self) -> None:
        """The steps are taken just before a frame, so that every frame is a new picture."""
        rate = self._page.steps_per_second(self._stored.run.now.steps_per_epoch)
        if not self._page.playing or rate is None:
            return
        now = time.monotonic()
        self._owed += rate * min(now - self._owed_at, MOST_CATCH_UP_SECONDS)
        self._owed_at = now
        steps, self._owed = divmod(self._owed, 1)
        if steps:
            await self._train(int(steps), PACED_SLICE_SECONDS)

    async def _train(self, steps: int | None, seconds: float) -> None:
        try:
            stopped = await self._stored.advance(
                steps, max_seconds=seconds, saved=False, waits=False
            )
            why = "diverged" if stopped == "diverged" else None
        except InputError as error:
            if isinstance(error, Refusal) and error.status == 404:
                raise
            why = str(error)
        if why:
            self._stopped = why
            self._follow(self._page.model_copy(update={"playing": False}))

    async def _send_frame(self) -> None:
        page, run = self._page, self._stored.run
        latest = run.now
        is_shown = self._shown and self._shown[0] is latest and self._shown[1] is page
        if is_shown and not self._frames.has_more:
            return
        self._asked, self._shown = False, (latest, page)
        stopped, self._stopped = self._stopped, None
        moment, nearest = await self._moment(latest, page.at)
        extra: dict[str, Any] = {
            "id": self._stored.id,
            "latest_step": latest.step,
            "stopped": stopped,
            "nearest": nearest,
        }
        frame_queue = self._visitor.frame_queue
        work, began = scoring_work(moment) + GRID_ROWS * len(moment.theta), time.monotonic()
        frame = await frame_queue.draw(
            self._visitor.id,
            lambda: self._frames.make(
                run, moment, page.view, page.playing, frame_queue.crowded, extra
            ),
            work=work,
        )
        await self._socket.send_bytes(frame)
        if len(moment.theta) >= LARGE_NETWORK and self._flat_out.is_set():
            await asyncio.sleep(began + LARGE_FRAME_SECONDS - time.monotonic())

    async def _moment(self, latest: Moment, at: int | None) -> tuple[Moment, list[int] | None]:
        """In place of a step that cannot be shown, the nearest that can, with both neighbours."""
        if at is None or at >= latest.step:
            return latest, None
        try:
            if not (self._past and self._past.step == at):  # hovering over it replays nothing
                self._past = await self._stored.at(at)
        except UnknownPast as unknown:
            nearest = min(unknown.nearest, key=lambda step: abs(step - at))
            return await self._stored.at(nearest), list(unknown.nearest)
        return self._past, None
