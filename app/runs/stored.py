"""A run that the server keeps: one writer at a time, and saved before anyone is told."""

import asyncio
import copy
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from backprop_playground.app.errors import Refusal, not_found
from backprop_playground.app.runs.label import Label, now
from backprop_playground.app.runs.slices import SLICE_SECONDS, last_of, work_left
from backprop_playground.app.runs.summaries import SummaryWriter
from backprop_playground.app.scheduling.scheduler import WorkQueue
from backprop_playground.app.schemas.summary import Summary
from backprop_playground.app.storage.runs import RunStore, Saved, memory_bytes
from backprop_playground.core.runs.goal import Goal, Stopped
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.run import Run
from backprop_playground.core.runs.work import scoring_work

SAVE_WITHIN_SECONDS = 0.8  # leaves time for the save itself within the second that may be lost
SAVE_SELDOM_SECONDS = 10  # during a long step, which has promised nothing yet, or on a full disk


class Revision(NamedTuple):
    """A run as it stood, which can be saved while it trains on."""

    run: Run
    label: Label
    number: int


class StoredRun:
    """Anyone may read `run`. Only `change` and `advance` may write to it."""

    def __init__(
        self,
        run: Run,
        label: Label,
        saved: Saved,
        store: RunStore,
        queue: WorkQueue,
        unsaved: set["StoredRun"],
        step_seconds: float | None,
    ) -> None:
        self.run = run
        self.revision = 0
        self.writer = SummaryWriter()
        self._label = label
        self._saved = saved
        self._store = store
        self._queue = queue
        self._compute = queue.compute
        self._unsaved = unsaved  # It stays in there, and so in memory, until its steps are saved.
        self._step_seconds = step_seconds
        self._saving: asyncio.Task[None] | None = None
        self._saved_revision = 0
        self._seconds_trained = 0.0  # since its parts were written
        self._lock = asyncio.Lock()
        self._writing = asyncio.Lock()  # to the disk; never wait for `_lock` while holding it
        self._failure: str | None = None  # why the last save was refused
        self._summary: tuple[Moment, Label, Summary] | None = None
        self._past: Moment | None = None

    @property
    def id(self) -> str:
        return self._label.id

    @property
    def name(self) -> str | None:
        return self._label.name

    @property
    def draft(self) -> bool:
        return self._label.draft

    @property
    def deleted(self) -> bool:
        return not self._store.memory.holds(self._store.key(self.id))

    async def at(self, step: int | None) -> Moment:
        latest = self.run.now
        if step is None or step == latest.step:
            return latest
        # A page asks several things of the one moment that it shows.
        if not (self._past and self._past.step == step):
            self._past = await last_of(self._queue, self.run.rewind(step, self._past))
        return self._past

    async def summary(self, moment: Moment | None = None) -> Summary:
        run, label, shown = self.run, self._label, moment or self.run.now
        if self._summary and self._summary[0] is shown and self._summary[1] is label:
            return self._summary[2]
        return await self._compute(lambda: label.summary(run, shown), scoring_work(shown))

    async def change(
        self, change: Callable[[Run], object], keep: bool = True, name: str | None = None
    ) -> None:
        """All or nothing: the change is made on a copy, which takes over once it is saved."""

        def apply() -> None:
            run, old = copy.copy(self.run), self._label
            change(run)
            if (size := memory_bytes(run)) > memory_bytes(self.run):
                self._store.memory.check_room(self._store.key(old.id), size)
            label = replace(
                old,
                name=old.name if name is None else name or None,
                draft=old.draft and not keep,
                updated=now(),
            )
            only_renamed = run.now is self.run.now and label.draft == old.draft
            self._save_parts(run, label, exact=True, past_quota=only_renamed)
            self.run, self._label = run, label
            self._saved_revision = self.revision = self.revision + 1

        async with self._lock, self._writing:
            self._check_alive()
            await self._compute(apply)

    async def advance(
        self,
        steps: int | None = None,
        epochs: int | None = None,
        target_loss: float | None = None,
        max_seconds: float | None = None,
        saved: bool = True,
        waits: bool = True,
    ) -> Stopped | None:
        """It is `saved` before it returns, or else within a second. `waits` is the goal's."""
        goal = Goal(steps, epochs, target_loss, max_seconds, waits)
        goal.limit_to(self._step_seconds or math.inf)
        next_save = time.monotonic() + SAVE_SELDOM_SECONDS
        try:
            while not goal.done:
                async with self._lock:
                    self._check_alive()
                    await self._check_can_save()
                    await self._compute(partial(self._take_slice, goal), work_left(goal, self.run))
                    if goal.done and saved:
                        await self._save(self._copied(), exact=True)
                if not saved:
                    self._save_soon()
                elif time.monotonic() > next_save:
                    await self.catch_up()
                    next_save = time.monotonic() + SAVE_SELDOM_SECONDS
        finally:
            self._save_soon()
        return goal.stopped

    async def branch(self, at: int | None = None) -> Run:
        """A bare run, of the caller's own, that shares this one's past up to a step."""
        moment, run = await self.at(at), self.run
        branch = run.fork(moment)
        branch.divergence = run.divergence if moment is run.now else None
        return branch

    async def catch_up(self) -> None:
        """Save the steps that wait for it. If that fails, the next step will say so."""
        async with self._lock:
            copied = self._copied()
        with suppress(Refusal):  # Training goes on meanwhile.
            await self._save(copied, exact=False)

    async def close(self) -> None:
        await self.catch_up()
        if self._is_behind:
            logging.getLogger(__name__).warning("Run %s: %s", self.id, self._failure)
        if self._saving:
            self._saving.cancel()

    @property
    def _is_behind(self) -> bool:
        return self._saved_revision != self.revision and not self.deleted

    def _save_soon(self) -> None:
        if self._is_behind and self._saving is None:
            self._unsaved.add(self)
            self._saving = asyncio.create_task(self._save_later())

    async def _save_later(self) -> None:
        try:
            while self._is_behind:
                await asyncio.sleep(SAVE_SELDOM_SECONDS if self._failure else SAVE_WITHIN_SECONDS)
                await self.catch_up()
        finally:
            self._saving = None
            self._unsaved.discard(self)

    async def _check_can_save(self) -> None:
        """Steps once taken are always saved, so a full disk or quota refuses the next ones."""
        if self._failure:
            await self._save(self._copied(), exact=False)
        if self._store.may_be_full and not (self.draft and self._label.scratch):
            await self._compute(self._store.check_room)

    def _check_alive(self) -> None:
        if self.deleted:
            raise not_found("network")

    def _take_slice(self, goal: Goal) -> None:
        began = time.perf_counter()
        self.run.pursue(goal, SLICE_SECONDS)
        self._seconds_trained += time.perf_counter() - began
        draft = self.draft and (self._label.scratch or self.run.now.step == 0)
        self._label = replace(self._label, draft=draft, updated=now())
        self.revision += 1

    def _copied(self) -> Revision:
        return Revision(copy.copy(self.run), self._label, self.revision)

    async def _save(self, copied: Revision, exact: bool) -> None:
        (run, label, revision), store = copied, self._store

        def save() -> None:
            if few_steps:
                store.save_steps(run, self._summarize(run, label, exact), self._saved)
            else:
                self._save_parts(run, label, exact, past_quota=True)
            self._saved_revision, self._failure = revision, None

        async with self._writing:
            if revision <= self._saved_revision:
                return
            few_steps = self._saved.is_shortly_before(run) and self._saved.draft == label.draft
            quick = few_steps and not store.account.database.busy
            work = scoring_work(run.now) + 20 * run.now.theta.size if quick else None
            try:
                await self._compute(save, work)
            except Refusal as refusal:
                self._failure = str(refusal)
                raise

    def _save_parts(self, run: Run, label: Label, exact: bool, past_quota: bool) -> None:
        summary = self._summarize(run, label, exact)
        self._saved = self._store.save(run, summary, self._saved, self._seconds_trained, past_quota)
        self._seconds_trained, self._failure = 0.0, None

    def _summarize(self, run: Run, label: Label, exact: bool) -> Summary:
        summary = label.summary(run, run.now, exact)
        if exact:
            self._summary = run.now, label, summary
        return summary
