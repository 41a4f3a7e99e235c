"""`--tracks`: a CSV row for each object in every source frame."""

import csv
from collections.abc import Iterable
from pathlib import Path

from gecko_cli.output.recorder import Recording
from gecko_core.protocol.spreadsheets import as_text

HEADER = ("camera", "frame", "seconds", "track", "label", "score", "x1", "y1", "x2", "y2")


def write_tracks(path: Path, recordings: Iterable[Recording]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        for recording in recordings:
            for frame, (time_s, rows) in enumerate(recording.rows_by_frame()):
                start = recording.camera, frame, f"{time_s - recording.first_s:.3f}"
                writer.writerows(
                    (
                        *start,
                        row.track,
                        as_text(row.label),
                        f"{row.score:.3f}",
                        *(f"{edge:.1f}" for edge in row.box),
                    )
                    for row in rows
                )
