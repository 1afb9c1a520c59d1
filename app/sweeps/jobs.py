"""The sweeps under way: one a visitor, on one thread at a time, in slices like any training."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from backprop_playground.app.errors import Refusal
from backprop_playground.app.runs.slices import SLICE_SECONDS
from backprop_playground.app.storage.database import new_id
from backprop_playground.app.sweeps.report import ListedSweep, State, SweepReport, report_of
from backprop_playground.app.visitors.visitor import Visitor
from backprop_playground.core.errors import InputError
from backprop_playground.core.runs.run import Run
from backprop_playground.core.sweeps import Sweep, SweepPlan

KIND = "sweep"
SAVE_EVERY_SECONDS = 3
RETRY_SECONDS = 0.1


class Job:
    def __init__(self, visitor: Visitor, sweep: Sweep) -> None:
        self.id, self.created = new_id(), datetime.now(UTC)
        self.visitor, self.sweep = visitor, sweep
        self.state: State = "running"
        self._stored = False

    def report(self) -> SweepReport:
        return report_of(self.sweep, self.id, self.created, self.state)

    def save(self) -> None:
        """On disk a running sweep is an interrupted one: that is what a crash would leave."""
        state = "interrupted" if self.state == "running" else self.state
        report = report_of(self.sweep, self.id, self.created, state)
        about = report.model_dump(mode="json", include=set(ListedSweep.model_fields))
        content, files = report.model_dump_json().encode(), self.visitor.files
        with self.visitor.account.database.transaction():
            if self._stored:
                files.delete(KIND, self.id)
            files.add(KIND, content, about=about, id=self.id)
        self._stored = True

    async def run(self) -> None:
        # With no room left on disk or in memory, the last save stands.
        with suppress(InputError, MemoryError):
            saved = time.monotonic()
            while self.state == "running" and not self.sweep.done:
                await self._in_turn(lambda: self.sweep.advance(SLICE_SECONDS))
                if time.monotonic() - saved > SAVE_EVERY_SECONDS:
                    await self._in_turn(self.save)
                    saved = time.monotonic()
            if self.sweep.done:
                self.state = "done"
            await self._in_turn(self.save)

    async def _in_turn(self, work: Callable[[], None]) -> None:
        """A burst of the visitor's own requests delays the sweep, but does not end it."""
        while True:
            try:
                return await self.visitor.compute(work)
            except Refusal as refusal:
                if refusal.status != 429:
                    raise
                await asyncio.sleep(RETRY_SECONDS)


class Jobs:
    def __init__(self) -> None:
        self._running: dict[str, tuple[Job, asyncio.Task[None]]] = {}  # by visitor
        self._starting: set[str] = set()

    async def start(self, visitor: Visitor, plan: SweepPlan) -> Job:
        if visitor.id in self._running or visitor.id in self._starting:
            raise Refusal(409, "sweep", "another of yours is running; wait for it, or cancel it")
        self._starting.add(visitor.id)
        try:
            job = await visitor.compute(lambda: _prepare(visitor, plan))
        finally:
            self._starting.remove(visitor.id)
        self._running[visitor.id] = job, asyncio.create_task(self._run(job))
        return job

    async def report(self, visitor: Visitor, id: str) -> SweepReport:
        job, task = self._find(visitor, id)
        if job and task:
            report = await visitor.compute(job.report)
            if report.state == "running":
                return report
            await asyncio.wait([task])  # An ending is told only once it is on disk.
        return await visitor.compute(
            lambda: SweepReport.model_validate_json(visitor.files.read(KIND, id))
        )

    async def listed(self, visitor: Visitor) -> list[ListedSweep]:
        job, _ = self._running.get(visitor.id, (None, None))
        entries = await visitor.compute(lambda: visitor.files.entries(KIND))
        sweeps = {entry.id: ListedSweep(**entry.about) for entry in entries}
        if job and job.id in sweeps:
            sweeps[job.id].state, sweeps[job.id].progress = "running", job.sweep.progress
            sweeps[job.id].finished = sum(map(len, job.sweep.outcomes))
        return list(sweeps.values())

    async def wait(self, visitor: Visitor, id: str, seconds: float | None = None) -> None:
        _, task = self._find(visitor, id)
        if task:
            await asyncio.wait([task], timeout=seconds)

    async def stop(self, visitor: Visitor, id: str, state: State = "cancelled") -> None:
        """Returns once nothing of it runs any more, and its results so far are saved."""
        job, _ = self._find(visitor, id)
        if job and job.state == "running":
            job.state = state
        await self.wait(visitor, id)

    async def close(self) -> None:
        for job, _ in list(self._running.values()):
            await self.stop(job.visitor, job.id, "interrupted")

    def _find(self, visitor: Visitor, id: str) -> tuple[Job | None, asyncio.Task[None] | None]:
        job, task = self._running.get(visitor.id, (None, None))
        return (job, task) if job and job.id == id else (None, None)

    async def _run(self, job: Job) -> None:
        try:
            await job.run()
        finally:
            del self._running[job.visitor.id]


def _prepare(visitor: Visitor, plan: SweepPlan) -> Job:
    job = Job(visitor, Sweep(plan, visitor.tables.get))
    if visitor.quotas.memory_bytes:
        visitor.networks.make_room(job.id, Run(job.sweep.largest, visitor.tables.get))
    job.save()
    return job
