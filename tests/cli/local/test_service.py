"""`gecko run` left running on one machine, and started again on the same data directory."""

import errno
import json
import os
import shlex
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from types import SimpleNamespace

import httpx
import pytest

from gecko_cli.commands.run import run as run_command
from gecko_cli.local import console, run
from gecko_cli.local.media_address import media_address
from gecko_cli.local.models import ModelChoice
from gecko_cli.output.display import Display
from gecko_console.store import Store
from gecko_core.errors import GeckoError, InvalidInputError
from gecko_core.protocol.events import EventFilter
from gecko_edge.media import mp4
from gecko_edge.media.clips import ClipCutter
from tests.harness import data, media
from tests.harness.builders import camera, query, write_manifests
from tests.harness.events import batch, event
from tests.harness.processes import eventually, free_port


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """A second in which some people stand still, and one in which nobody is there."""
    folder = tmp_path_factory.mktemp("clips")
    (picture,) = media.read("pets09-campus", 1, (512, 384))
    return SimpleNamespace(
        people=media.write(folder / "gate.mp4", [picture] * 10),
        nobody=media.write(folder / "nobody.mp4", [picture * 0] * 10),
    )


@pytest.fixture
def box(tmp_path, monkeypatch, detector, receiver, capsys):
    """Runs the command in this process, with one loaded model, and an event in place of signals."""
    monkeypatch.setattr(ModelChoice, "load", lambda *_, **__: ("test", detector))
    monkeypatch.setattr(console, "_LAST_DELIVERIES_S", 0.5)
    monkeypatch.chdir(tmp_path)

    def gecko(*arguments, stop=None):
        monkeypatch.setattr(run, "_stop_requests", lambda: nullcontext(stop or threading.Event()))
        return run_command.main(list(map(str, arguments)), standalone_mode=False)

    def site(url, **spec):
        sinks = [{"name": "hook", "webhook": {"url": receiver.url}}]
        bodies = camera("gate", url, **spec), query("person", sinks=sinks)
        return f"--filename={write_manifests(tmp_path / 'site.yaml', *bodies)}"

    def printed(*arguments):
        capsys.readouterr()
        assert gecko(*arguments, "--json") == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    @contextmanager
    def service(*arguments):
        stop = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            status = pool.submit(gecko, *arguments, "--data-dir=d", stop=stop)
            try:
                yield
            finally:
                stop.set()
        assert status.result() == 0

    return SimpleNamespace(gecko=gecko, site=site, printed=printed, service=service)


def tracks(events, kind="appeared"):
    return {each["data"].get("track") for each in events if each["type"] == f"video.gecko.{kind}"}


def test_a_service_waits_for_its_camera_and_an_outage_and_a_visit_outlast_restarts(
    box, cameras, clips, receiver
):
    site = box.site(url := cameras.url(), offlineAfterSeconds=1)
    with box.service(site):
        eventually(lambda: tracks(receiver.events, "camera.offline"))
    cameras.play(clips.people, url)
    with box.service(site):
        eventually(lambda: tracks(receiver.events))
    cameras.stop(url)

    # A recording under the camera's name neither takes the camera's state nor replaces it.
    one_off = box.printed(clips.people, "--find=person", "--data-dir=d")
    assert tracks(one_off) == tracks(one_off, "disappeared") != set()
    assert not tracks(one_off) & tracks(receiver.events)

    cameras.play(clips.nobody, url)
    with box.service(site):
        eventually(lambda: tracks(receiver.events) == tracks(receiver.events, "disappeared"))
    cameras.stop(url)
    kinds = [each["type"].removeprefix("video.gecko.") for each in receiver.events]
    visits = len(tracks(receiver.events))
    assert kinds == [
        "camera.offline",
        "camera.online",
        *["appeared"] * visits,
        *["disappeared"] * visits,
    ]


def test_a_clip_that_is_being_encoded_at_the_end_of_a_run_is_stored(
    box, cameras, clips, receiver, monkeypatch, tmp_path
):
    def slowly(*arguments, encoded=mp4.encoded):
        time.sleep(1)
        return encoded(*arguments)

    monkeypatch.setattr(mp4, "encoded", slowly)
    monkeypatch.setattr(ClipCutter, "_fits", lambda *_: False)  # as if no keyframe were near
    with box.service(box.site(url := cameras.play(clips.people))):
        eventually(lambda: receiver.events)
    cameras.stop(url)
    assert list(tmp_path.glob("d/clips/**/*.mp4"))


def test_a_missing_file_in_a_manifest_is_not_waited_for(box):
    assert box.gecko(box.site("absent.mp4")) == 1


def test_a_second_run_on_a_data_directory_is_refused(box, clips, receiver):
    with box.service(box.site(f"rtsp://127.0.0.1:{free_port()}/a", offlineAfterSeconds=1)):
        eventually(lambda: receiver.events)
        with pytest.raises(GeckoError, match="d is in use by another `gecko run`"):
            box.gecko(clips.people, "--find=person", "--data-dir=d")
    assert box.printed(clips.people, "--find=person", "--data-dir=d")


def test_a_backlog_survives_a_one_off_run_whose_own_events_go_to_no_sink(
    box, clips, receiver, tmp_path
):
    receiver.status = 503
    assert box.gecko(box.site(clips.people), "--data-dir=d") == 1
    with closing(Store(tmp_path / "d")) as store:
        backlog = [row.event.id for row in store.events.every(EventFilter(), None)]
    assert box.printed(clips.people, "--find=person", "--data-dir=d")
    receiver.status = 204
    later = [each["id"] for each in box.printed(box.site(clips.people), "--data-dir=d")]
    assert [each["id"] for each in receiver.events] == backlog + later and backlog and later


def test_track_ids_repeat_for_the_same_footage_but_never_within_a_store(box, clips):
    arguments = clips.people, "--find=person"
    plain, again = box.printed(*arguments), box.printed(*arguments)
    first, second = (box.printed(*arguments, "--data-dir=d") for _ in range(2))
    assert tracks(plain) == tracks(again) == tracks(first) != set()
    assert len(tracks(second) - tracks(first)) == len(tracks(first))
    ids = [each["id"] for each in plain + again + first + second]
    assert len(set(ids)) == len(ids)


def test_keep_days_is_applied_at_the_start(box, clips, tmp_path):
    with closing(Store(tmp_path / "d")) as store:
        store.events.ingest([batch(event(1, time.time() - 3 * 86400), event(2))])
        box.printed(clips.nobody, "--find=person", "--data-dir=d", "--keep-days=2")
        assert [int(row.event.id, 16) for row in store.events.every(EventFilter(), None)] == [2]


def test_a_run_fails_if_a_sink_refused_its_events(box, clips, receiver, capsys):
    receiver.status = 400
    assert box.gecko(box.site(clips.people)) == 1
    assert f"refused and set aside: {receiver.refused}" in capsys.readouterr().err


def failing(number):
    def show(*_):
        raise OSError(number, os.strerror(number))

    return show


def test_a_log_on_a_full_disk_stops_no_alert(box, clips, receiver, monkeypatch):
    monkeypatch.setattr(Display, "show", failing(errno.ENOSPC))
    assert box.gecko(box.site(clips.people)) == 0
    assert tracks(receiver.events) == tracks(receiver.events, "disappeared") != set()


def test_a_closed_pipe_ends_the_run(box, clips, monkeypatch):
    monkeypatch.setattr(Display, "show", failing(errno.EPIPE))
    arguments = run_command.make_context("run", [str(clips.people), "--find=person"])
    with pytest.raises(BrokenPipeError):
        run_command.invoke(arguments)


def test_a_receiver_can_fetch_an_alerts_picture_and_nothing_else(box, cameras, clips, receiver):
    site, own = box.site(url := cameras.play(clips.people)), f"127.0.0.1:{free_port()}"
    with box.service(site, "--media-url=https://box.example/gecko/", f"--media-listen={own}"):
        link = eventually(lambda: receiver.events)[0]["data"]["snapshotUrl"]
        assert link.startswith("https://box.example/gecko/v1/snapshots/")
        with httpx.Client(base_url=f"http://{own}", headers={"Host": "box.example"}) as proxy:
            path = link.removeprefix("https://box.example/gecko")
            assert proxy.get(path).content.startswith(b"\xff\xd8")
            others = path.partition("?")[0], "/v1/cameras/default/gate/frame", "/v1/events", "/"
            assert [proxy.get(each).status_code for each in others] == [401, 401, 404, 404]
    cameras.stop(url)


def test_media_are_served_at_the_port_of_their_url():
    assert media_address("http://box.lan:8082", None) == ("http://box.lan:8082", "0.0.0.0", 8082)
    assert media_address("http://127.0.0.1:8082", None).host == "127.0.0.1"


@pytest.mark.parametrize(
    ("url", "listen", "says"),
    [
        ("box.lan:8082", None, "must be a URL"),
        ("http://box.lan:99999", None, "must be a URL"),
        ("http://me:secret@box.lan", None, "must be a URL"),
        ("https://box.lan", None, "needs a proxy"),
        ("https://box.lan", "8082", "an address and a port"),
        (None, "127.0.0.1:8082", "needs --media-url"),
    ],
)
def test_a_media_address_that_cannot_work_is_refused(url, listen, says):
    with pytest.raises(InvalidInputError, match=says):
        media_address(url, listen)


def test_no_alert_is_lost_to_a_full_disk_even_if_the_run_ends_on_it(tmp_path):
    in_own_mounts = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*in_own_mounts, "true"], check=False).returncode:
        data.lacking("the right to make a mount namespace")
    script = 'mount -t tmpfs -o size=6m tmpfs "$1" && exec "$2" -m tests.cli.local.full_disk "$1"'
    command = [*in_own_mounts, "sh", "-c", script, "-", tmp_path, sys.executable]
    result = subprocess.run(command, cwd=data.ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_the_example_unit_starts_a_service_with_options_that_exist():
    unit = (data.ROOT / "examples/systemd/gecko.service").read_text()
    _, verb, *arguments = shlex.split(unit.partition("\nExecStart=")[2].partition("\n")[0])
    given = run_command.make_context(verb, arguments).params
    assert verb == "run" and given["manifest_paths"] and given["data_dir"] and given["keep_days"]
