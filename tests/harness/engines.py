"""Runs the real engine in the test's process, and keeps what it publishes."""

from collections import defaultdict

from gecko_cli.output.recorder import Recorder
from gecko_core.protocol.sync import Assignment
from gecko_edge.runtime.engine import Engine
from tests.harness import builders
from tests.harness.processes import eventually


class Collector:
    def __init__(self):
        self.batches = []

    def publish(self, batch):
        self.batches.append(batch)

    def claim(self, claim, offered):
        return offered

    def events(self, transition=None):
        return [
            e for batch in self.batches for e in batch.events if transition in (None, e.transition)
        ]


class Rig(Collector):
    def __init__(self, detector, *streams, load_learned=None, **options):
        super().__init__()
        self.recorder = Recorder(keep_tracks=True)
        self.engine = Engine(
            "test", detector, self, load_learned=load_learned, observer=self.recorder, **options
        )
        self.engine.apply(Assignment(streams=streams))
        self.streams = self.engine.streams

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.engine.close()

    def report(self, name="gate"):
        return self.engine.report()[name]

    def counters(self, name="gate"):
        return self.streams[name].counters

    def until(self, *states, name="gate", within_s=30):
        return eventually(
            lambda: (report := self.report(name)).state in states and report, within_s, 0.01
        )

    def tracks(self):
        tracks = defaultdict(dict)
        for frame, (_, rows) in enumerate(self.recorder.recordings[0].rows_by_frame()):
            for row in rows:
                tracks[row.track][frame] = row.box
        return dict(tracks)


def run_file(detector, path, *queries, **camera):
    with Rig(detector, builders.assigned(builders.camera("gate", path, **camera), *queries)) as rig:
        rig.outcome = rig.until("Ended", "Failed", within_s=120)
    return rig
