"""What all visitors share: the disk, the memory and the processor."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from backprop_playground.app.settings import Settings
from backprop_playground.app.storage.database import Account, Database
from backprop_playground.app.storage.memory import Memory
from backprop_playground.app.visitors.easel import Easel
from backprop_playground.app.visitors.scheduler import Scheduler, Share
from backprop_playground.app.visitors.visitor import Visitor

TIDY_EVERY_SECONDS = 30


class Commons:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.scheduler = Scheduler(_cores())
        self.easel = Easel()
        self.memory = Memory(settings.quotas.memory_bytes)
        self.visitors: dict[str, Visitor] = {}

    def visitor(self, id: str) -> Visitor:
        if id not in self.visitors:
            quotas = self.settings.quotas
            account = Account(self.database, id, quotas.disk_bytes)
            share = Share(self.scheduler, quotas.waiting_jobs)
            self.visitors[id] = Visitor(account, self.memory, share, self.easel, quotas)
        return self.visitors[id]

    async def keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(TIDY_EVERY_SECONDS)
            self.memory.release_idle()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@asynccontextmanager
async def open_commons(settings: Settings) -> AsyncIterator[Commons]:
    with closing(Database(settings.data_dir)) as database:
        commons = Commons(settings, database)
        tidying = asyncio.create_task(commons.keep_tidy())
        with closing(commons.scheduler), closing(commons.easel):
            try:
                yield commons
            finally:
                tidying.cancel()
                for visitor in list(commons.visitors.values()):
                    await visitor.networks.close()
