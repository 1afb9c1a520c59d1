"""What all visitors share: the disk, the memory and the processor."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from backprop_playground.app.settings import Settings
from backprop_playground.app.storage.database import Account, Database
from backprop_playground.app.storage.memory import Memory
from backprop_playground.app.visitors.scheduler import Scheduler, Share
from backprop_playground.app.visitors.visitor import Visitor

TIDY_EVERY_SECONDS = 30


class Commons:
    def __init__(self, settings: Settings, database: Database, scheduler: Scheduler) -> None:
        self.settings = settings
        self.database = database
        self.scheduler = scheduler
        self.memory = Memory(settings.quotas.memory_bytes)
        self.visitors: dict[str, Visitor] = {}

    def visitor(self, id: str) -> Visitor:
        if id not in self.visitors:
            quotas = self.settings.quotas
            account = Account(self.database, id, quotas.disk_bytes)
            share = Share(self.scheduler, quotas.waiting_jobs)
            self.visitors[id] = Visitor(account, self.memory, share, quotas)
        return self.visitors[id]

    async def keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(TIDY_EVERY_SECONDS)
            self.memory.release_idle()


@asynccontextmanager
async def open_commons(settings: Settings) -> AsyncIterator[Commons]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with (
        closing(Database(settings.data_dir)) as database,
        closing(Scheduler(cores or 1)) as scheduler,
    ):
        commons = Commons(settings, database, scheduler)
        tidying = asyncio.create_task(commons.keep_tidy())
        try:
            yield commons
        finally:
            tidying.cancel()
            for visitor in list(commons.visitors.values()):
                await visitor.networks.close()
