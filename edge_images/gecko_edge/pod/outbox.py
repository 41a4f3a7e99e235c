"""Results on the pod's own disk, kept in order until the console has acknowledged them."""

import sqlite3
import threading
from pathlib import Path

from gecko_core.protocol.events import Batch

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT, binding TEXT, events INTEGER, body TEXT
);
CREATE INDEX IF NOT EXISTS batches_by_binding ON batches (binding, events);
CREATE TABLE IF NOT EXISTS losses (events INTEGER);
INSERT INTO losses SELECT 0 WHERE NOT EXISTS (SELECT * FROM losses);
"""
_MAX_SHIPMENT_BYTES = 2 * 2**20
_CLIP = "clip"


class Outbox:
    def __init__(self, path: Path, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._bytes, self.events = self._totals("true")
        self.lost_events: int = self._db.execute("SELECT events FROM losses").fetchone()[0]

    def put(self, batch: Batch) -> None:
        """Past the bound, or on a full disk, events are lost and counted. Clips go first, then the oldest."""
        kind, body = _kind(batch), batch.model_dump_json()
        with self._lock:
            try:
                with self._db:
                    # A preview, or a checkpoint with no events, is of no use once a later one exists.
                    if kind != _CLIP:
                        self._delete("events = 0 AND binding = ?", kind)
                    if not self._make_room(len(body), kind):
                        return
                    self._db.execute(
                        "INSERT INTO batches VALUES (NULL, ?, ?, ?)",
                        (kind, len(batch.events), body),
                    )
                self._bytes, self.events = self._bytes + len(body), self.events + len(batch.events)
            except sqlite3.OperationalError:
                self.lost_events += len(batch.events)
                self._bytes, self.events = self._totals("true")

    @property
    def has_clips(self) -> bool:
        with self._lock:
            return self._holds_clips()

    def oldest(self) -> tuple[int, str] | None:
        """The next shipment as a JSON array of batches, and the id to acknowledge it by."""
        bodies: list[str] = []
        last = size = 0
        with self._lock:
            for last, body in self._db.execute("SELECT id, body FROM batches ORDER BY id"):  # noqa: B007
                bodies.append(body)
                if (size := size + len(body)) > _MAX_SHIPMENT_BYTES:
                    break
        return (last, f"[{','.join(bodies)}]") if bodies else None

    def acknowledge(self, up_to: int, *, refused: bool = False) -> None:
        with self._lock, self._db:
            events = self._delete("id <= ?", up_to)
            self.lost_events += events if refused else 0

    def _make_room(self, size: int, kind: str) -> bool:
        """No event gives way to a clip."""
        while self._bytes and self._bytes + size > self._max_bytes:
            if self._holds_clips():
                self._delete("id = (SELECT min(id) FROM batches WHERE binding = ?)", _CLIP)
            elif kind == _CLIP:
                return False
            else:
                self.lost_events += self._delete("id = (SELECT min(id) FROM batches)")
                self._db.execute("UPDATE losses SET events = ?", (self.lost_events,))
        return True

    def _holds_clips(self) -> bool:
        return bool(
            self._db.execute("SELECT 1 FROM batches WHERE binding = ?", (_CLIP,)).fetchone()
        )

    def _totals(self, where: str, *values: object) -> tuple[int, int]:
        query = f"SELECT total(length(body)), total(events) FROM batches WHERE {where}"
        size, events = self._db.execute(query, values).fetchone()
        return int(size), int(events)

    def _delete(self, where: str, *values: object) -> int:
        size, events = self._totals(where, *values)
        self._db.execute(f"DELETE FROM batches WHERE {where}", values)
        self._bytes, self.events = self._bytes - size, self.events - events
        return events


def _kind(batch: Batch) -> str:
    if batch.clips:
        return _CLIP
    return f"preview {batch.camera}" if batch.preview else batch.claim.binding_uid
