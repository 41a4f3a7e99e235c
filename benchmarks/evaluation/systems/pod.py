"""The model pod, with a journal of its answers and a stopwatch on each component.

SIGUSR1 makes it write the frames that its tracks fill in and its CPU by component, and exit.
"""

import json
import os
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.evaluation import journal
from benchmarks.evaluation.journal import Entry
from gecko_cli.output.recorder import Recorder
from gecko_core.protocol.sync import AssignedStream
from gecko_core.vision.detectors.onnx_detector import OnnxDetector
from gecko_edge.__main__ import main
from gecko_edge.analysis.analyser import Analyser
from gecko_edge.ingest.decoder import LazyDecoder
from gecko_edge.ingest.frames import Frame
from gecko_edge.ingest.source import Packet
from gecko_edge.learning.learner import Learner
from gecko_edge.pod import process
from gecko_edge.runtime.ownership import Ownership
from gecko_edge.runtime.stream import Stream
from gecko_edge.sampling import sampler

COMPONENTS = {
    "Model": [(OnnxDetector, "detect"), (Stream, "images")],
    "Decoding": [(LazyDecoder, "_decode_through")],
    "Skipping": [(sampler, "thumbnail"), (sampler.Sampler, "_judge"), (sampler.Sampler, "learn")],
    "Tracks, rules and events": [(Ownership, "observe")],
    "Drift checks": [(Learner, "watch")],
    "Mining": [(Learner, "mine")],
}


class Journalist(Recorder):
    def __init__(self) -> None:
        super().__init__(keep_tracks=True)
        self._arrivals: defaultdict[str, dict[float, tuple[int, float]]] = defaultdict(dict)
        self._lock = threading.Lock()

    def on_packet(self, stream: AssignedStream, packet: Packet) -> None:
        arrival = journal.number_of(packet.raw), time.time()
        with self._lock:
            self._arrivals[stream.camera.name][packet.time_s] = arrival
            super().on_packet(stream, packet)

    def on_analysis(self, stream: AssignedStream, frame: Frame, analyser: Analyser) -> None:
        with self._lock:
            super().on_analysis(stream, frame, analyser)
        number, _ = self._arrivals[stream.camera.name][frame.time_s]
        journal.write(Entry(camera=stream.camera.name, frame=number, at_s=time.time()))

    def fill_in(self) -> None:
        """As `gecko run --tracks` does. The streams stand still from here on."""
        self._lock.acquire()
        for each in self.recordings:
            for time_s, rows in each.rows_by_frame():
                number, at_s = self._arrivals[each.camera][time_s]
                boxes = [row.box for row in rows]
                journal.write(
                    Entry(camera=each.camera, frame=number, at_s=at_s, boxes=boxes, analysed=False)
                )


class Stopwatch:
    def __init__(self, from_s: float, until_s: float) -> None:
        self.spent_s: Counter[str] = Counter()
        self._from_s, self._until_s, self._lock = from_s, until_s, threading.Lock()

    def around(self, component: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            began_s = time.thread_time()
            result = work(*arguments, **options)
            if self._from_s <= time.time() < self._until_s:
                with self._lock:
                    self.spent_s[component] += time.thread_time() - began_s
            return result

        return timed


def run(costs: Path, from_s: float, until_s: float) -> None:
    journalist, stopwatch = Journalist(), Stopwatch(from_s, until_s)
    for component, places in COMPONENTS.items():
        for owner, name in places:
            setattr(owner, name, stopwatch.around(component, getattr(owner, name)))
    process.Engine = partial(process.Engine, observer=journalist)

    def finish(*_: object) -> None:
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        journalist.fill_in()
        costs.write_text(json.dumps(stopwatch.spent_s))
        os._exit(0)

    signal.signal(signal.SIGUSR1, finish)
    main()
    finish()


if __name__ == "__main__":
    run(Path(sys.argv[1]), *map(float, sys.argv[2:]))
