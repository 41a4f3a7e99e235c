"""Gecko as `gecko run` runs it, with default settings. On SIGTERM it writes its filled-in tracks.

With a zoo it selects models, but uploads no frames, so nothing is retrained.
"""

import json
import signal
import threading
import time
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.systems.common import journal, read_plan
from gecko_cli.local.models import ModelChoice
from gecko_cli.local.runner import NullPublisher, Runner
from gecko_cli.local.zoo import LocalZoo
from gecko_cli.output.recorder import Recorder
from gecko_core.api import Camera, VideoQuery
from gecko_core.api.manifests import Manifests
from gecko_core.protocol.events import Batch
from gecko_core.protocol.sync import AssignedStream
from gecko_edge.analysis.analyser import Analyser
from gecko_edge.ingest.frames import Frame
from tests.harness import builders

_NO_UPLOADS = {"mining": {"examplesPerHour": 0, "auditsPerHour": 0}}


class Journalist(Recorder, NullPublisher):
    def __init__(self) -> None:
        super().__init__(keep_tracks=True)
        self._events: Counter[str] = Counter()

    def publish(self, batch: Batch) -> None:
        self._events.update(event.data.camera for event in batch.events)

    def on_analysis(self, stream: AssignedStream, frame: Frame, analyser: Analyser) -> None:
        super().on_analysis(stream, frame, analyser)
        name, times = stream.camera.name, self._recordings[stream.binding_uid].frames_s
        count = next(
            index for index in range(len(times) - 1, -1, -1) if times[index] == frame.time_s
        )
        raised = [track for track in analyser.tracks if track.visible and analyser.is_wanted(track)]
        boxes = [
            [edge * side for edge, side in zip(track.box, frame.size * 2, strict=True)]
            for track in raised
        ]
        journal(
            name,
            count,
            time.time() - (time.monotonic() - frame.arrived_s),
            boxes,
            events=self._events.pop(name, 0),
            model=analyser.model,
        )


def main() -> None:
    plan, manifests, journalist, stop = read_plan(), Manifests(), Journalist(), threading.Event()
    for each in plan["cameras"]:
        own = {"id": each["name"]}
        camera = Camera.model_validate(builders.camera(each["name"], each["url"], own))
        query = VideoQuery.model_validate(
            builders.query(each["name"], each["find"], own, rate=each["rate"], learning=_NO_UPLOADS)
        )
        manifests.cameras[camera.key], manifests.queries[query.key] = camera, query
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    choice = ModelChoice(Path(plan["model"]), plan["provider"], threads=4)
    zoo = LocalZoo(Path(plan["data_dir"]), choice) if plan["data_dir"] else None
    runner = Runner(manifests, partial(choice.load, warn=print), journalist, journalist, zoo)
    while not stop.is_set():
        runner.step()
        runner.wait()
    runner.close()
    filled = {
        each.camera: [[row.box for row in rows] for _, rows in each.rows_by_frame()]
        for each in journalist.recordings
    }
    print(json.dumps({"filled": filled}))


if __name__ == "__main__":
    main()
