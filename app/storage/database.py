"""The SQLite file, its format, and the only connection to it."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backprop_playground.app.errors import Refusal
from backprop_playground.app.settings import MB

FORMAT = 1
FILE_NAME = "playground.sqlite"

# Large values come last in a row, so that listing never reads them.
SCHEMA = f"""
BEGIN;
CREATE TABLE networks (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    draft INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    tables TEXT NOT NULL,   -- JSON: the ids of the tables that it has trained on
    given TEXT NOT NULL,    -- the name of the part that holds its spec's data and parameters
    summary TEXT NOT NULL,  -- JSON, without those two
    -- If it has stepped on since its parts were written: the raw arrays that have changed.
    position BLOB, points BLOB, spans BLOB, theta BLOB, memory BLOB
);
CREATE INDEX networks_by_owner ON networks (owner, draft, bytes);
CREATE TABLE parts (
    network TEXT NOT NULL REFERENCES networks ON DELETE CASCADE,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (network, name)
);
CREATE TABLE files (
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    about TEXT NOT NULL,    -- JSON
    content BLOB NOT NULL,
    PRIMARY KEY (id, kind)
);
CREATE INDEX files_by_owner ON files (owner, kind, bytes);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

# The exclusive lock keeps a second server out, and the system frees it when a process dies.
# NORMAL hands every commit to the system, which is enough to survive a kill.
PRAGMAS = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 16000000;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
"""


class FolderError(Exception):
    """The data folder cannot be used; the message says what to do."""


def new_id() -> str:
    return secrets.token_hex(8)


class Database:
    def __init__(self, folder: Path) -> None:
        self._lock = threading.RLock()
        self._depth = 0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._connection = _open(folder / FILE_NAME)
        except (OSError, sqlite3.Error) as error:
            busy = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
            cause = "another Backprop Playground is running on it" if busy else error
            raise FolderError(
                f"Cannot use the data folder {folder}: {cause}. Choose another with --data-dir."
            ) from error

    @property
    def busy(self) -> bool:
        return self._depth > 0

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, statement: str, *values: object) -> list[Any]:
        """Run one statement, as a transaction of its own unless one is open."""
        with self._exclusively():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One opened inside another is part of the outer one."""
        with self._exclusively():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN")
                yield

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        with self._lock:
            self._depth += 1
            try:
                yield
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                    raise
                raise Refusal(
                    413, "disk", f"not saved ({error}); free space on the server's disk and retry"
                ) from error
            finally:
                self._depth -= 1


def _open(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=0.3, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript(PRAGMAS)
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found == 0:
            connection.executescript(SCHEMA)
        elif found > FORMAT:
            raise OSError(f"a later release wrote it (format {found}), so upgrade to open it")
    except BaseException:
        connection.close()
        raise
    return connection


@dataclass(frozen=True)
class Account:
    """One visitor's part of the database."""

    database: Database
    owner: str
    quota: int | None = None

    def used_bytes(self) -> int:
        [(used,)] = self.database.query(
            "SELECT (SELECT total(bytes) FROM networks WHERE owner = ?)"
            " + (SELECT total(bytes) FROM files WHERE owner = ?)",
            self.owner,
            self.owner,
        )
        return int(used)

    def check_room(self, more_bytes: int) -> None:
        if self.quota is None or more_bytes <= 0:
            return
        if self.used_bytes() + more_bytes > self.quota:
            raise Refusal(
                413,
                "disk",
                f"not saved: it would pass your quota of {self.quota / MB:g} MB; "
                "delete some runs or tables",
            )
