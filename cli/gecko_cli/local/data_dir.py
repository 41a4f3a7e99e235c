"""Owns a data directory for one run, and reads the events and the models that runs left in it."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gecko_core.errors import GeckoError, InvalidInputError
from gecko_core.protocol.events import Event, EventFilter
from gecko_core.protocol.site import Health, ModelView
from gecko_core.storage.zoo import Zoo

_PAGE = 1000
_POLL_S = 0.3


@contextmanager
def owning(data_dir: Path) -> Iterator[None]:
    """Keeps other runs out. The kernel holds the lock, so none is left over after a crash."""
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        folder = os.open(data_dir, os.O_RDONLY)
    except OSError as error:
        raise GeckoError(f"data directory {data_dir}: {error.strerror}") from None
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GeckoError(
                f"data directory {data_dir} is in use by another `gecko run`; "
                "stop that one, or give another --data-dir"
            ) from None
        yield
    finally:
        os.close(folder)


def require_store(data_dir: Path) -> None:
    from gecko_console.store import DATABASE_NAME

    if not (data_dir / DATABASE_NAME).exists():
        raise InvalidInputError(
            f"{data_dir} holds no {DATABASE_NAME}; `gecko run --data-dir` writes one"
        )


def from_folder(
    data_dir: Path, wanted: EventFilter, limit: int | None, *, follow: bool
) -> Iterator[Event]:
    from gecko_console.store import Store

    require_store(data_dir)
    with closing(Store(data_dir)) as store:
        events = store.events
        seq = events.last_seq
        rows = events.every(wanted, None) if limit is None else events.page(wanted, None, limit)
        yield from (row.event for row in rows if row.seq <= seq or not follow)
        while follow:
            if events.refresh() == seq:
                time.sleep(_POLL_S)
            rows, seq = events.after(seq, wanted, None, _PAGE)
            yield from (row.event for row in rows)


def models_in(zoo: Zoo) -> tuple[ModelView, ...]:
    return tuple(
        ModelView(
            name=each.name,
            parent=each.parent,
            stage=each.stage,
            learned=each.learned,
            health=Health(ready=True, reason=each.stage, message=each.note),
        )
        for each in zoo.models()
    )
