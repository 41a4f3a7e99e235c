"""Row 16, on a real filesystem of 6 MiB at the path given. `test_api.py` mounts it, and runs this."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from gecko_console.service import Console, Options
from gecko_console.store import Store
from gecko_core.errors import StoreError
from gecko_core.protocol.console_sync import ConsoleView
from gecko_core.protocol.events import EventFilter
from tests.harness.events import batch, event

folder = Path(sys.argv[1])
console = Console(Store(folder), Options())


def status():
    reports = []
    console.exchange(lambda report: reports.append(report) or ConsoleView())
    return reports[0].store_fault


def ship(number):
    console.ingest([batch(event(number, snapshot=True), jpeg=os.urandom(100_000))])


for number in range(80):
    ship(number)
kept = [bool(console.store.media.load(f"{number:032x}.jpg", None)) for number in range(80)]
assert kept == sorted(kept) and kept[-1] and not kept[0], kept
assert status().reason == "StoreFull" and "oldest snapshots" in status().message

console.store.media.delete_oldest(at_least_bytes=float("inf"))
with suppress(OSError):
    (folder / "filler").write_bytes(bytes(2**23))
with pytest.raises(StoreError):
    ship(80)
assert "events wait in the model pods" in status().message

(folder / "filler").unlink()
ship(80)
assert len(console.store.events.page(EventFilter(), None, 100)) == 81
