"""Events in SQLite and snapshots in a folder, under one data directory."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from gecko_console import fencing
from gecko_console.tables import events
from gecko_core.errors import GeckoError
from gecko_core.events import Batch, Claim, Event, EventFilter
from gecko_core.sync import Checkpoint

DATABASE_NAME = "events.db"


class EventStore:
    def __init__(self, data_dir: Path) -> None:
        self._snapshots = data_dir / "snapshots"
        self._writing = threading.Lock()  # SQLite has one writer, and its own waiting is by polling
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(data_dir / DATABASE_NAME))
        )
        sa.event.listen(self._engine, "connect", _on_connect)
        sa.event.listen(self._engine, "begin", _on_begin)
        try:
            self._snapshots.mkdir(parents=True, exist_ok=True)
            self._migrate()
        except OSError as error:
            raise GeckoError(f"data directory {data_dir}: {error.strerror}") from None
        except sa.exc.DatabaseError as error:
            raise GeckoError(f"{data_dir / DATABASE_NAME}: {error.orig}") from None
        except CommandError:
            raise GeckoError(f"{data_dir / DATABASE_NAME} was written by a newer Gecko") from None

    def close(self) -> None:
        self._engine.dispose()

    def ingest(self, batches: Sequence[Batch]) -> None:
        """Stores what is new. Repeating a shipment changes nothing."""
        by_owner: defaultdict[Claim, list[Batch]] = defaultdict(list)
        for batch in batches:
            by_owner[batch.claim].append(batch)
        pictures = {name: jpeg for batch in batches for name, jpeg in batch.snapshots.items()}
        with self._writing, self._writer().begin() as db:
            admitted = {
                event.id: event for own in by_owner.values() for event in fencing.admit(db, own)
            }
            known = set(db.scalars(sa.select(events.c.id).where(events.c.id.in_(admitted))))
            fresh = [event for event in admitted.values() if event.id not in known]
            # Pictures first, so that no stored event names one that is missing.
            for name in pictures.keys() & {event.data.snapshot for event in fresh}:
                self._save_snapshot(name, pictures[name])
            if fresh:
                db.execute(events.insert(), [_row(event) for event in fresh])

    def claim(self, claim: Claim, offered: Checkpoint | None) -> Checkpoint | None:
        with self._writing, self._writer().begin() as db:
            return fencing.record_claim(db, claim, offered)

    def find(self, wanted: EventFilter) -> list[Event]:
        """The newest matches, oldest first."""
        equal = wanted.model_dump(
            include={"namespace", "query", "camera", "label"}, exclude_none=True
        )
        query = sa.select(events.c.body).filter_by(**equal)
        if wanted.since:
            query = query.where(events.c.time_s >= wanted.since.timestamp())
        with self._engine.connect() as db:
            bodies = db.scalars(
                query.order_by(events.c.time_s.desc(), events.c.seq.desc()).limit(wanted.limit)
            ).all()
        return [Event.model_validate_json(body) for body in reversed(bodies)]

    def snapshot_path(self, name: str) -> Path:
        return self._snapshots / name[:2] / name

    def _writer(self) -> sa.Engine:
        return self._engine.execution_options(begin="BEGIN IMMEDIATE")

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "gecko_console:migrations")
        with self._writer().begin() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "head")

    def _save_snapshot(self, name: str, jpeg: bytes) -> None:
        path = self.snapshot_path(name)
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".part")
        partial.write_bytes(jpeg)
        partial.replace(path)


def _on_connect(connection: Any, _: object) -> None:
    connection.isolation_level = None  # the driver would leave reads and DDL outside transactions
    connection.execute("PRAGMA journal_mode = WAL")


def _on_begin(db: sa.Connection) -> None:
    db.exec_driver_sql(db.get_execution_options().get("begin", "BEGIN"))


def _row(event: Event) -> dict[str, object]:
    data = event.data.model_dump(include={"namespace", "query", "camera", "label"})
    return data | {"id": event.id, "time_s": event.time.timestamp(), "body": event.to_line()}
