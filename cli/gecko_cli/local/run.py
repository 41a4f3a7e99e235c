"""One `gecko run` from start to summary: where its results go, and when it is over."""

import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gecko_cli.local.models import ModelChoice
from gecko_cli.local.runner import Runner
from gecko_cli.local.zoo import LocalZoo
from gecko_cli.output.display import Display
from gecko_cli.output.recorder import Recorder, Recording
from gecko_cli.output.track_file import write_tracks
from gecko_cli.output.video_file import write_video
from gecko_core import urls
from gecko_core.api.base import Key
from gecko_core.api.manifests import Manifests
from gecko_core.errors import InvalidInputError, StoreError
from gecko_core.messages import Fault
from gecko_core.protocol.events import Batch, Claim
from gecko_core.protocol.sync import Checkpoint, StreamReport

if TYPE_CHECKING:
    from gecko_console.service import Console

_WORTH_TELLING = ("Selected", "Drift", "TransferPostponed", "Retrained", "NoGain", "RolledBack")


@dataclass(frozen=True)
class Outputs:
    as_json: bool = False
    data_dir: Path | None = None
    tracks: Path | None = None
    video: Path | None = None
    port: int | None = None
    """Of the console's page."""
    keep_days: float | None = None


class _Publisher:
    def __init__(self, display: Display, console: "Console | None") -> None:
        self._display, self._console = display, console
        self.lost: StoreError | None = None

    def publish(self, batch: Batch) -> None:
        for event in batch.events:
            self._display.show(event)
        if self._console and (batch.events or batch.clips or batch.preview):
            try:
                self._console.ingest([batch])
            except StoreError as error:  # it may mend, as when a full disk is freed
                self.lost = error

    def claim(self, claim: Claim, offered: Checkpoint | None) -> Checkpoint | None:
        return offered


def run_queries(manifests: Manifests, choice: ModelChoice, outputs: Outputs) -> int:
    began_s = time.monotonic()
    _check_outputs(manifests, outputs)
    display, recorder = (
        Display(outputs.as_json),
        Recorder(keep_tracks=bool(outputs.tracks or outputs.video)),
    )
    with ExitStack() as stack:
        console = None
        if (
            outputs.data_dir
            or outputs.port is not None
            or any(each.spec.sinks for each in manifests.queries.values())
        ):
            from gecko_cli.local.console import local_console, undelivered

            console = stack.enter_context(
                local_console(outputs.data_dir, outputs.port, outputs.keep_days)
            )
        publisher, zoo = (
            _Publisher(display, console),
            LocalZoo(outputs.data_dir, choice) if outputs.data_dir else None,
        )
        runner = Runner(
            manifests, partial(choice.load, warn=display.warn), publisher, recorder, zoo, console
        )
        stack.enter_context(closing(runner))
        runner.step()  # loads the models, which Ctrl-C should cut short
        if console and console.options.url:
            display.warn(f"the console is at {console.options.url}")
        with display, _stop_requests() as stop:
            succeeded = follow(runner, recorder, display, stop)
            if outputs.port is not None and not stop.is_set():
                display.warn("the footage has ended; the console stays until Ctrl-C")
                while not stop.is_set():
                    runner.step()
                    runner.wait()
        runner.close()
        failures = (
            [
                f"sink {id_}: events are undelivered: {cause}"
                for id_, cause in undelivered(console).items()
            ]
            if console
            else []
        )
    failures += [f"events were not stored: {publisher.lost}"] if publisher.lost else []
    for failure in failures:
        display.warn(failure)
    _write_files([each for each in recorder.recordings if each.analyses], outputs, display, began_s)
    return 0 if succeeded and not failures else 1


def _write_files(
    recordings: Sequence[Recording], outputs: Outputs, display: Display, began_s: float
) -> None:
    if not recordings:
        return
    if outputs.tracks:
        write_tracks(outputs.tracks, recordings)
    if outputs.video:
        for recording in recordings:
            write_video(_video_path(outputs.video, recording.camera, len(recordings)), recording)
    display.summarise(recordings, time.monotonic() - began_s)


def follow(runner: Runner, recorder: Recorder, display: Display, stop: threading.Event) -> bool:
    """A camera that has worked is retried for ever; the run ends when no source can give more."""
    told: dict[Key, Fault | None] = {}
    while True:
        reports = runner.step()
        for key, report in reports.items():
            if report.fault and report.fault != told.get(key):
                camera = runner.state.cameras[
                    Key(key.namespace, runner.state.bindings[key].spec.camera)
                ]
                display.warn(f"{urls.printable(camera.spec.url)}: {report.fault.message}")
            told[key] = report.fault
        for notice in runner.notices:
            if notice.reason in _WORTH_TELLING:
                display.warn(f"{notice.about.name}: {notice.message}")
        display.advance(recorder.recordings)
        live = {each.binding_uid for each in recorder.recordings if each.live and each.analyses}
        failed = [
            key
            for key, report in reports.items()
            if report.state == "Failed" and str(key) not in live
        ]
        unfinished = [
            key
            for key in runner.state.bindings
            if key not in failed and not _has_ended(reports.get(key))
        ]
        if not unfinished or stop.is_set():
            return not failed and all(str(key) in live for key in unfinished)
        runner.wait()


def _has_ended(report: StreamReport | None) -> bool:
    return report is not None and report.state == "Ended"


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    stop = threading.Event()
    previous = {
        number: signal.signal(number, lambda *_: stop.set())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _check_outputs(manifests: Manifests, outputs: Outputs) -> None:
    """Before the run, so that a slip costs no time and no footage."""
    sources = [camera.spec.url for camera in manifests.cameras.values()]
    if outputs.video and any(map(urls.scheme, sources)):
        raise InvalidInputError("--video needs files as sources, not URLs")
    paths = [outputs.tracks, outputs.video]
    if outputs.video:
        paths += [_video_path(outputs.video, key.name, len(sources)) for key in manifests.cameras]
    for path in filter(None, paths):
        if not path.parent.is_dir():
            raise InvalidInputError(f"{path}: there is no folder {path.parent}")
        if path.resolve() in (Path(source).resolve() for source in sources):
            raise InvalidInputError(f"{path} is a source, and would be overwritten")


def _video_path(path: Path, camera: str, cameras: int) -> Path:
    return path if cameras == 1 else path.with_stem(f"{path.stem}-{camera}")
