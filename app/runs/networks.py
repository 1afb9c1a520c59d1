"""One visitor's runs: made, found, listed and deleted."""

import asyncio
import math
import time
from collections.abc import Callable
from weakref import WeakValueDictionary, ref

from backprop_playground.app.runs.label import Label
from backprop_playground.app.runs.stored import StoredRun
from backprop_playground.app.scheduling.scheduler import WorkQueue
from backprop_playground.app.schemas.summary import ListedNetwork, Parent
from backprop_playground.app.settings import Quotas
from backprop_playground.app.storage.runs import RunStore, Saved, memory_bytes
from backprop_playground.core.data.dataset import Dataset
from backprop_playground.core.runs.run import Run
from backprop_playground.core.spec import Spec, TrainingChange


class Networks:
    def __init__(self, store: RunStore, queue: WorkQueue, quotas: Quotas) -> None:
        self.store = store
        self.queue = queue
        self.drafted_at = -math.inf  # when a page last asked for a new network
        self._quotas = quotas
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._unsaved: set[StoredRun] = set()
        # The next network is most often one more on the same data.
        self._last_data: Callable[[], Dataset | None] = lambda: None

    async def create(
        self, spec: Spec, name: str | None = None, draft: bool = False, scratch: bool = False
    ) -> StoredRun:
        if draft:
            self.drafted_at = time.monotonic()
        run = await self.queue.compute(lambda: Run(spec, self.store.tables.get, self._last_data()))
        return await self.add(run, name, draft, scratch=scratch)

    async def add(
        self,
        run: Run,
        name: str | None = None,
        draft: bool = False,
        parent: Parent | None = None,
        scratch: bool = False,
    ) -> StoredRun:
        label = Label(name or None, draft and not name, parent, scratch)

        def admit() -> StoredRun:
            self.make_room(label.id, run)
            return self.keep(run, label)

        return await self.queue.compute(admit)

    async def fork(
        self,
        original: StoredRun,
        at: int | None = None,
        training: TrainingChange | None = None,
        name: str | None = None,
        draft: bool = False,
    ) -> StoredRun:
        run = await original.branch(at)
        if training is not None:
            await self.queue.compute(lambda: run.change_training(training))
        return await self.add(run, name, draft, Parent(id=original.id, step=run.now.step))

    async def get(self, id: str) -> StoredRun:
        key, memory = self.store.key(id), self.store.memory
        stored: StoredRun | None = memory.find(key)
        if stored is not None:
            return stored
        async with self._loading.setdefault(id, asyncio.Lock()):
            return memory.find(key) or await self.queue.compute(lambda: self._load(id))

    async def summaries(self) -> list[ListedNetwork]:
        await self.catch_up()
        return await self.queue.compute(self.store.summaries)

    async def delete(self, id: str) -> None:
        await self.queue.compute(lambda: self.store.delete(id))

    async def catch_up(self) -> None:
        """Save now what was to be saved soon."""
        for stored in list(self._unsaved):
            await stored.catch_up()

    async def close(self) -> None:
        for stored in list(self._unsaved):
            await stored.close()

    def make_room(self, id: str, run: Run) -> None:
        """Refuses a new run that is past the memory quota. Blocks, like all that follows."""
        self.store.memory.check_room(self.store.key(id), memory_bytes(run))

    def keep(self, run: Run, label: Label, whole: bool = False) -> StoredRun:
        """If `whole`, all its checkpoints are written at once."""
        if label.draft:
            self.store.drop_old_drafts()
        summary = label.summary(run, run.now)
        saved = self.store.save(run, summary, None, math.inf if whole else 0, past_quota=False)
        return self._hold(run, label, saved)

    def _load(self, id: str) -> StoredRun:
        run, listed, saved = self.store.load(id)
        with self.store.account.database.transaction():
            self.store.check_exists(id)  # It may have been deleted meanwhile.
            return self._hold(run, Label.of(listed), saved)

    def _hold(self, run: Run, label: Label, saved: Saved) -> StoredRun:
        seconds, self._last_data = self._quotas.step_seconds, ref(run.now.data)
        stored = StoredRun(run, label, saved, self.store, self.queue, self._unsaved, seconds)
        key, size = self.store.key(label.id), memory_bytes(run)
        self.store.memory.make_room(key, size)
        self.store.memory.hold(key, stored, size)
        return stored
