"""A visitor's runs on disk.

A save is one transaction. After a few steps it is one small row; otherwise, the new parts.
"""

import json
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from backprop_playground.app.errors import not_found
from backprop_playground.app.schemas.summary import Summary
from backprop_playground.app.settings import MB
from backprop_playground.app.storage.database import Account
from backprop_playground.app.storage.parts import GIVEN, JSON_OBJECT, Part, pack
from backprop_playground.app.storage.tables import Tables
from backprop_playground.app.storage.unpacking import Allowance, Unpacker
from backprop_playground.core.runs.history import History
from backprop_playground.core.runs.moment import Moment
from backprop_playground.core.runs.run import Run
from backprop_playground.core.runs.timeline import Timeline
from backprop_playground.core.runs.trainer import Divergence

ARRAYS = ("position", "points", "spans", "theta", "memory")
SET_ARRAYS = ", ".join(f"{name} = ?" for name in ARRAYS)
NO_ARRAYS = (None,) * len(ARRAYS)
# Keeps the writing of automatic checkpoints to a small share of the time spent training.
CHECKPOINT_BYTES_PER_SECOND = 2 * MB
MOST_NEW_SPANS, MOST_NEW_POINTS = 64, 8  # that ride along in the row


@dataclass(frozen=True)
class Saved:
    """What the parts on disk hold."""

    index: dict[Hashable, Part]
    timeline: Timeline
    history: History
    divergence: Divergence | None
    draft: bool

    @classmethod
    def of(cls, run: Run, index: dict[Hashable, Part], draft: bool) -> "Saved":
        return cls(index, run.timeline, run.history, run.divergence, draft)

    @property
    def size(self) -> int:
        return sum(part.size for part in self.index.values())

    def is_shortly_before(self, run: Run) -> bool:
        """Whether the run has only taken a few more steps."""
        old, new = self.history, run.history
        return (
            run.timeline is self.timeline
            and run.divergence == self.divergence
            and len(new.spans) - len(old.spans) <= MOST_NEW_SPANS
            and len(new.points) - len(old.points) <= MOST_NEW_POINTS
        )


class RunStore:
    def __init__(self, account: Account, tables: Tables) -> None:
        self.account = account
        self.tables = tables
        self._query = account.database.query

    def save(self, run: Run, summary: Summary, saved: Saved | None, seconds: float = 0) -> Saved:
        """`saved` is None for a new run; `seconds` have been spent training since."""
        id = summary.id
        budget = CHECKPOINT_BYTES_PER_SECOND * (1 + seconds)
        packed = pack(run, saved.index if saved else {}, budget)
        row = (summary.draft, packed.size, json.dumps([*packed.tables]), packed.given)
        names = {part.name for part in packed.index.values()}
        with self.account.database.transaction():
            self.account.check_room(packed.size - (saved.size if saved else 0))
            for table in packed.tables:
                self.tables.entry(table)
            if saved is None:
                self._query(
                    "INSERT INTO networks (id, owner, draft, bytes, tables, given, summary)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?)",
                    *(id, self.account.owner, *row, _brief(summary)),
                )
            else:
                self.check_exists(id)
                self._query(
                    "UPDATE networks SET draft = ?, bytes = ?, tables = ?, given = ?, summary = ?,"
                    f" {SET_ARRAYS} WHERE id = ?",
                    *(*row, _brief(summary), *NO_ARRAYS, id),
                )
                for name in {part.name for part in saved.index.values()} - names:
                    self._query("DELETE FROM parts WHERE network = ? AND name = ?", id, name)
            for name, content in packed.fresh.items():
                self._query("REPLACE INTO parts VALUES (?, ?, ?)", id, name, content)
        return Saved.of(run, packed.index, summary.draft)

    def save_steps(self, run: Run, summary: Summary, saved: Saved) -> None:
        """For a run that `saved` is shortly before."""
        points, spans = _settled(saved.history)
        newest = History(run.history.points[points:], run.history.spans[spans:])
        arrays = run.now.to_arrays() | newest.to_arrays()
        self._query(
            f"UPDATE networks SET summary = ?, {SET_ARRAYS} WHERE id = ?",
            *(_brief(summary), *(arrays[name].tobytes() for name in ARRAYS), summary.id),
        )

    def load(self, id: str) -> tuple[Run, Summary, Saved]:
        with self.account.database.transaction():
            self.check_exists(id)
            [(brief, given, *newer)] = self._query(
                f"SELECT summary, given, {', '.join(ARRAYS)} FROM networks WHERE id = ?", id
            )
            parts = dict(self._query("SELECT name, content FROM parts WHERE network = ?", id))
        unpacker = Unpacker(parts, self.tables.get, Allowance())
        run = unpacker.run()
        summary = _summary(brief, parts[given])
        saved = Saved.of(run, unpacker.index, summary.draft)
        if None not in newer:
            _step_on(run, dict(zip(ARRAYS, newer, strict=True)))
        return run, summary, saved

    def summaries(self) -> list[Summary]:
        """Newest first, without drafts."""
        rows = self._query(
            "SELECT summary, content FROM networks JOIN parts ON network = id AND name = given"
            " WHERE owner = ? AND draft = 0 ORDER BY networks.rowid DESC",
            self.account.owner,
        )
        return [_summary(*row) for row in rows]

    def drafts(self) -> list[str]:
        """Newest first."""
        rows = self._query(
            "SELECT id FROM networks WHERE owner = ? AND draft = 1 ORDER BY rowid DESC",
            self.account.owner,
        )
        return [id for (id,) in rows]

    def check_exists(self, id: str) -> None:
        if not self._query(
            "SELECT 1 FROM networks WHERE id = ? AND owner = ?", id, self.account.owner
        ):
            raise not_found("network")

    def delete(self, id: str) -> None:
        self.check_exists(id)
        self._query("DELETE FROM networks WHERE id = ?", id)


def _step_on(run: Run, raw: dict[str, bytes]) -> None:
    """Bring a run from its parts up to its row, whose arrays have the same types and widths."""
    now, old = run.now, run.history
    arrays = {
        name: np.frombuffer(raw[name], like.dtype).reshape(-1, *like.shape[1:]).copy()
        for name, like in (now.to_arrays() | old.to_arrays()).items()
    }
    newest, (points, spans) = History.from_arrays(arrays), _settled(old)
    run.now = Moment.from_arrays(now.spec, now.data, arrays)
    run.history = History(
        old.points[:points] + newest.points, np.concatenate([old.spans[:spans], newest.spans])
    )


def _settled(history: History) -> tuple[int, int]:
    """How many points and spans the row leaves to the parts: all but the last, which may grow."""
    return len(history.points) - 1, max(len(history.spans) - 1, 0)


def _brief(summary: Summary) -> str:
    return summary.model_dump_json(exclude={"spec": GIVEN})


def _summary(brief: str, given: bytes) -> Summary:
    fields = JSON_OBJECT.validate_json(brief)
    fields["spec"] |= JSON_OBJECT.validate_json(given)
    return Summary.model_validate(fields)
