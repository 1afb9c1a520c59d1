"""A visitor's uploaded tables. A table never changes, because runs replay from it."""

from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel

from backprop_playground.app.errors import Refusal
from backprop_playground.app.storage.database import Account
from backprop_playground.app.storage.files import Entry, Files
from backprop_playground.app.storage.memory import Memory
from backprop_playground.core.data.table import Column, Kind, Table

TABLE = "table"


class _Layout(BaseModel):
    columns: list[tuple[str, Kind, tuple[str, ...]]]  # name, kind, levels
    notes: tuple[str, ...]


def pack_table(table: Table) -> bytes:
    columns = [(column.name, column.kind, column.levels) for column in table.columns]
    layout = _Layout(columns=columns, notes=table.notes).model_dump_json().encode()
    arrays = {str(i): np.ascontiguousarray(c.values) for i, c in enumerate(table.columns)}
    return safetensors.numpy.save({"layout": np.frombuffer(layout, np.uint8), **arrays})


def unpack_table(content: bytes) -> Table:
    arrays = safetensors.numpy.load(content)
    layout = _Layout.model_validate_json(arrays["layout"].tobytes())
    columns = (
        Column(name, kind, arrays[str(i)], levels)
        for i, (name, kind, levels) in enumerate(layout.columns)
    )
    return Table(tuple(columns), layout.notes)


class Tables:
    def __init__(self, account: Account, memory: Memory) -> None:
        self._account = account
        self._files = Files(account)
        self._memory = memory

    def add(
        self,
        table: Table,
        name: str,
        about: dict[str, Any] | None = None,
        id: str | None = None,
    ) -> str:
        content = pack_table(table)
        self._memory.make_room((self._account.owner, ""), len(content))
        id = self._files.add(TABLE, content, name, about, id)
        self._memory.hold((self._account.owner, f"{TABLE} {id}"), table, len(content))
        return id

    def get(self, id: str) -> Table:
        self._files.entry(TABLE, id)
        key = (self._account.owner, f"{TABLE} {id}")
        table: Table | None = self._memory.find(key)
        if table is None:
            content = self._files.read(TABLE, id)
            self._memory.make_room(key, len(content))
            table = self._memory.hold(key, unpack_table(content), len(content))
        return table

    def entry(self, id: str) -> Entry:
        return self._files.entry(TABLE, id)

    def entries(self) -> list[Entry]:
        return self._files.entries(TABLE)

    def delete(self, id: str) -> None:
        """Drafts that use the table go with it; a run that was kept protects it."""
        database, owner = self._account.database, self._account.owner
        with database.transaction():
            self._files.entry(TABLE, id)
            users = database.query(
                "SELECT networks.id, draft FROM networks, json_each(networks.tables)"
                " WHERE owner = ? AND value = ?",
                owner,
                id,
            )
            if kept := [network for network, draft in users if not draft]:
                raise Refusal(
                    409, "id", f"runs train on this table; first delete {', '.join(kept[:10])}"
                )
            self._files.delete(TABLE, id)
            for network, _ in users:
                database.query("DELETE FROM networks WHERE id = ?", network)
                self._memory.forget((owner, f"network {network}"))
        self._memory.forget((owner, f"{TABLE} {id}"))
