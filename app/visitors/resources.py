"""What all visitors share: the disk, the memory and the processor."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from backprop_playground.app.scheduling.frames import FrameQueue
from backprop_playground.app.scheduling.scheduler import Scheduler, WorkQueue
from backprop_playground.app.settings import Settings
from backprop_playground.app.storage.account import Account
from backprop_playground.app.storage.database import Database
from backprop_playground.app.storage.heap import give_back
from backprop_playground.app.storage.memory import Memory
from backprop_playground.app.visitors.visitor import Visitor

TIDY_EVERY_SECONDS = 10
QUIET_SECONDS = 0.5  # of work in that time


class Resources:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.scheduler = Scheduler(_cores())
        self.frame_queue = FrameQueue()
        self.memory = Memory(settings.quotas.memory_bytes)
        self.visitors: dict[str, Visitor] = {}

    def visitor(self, id: str) -> Visitor:
        if id not in self.visitors:
            quotas = self.settings.quotas
            account = Account(self.database, id, quotas.disk_bytes)
            queue = WorkQueue(self.scheduler, quotas.waiting_jobs)
            self.visitors[id] = Visitor(account, self.memory, queue, self.frame_queue, quotas)
        return self.visitors[id]

    async def keep_tidy(self) -> None:
        while True:
            worked = time.process_time()
            await asyncio.sleep(TIDY_EVERY_SECONDS)
            self.memory.release_idle()
            if time.process_time() - worked < QUIET_SECONDS:  # It would make Play stutter.
                give_back()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@asynccontextmanager
async def open_resources(settings: Settings) -> AsyncIterator[Resources]:
    with closing(Database(settings.data_dir)) as database:
        resources = Resources(settings, database)
        tidying = asyncio.create_task(resources.keep_tidy())
        with closing(resources.scheduler), closing(resources.frame_queue):
            try:
                yield resources
            finally:
                tidying.cancel()
                for visitor in list(resources.visitors.values()):
                    await visitor.networks.close()
