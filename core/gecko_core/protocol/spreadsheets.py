"""CSV that a spreadsheet opens as it is meant."""

import csv
import io
from collections.abc import Iterable, Iterator

from gecko_core.protocol.events import Event

_FIELDS = (
    "namespace", "query", "camera", "rule", "label", "score", "track", "zone", "line", "direction",
    "count", "duration_seconds", "seconds", "reason", "model", "snapshot", "clip",
)  # fmt: skip


def as_text(cell: str) -> str:
    """A model's author names its classes, and a spreadsheet would run one that starts like a formula."""
    return (
        f"'{cell}" if cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) else cell
    )


def event_lines(events: Iterable[Event]) -> Iterator[str]:
    yield csv_line(("time", "type", *_FIELDS, "x1", "y1", "x2", "y2", "id", "speed_kmh"))
    for event in events:
        fields = (getattr(event.data, name) for name in _FIELDS)
        yield csv_line(
            (
                event.time.isoformat(),
                event.transition,
                *fields,
                *(event.data.box or [None] * 4),
                event.id,
                event.data.speed_kmh,
            )
        )


def csv_line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()
