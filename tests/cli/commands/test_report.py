"""The manual's examples, and recordings in their own time, on real footage."""

import csv
import io
import json
import re
import shlex
from collections import Counter

import av
import pytest

from tests.harness import data, media, parade
from tests.harness.builders import camera, query, write_manifests

START = "--start", "2026-06-01T08:59:50Z"
VISITS = parade.LAP // parade.EVERY


def rows_of(gecko, *words):
    return list(csv.DictReader(io.StringIO(gecko("report", *words, "--csv").stdout)))


@pytest.fixture(scope="module")
def parade_clip(tmp_path_factory):
    return parade.write(tmp_path_factory.mktemp("parade") / "parade.mp4")


def example(gecko, folder, name, clip):
    """Runs the manual's commands with a clip as the camera, and gives the rows of each report."""
    text = (data.ROOT / f"examples/{name}.yaml").read_text()
    (folder / "examples").mkdir()
    (folder / f"examples/{name}.yaml").write_text(re.sub(r"rtsp://\S+", str(clip), text))
    manual = (data.ROOT / "docs/reports.md").read_text()
    block = re.search(rf"```sh\n(gecko run -f examples/{name}.yaml.*?)```", manual, re.DOTALL)[1]
    run, *reports = (shlex.split(line.partition(">")[0])[1:] for line in block.splitlines())
    gecko(*run, "--start", "2026-06-01T08:00:00Z")
    assert all(gecko(*each).stdout.count("\n") > 1 for each in reports)
    return [rows_of(gecko, *each[1:]) for each in reports]


def test_footfall_counts_each_visit_and_stores_no_event_or_picture(gecko, tmp_path, parade_clip):
    (rows,) = example(gecko, tmp_path, "footfall", parade_clip)
    assert [(row["start"], row["direction"], int(row["count"])) for row in rows] == [
        ("2026-06-01T09:00:00+01:00", "LeftToRight", VISITS),
        ("2026-06-01T09:00:00+01:00", "RightToLeft", 0),
    ]
    assert not gecko("events", "--data-dir", "shop").stdout
    assert not [each for each in (tmp_path / "shop").rglob("*") if each.suffix in (".jpg", ".mp4")]


@pytest.mark.slow
def test_a_queue_has_its_waiting_time_and_its_length(gecko, tmp_path, parade_clip):
    (stays,), (occupancy,) = example(gecko, tmp_path, "queue", parade_clip)
    # The figure takes 4.4 s over 78% of the picture, of which the zone is 40%.
    assert int(stays["count"]) == VISITS and 2 < float(stays["median_seconds"]) < 3
    assert occupancy["peak"] == "1" and 0.3 < float(occupancy["mean"]) < 0.5


@pytest.mark.slow
def test_a_junction_has_counts_by_class_and_movements(gecko, tmp_path):
    counts, movements = example(gecko, tmp_path, "junction", data.clip("cdnet-highway"))
    crossings = Counter(row["place"] for row in counts for _ in range(int(row["count"])))
    turns = Counter(
        (row["origin"], row["place"]) for row in movements for _ in range(int(row["count"]))
    )
    assert "car" in {row["label"] for row in counts}
    assert 0 < turns["north", "south"] <= min(crossings["north"], crossings["south"])
    assert not turns["south", "north"]  # the road is one-way


@pytest.mark.slow
def test_a_recorders_files_are_one_camera_in_their_own_time_and_count_once(
    gecko, tmp_path, parade_clip
):
    (folder := tmp_path / "it's a recorder").mkdir()
    with av.open(parade_clip) as container:
        frames = [each.to_ndarray(format="bgr24") for each in container.decode(video=0)]
    for name, part in ("9.mp4", frames[:82]), ("10.MP4", frames[82:]):  # cut during a crossing
        media.write(tmp_path / "part.mp4", part, parade.FPS).rename(folder / name)
    line = query("door", rule={"type": "Crosses", "line": "middle"})
    path = write_manifests(tmp_path / "m.yaml", camera("gate", folder, lines=[parade.LINE]), line)
    for _ in range(2):
        gecko("run", "-f", path, "--data-dir", "d", *START)
    events = map(json.loads, gecko("events", "--json", "--data-dir", "d").stdout.splitlines())
    assert [each["time"][11:16] for each in events] == ["08:59"] * 2 + ["09:00"] * 2
    wanted = "--every=1m", "--time-zone=Asia/Kolkata", "--since=2026-06-01 14:28", "--data-dir=d"
    rows = [row for row in rows_of(gecko, "counts", *wanted) if row["direction"] == "LeftToRight"]
    assert [
        (row["start"][11:], row["count"], round(60 * float(row["coverage"]))) for row in rows
    ] == [
        ("14:28:00+05:30", "", 0),
        ("14:29:00+05:30", "2", 10),
        ("14:30:00+05:30", "2", 14),
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--every", "7m"], "divide a day"),
        (["--time-zone", "../Mars"], "unknown time zone"),
        (["--since", "1h", "--until", "2h"], "since must be before until"),
    ],
)
def test_a_report_that_cannot_be_made_says_why(gecko, words, cause):
    assert cause in gecko("report", "counts", "--data-dir", "d", *words, status=2).stderr
