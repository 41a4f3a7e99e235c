"""Reads the events and the models that earlier runs left in a data directory."""

import time
from collections.abc import Iterator
from pathlib import Path

from gecko_core.errors import InvalidInputError
from gecko_core.protocol.events import Event, EventFilter
from gecko_core.protocol.site import Health, ModelView
from gecko_core.storage.zoo import Zoo

_PAGE = 1000
_POLL_S = 0.3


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
    store = Store(data_dir).events
    seq = store.last_seq
    rows = store.every(wanted, None) if limit is None else store.page(wanted, None, limit)
    yield from (row.event for row in rows if row.seq <= seq or not follow)
    while follow:
        if store.refresh() == seq:
            time.sleep(_POLL_S)
        rows, seq = store.after(seq, wanted, None, _PAGE)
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
