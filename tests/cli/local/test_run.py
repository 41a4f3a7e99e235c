import csv
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from cloudevents.core.formats.json import JSONFormat

from benchmarks.scoring import Golden, by_frame, read_tracks
from gecko_cli.local import models
from gecko_cli.output.track_file import HEADER
from gecko_core.api.model import Weights
from gecko_core.storage.weights import sha256_of
from tests.harness import data, media
from tests.harness.builders import camera, query
from tests.harness.processes import folder_server, free_port


def test_a_stored_run_imports_nothing_for_migrations_sinks_or_the_page(gecko, walk):
    result = gecko("run", walk, "--find=person", "--data-dir=d", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "sqlalchemy" in imported
    assert not imported & {"alembic", "boto3", "fastapi", "httpx", "paho", "ruamel.yaml", "torch"}


def test_a_run_prints_stores_lists_and_draws_the_same_people(gecko, walk, tmp_path):
    result = gecko(
        "run",
        walk,
        "--find",
        "People",
        "--json",
        "--tracks",
        "t.csv",
        "--video",
        "v.mp4",
        "--data-dir",
        "d",
    )
    events = [JSONFormat().read(None, line) for line in result.stdout.splitlines()]
    tracks = {event.get_data()["track"] for event in events}
    assert len(events) == 2 * len(tracks) >= 8
    assert f"{len(events)} events" in result.stderr
    assert gecko("events", "--data-dir", "d", "--json").stdout == result.stdout
    pictures = {path.name for path in (tmp_path / "d").rglob("*.jpg")}
    snapshots = {event.get_data()["snapshot"] for event in events}
    assert snapshots < pictures and len(pictures - snapshots) == len(tracks)  # a view of each

    header, *rows = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert (
        ",".join(header) == ",".join(HEADER) == "camera,frame,seconds,track,label,score,x1,y1,x2,y2"
    )
    assert {(row[0], int(row[1]), float(row[2])) for row in rows} == {
        ("walk", n, n / 10) for n in range(40)
    }
    assert {row[3] for row in rows} == tracks

    with av.open(tmp_path / "v.mp4") as drawn, av.open(walk) as source:
        pairs = list(zip(drawn.decode(video=0), source.decode(video=0), strict=True))
    change = np.abs(
        np.subtract(*(each.to_ndarray(format="rgb24").astype(int) for each in pairs[15]))
    ).max(axis=2)
    x1, y1, _, y2 = (round(float(edge)) for edge in next(row for row in rows if row[1] == "15")[6:])
    assert change[y1:y2, x1].mean() > 5 * change.mean()


def test_people_on_the_campus_match_the_golden_labels(gecko, tmp_path):
    clip = data.clip("pets09-campus")
    gecko("run", clip, "--find", "person", "--tracks", "t.csv")
    assert Golden.of(clip).f1(by_frame(read_tracks(tmp_path / "t.csv"))) >= 0.85


def test_manifests_run_with_paths_beside_them(gecko, walk, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "a.mp4").symlink_to(walk)
    line = {"name": "gate", "points": [[0.7, 1], [0.7, 0]]}
    bodies = (
        camera("one", "a.mp4", lines=[line], nodeSelector={"a": "b"}),
        query("in", rule={"type": "Crosses", "line": "gate"}),
    )
    (site / "all.yaml").write_text("\n---\n".join(map(json.dumps, bodies)))
    assert "one  in  person crossed      gate, RightToLeft" in gecko("run", "-f", site).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        ("absent.mp4 --find person", 1, "absent.mp4: no such file"),
        ("empty.mp4 --find person", 1, "empty.mp4: the file is empty"),
        ("notes.txt --find person", 1, "notes.txt: it holds no video"),
        ("junk.mp4 --find person", 1, "junk.mp4: not a video"),
        ("walk.mp4 --find persn", 2, "unknown label 'persn'; the nearest is 'person'"),
        ("walk.mp4 --find person --model cut.onnx", 1, "cut.onnx is not an ONNX file"),
        ("-f bad.yaml", 2, "spec.minScor: unknown field; did you mean 'minScore'?"),
        ("walk.mp4", 2, "--find"),
        ("walk.mp4 --fnd person", 2, "--fnd"),
        ("walk.mp4 --find person --video walk.mp4", 2, "would be overwritten"),
        ("walk.mp4 --find person --tracks no/t.csv", 2, "no folder"),
        ("rtsp://me:hunter2@127.0.0.1:PORT/a?token=hunter2 --find person", 1, "nothing listens"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(gecko, walk, tmp_path, arguments, status, says):
    files = {
        "walk.mp4": walk.read_bytes(),
        "empty.mp4": b"",
        "notes.txt": b"Some notes.\n" * 200,
        "junk.mp4": bytes(range(256)) * 20,
        "cut.onnx": data.model().read_bytes()[:100_000],
        "bad.yaml": json.dumps(query("q", minScor=1)).encode(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    result = gecko("run", *arguments.replace("PORT", str(free_port())).split(), status=status)
    (line,) = result.stderr.splitlines()
    assert says in line
    assert "hunter2" not in line
    assert result.stdout == ""


def test_one_bad_source_fails_the_run_but_not_the_others(gecko, walk, tmp_path):
    gecko("run", "absent.mp4", walk, walk, "--find", "person", "--tracks", "t.csv", status=1)
    assert {
        row["camera"] for row in csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    } == {"walk", "walk-2"}


def test_ctrl_c_ends_a_live_run_well(cameras, walk, tmp_path):
    url = cameras.play(walk, cameras.url("locked"))
    typed = url.replace("://", "://first:p@ssw/rd@")
    command = [
        sys.executable,
        "-m",
        "gecko_cli",
        "run",
        typed,
        "--find=person",
        f"--model={data.model()}",
        f"--tracks={tmp_path}/t.csv",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert "person appeared" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "Analysed" in process.communicate(timeout=30)[1]
    cameras.stop(url)
    assert process.returncode == 0
    assert read_tracks(tmp_path / "t.csv")


def test_commands_close_the_database_so_that_it_is_one_file(gecko, walk, tmp_path):
    for command in ("run", walk, "--find=person"), ("events",), ("report", "counts"):
        gecko(*command, "--data-dir=d")
        assert [each.name for each in tmp_path.glob("d/events.db*")] == ["events.db"], command


def test_a_silent_camera_does_not_crash_the_run_as_it_exits(tmp_path):
    # The C library's exit is made to last 0.5 s, in which FFmpeg checks its time-out five times.
    slow_to_exit = """
import ctypes, runpy
libc = ctypes.CDLL(None)
libc["__cxa_atexit"](libc.usleep, ctypes.c_void_p(500_000), None)
runpy.run_module("gecko_cli", run_name="__main__")
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/door"
        arguments = ["run", "absent.mp4", url, "--find=person", f"--model={data.model()}"]
        with subprocess.Popen(
            [sys.executable, "-c", slow_to_exit, *arguments], stderr=subprocess.PIPE, cwd=tmp_path
        ) as process:
            assert b"absent.mp4" in process.stderr.readline()  # so it now handles Ctrl-C itself
            with silent.accept()[0]:
                process.send_signal(signal.SIGINT)
                assert process.wait(timeout=30) == 1


@pytest.mark.slow
def test_the_generic_model_is_downloaded_and_failing_that_the_golden_one_runs(
    tmp_path, monkeypatch
):
    def load(uri):
        weights = Weights(uri=uri, sha256=sha256_of(data.model()))
        monkeypatch.setattr(models, "GENERIC_WEIGHTS", weights)
        generic = models.GENERIC_MODEL.model_copy(
            update={"spec": models.GENERIC_MODEL.spec.model_copy(update={"weights": weights})}
        )
        return models.ModelChoice().load(generic, warnings.append)

    warnings = []
    monkeypatch.delenv("GECKO_MODELS", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    with folder_server(data.model().parent) as url:
        name, golden = load(f"{url}/absent.onnx")
        assert load(f"{url}/yolox_nano.onnx")[0] == "yolox-nano"
    (warning,) = warnings
    assert name in warning
    assert "GECKO_MODELS" in warning
    (found,) = golden.detect(media.read("pets09-campus", 1), ["person"])
    reference = Golden([], {0: Golden.of(data.clip("pets09-campus")).frames[0]})
    assert reference.f1({0: list(found.boxes * (768, 576, 768, 576))}) >= 0.8


def test_a_wheel_runs_outside_the_checkout(walk, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=data.ROOT,
        check=True,
        capture_output=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-index",
            "--target",
            tmp_path / "site",
            wheel,
        ],
        check=True,
        capture_output=True,
    )
    # -S keeps the editable install out of reach; the libraries still come from this environment.
    env = os.environ | {"PYTHONPATH": f"{tmp_path / 'site'}:{Path(np.__file__).parents[1]}"}
    command = [
        sys.executable,
        "-S",
        tmp_path / "site/bin/gecko",
        "run",
        walk,
        "--find=person",
        f"--model={data.model()}",
        "--data-dir=d",
    ]
    assert (
        "person appeared"
        in subprocess.run(
            command, cwd=tmp_path, env=env, check=True, capture_output=True, text=True
        ).stdout
    )
