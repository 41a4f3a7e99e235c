"""A baseline's process: one model for some cameras, each analysed at 5 fps.

It has Gecko's own connection, scaling and detector, so that only the design differs. A frame that still
waits gives way to the next, so a busy node analyses fewer frames rather than older ones.
"""

import fcntl
import sys
import threading
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import cv2
import httpx
from pydantic import BaseModel

from benchmarks.evaluation import journal
from benchmarks.evaluation.journal import Entry
from benchmarks.scoring import reported_boxes
from gecko_core.api.camera import CameraSpec
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_core.vision.labels import COCO_CLASSES
from gecko_core.vision.model_formats import Stated
from gecko_edge.ingest.frames import Frame, Scaler
from gecko_edge.ingest.source import open_source
from gecko_edge.media.snapshots import SNAPSHOT_PX, encode_jpeg

FPS = 5
UNCERTAIN_SCORES = 0.2, 0.5


class Orders(BaseModel):
    cameras: dict[str, str]
    find: list[str]
    model: Path
    gate_url: str | None = None
    """RECL's: it is shown a frame every `gate_period_s`, and names the model."""
    gate_period_s: float = 0
    golden_lock: Path | None = None
    """SurveilEdge's: whoever holds it has the cloud's golden model, for `golden_s`."""
    golden_s: float = 0


class Worker:
    def __init__(self, orders: Orders) -> None:
        self._orders, self._model = orders, (orders.model, COCO_CLASSES)
        self._waiting: dict[str, tuple[int, Frame]] = {}
        self._arrival = threading.Condition()
        self._scalers: defaultdict[object, Scaler] = defaultdict(Scaler)
        self._gate_due_s = 0.0

    def run(self) -> None:
        load = cache(lambda model: open_detector(model[0], Stated(model[1]), "cpu"))
        for each in self._orders.cameras.items():
            threading.Thread(target=self._read, args=each, daemon=True).start()
        while True:
            detector = load(self._model)
            with self._arrival:
                camera = self._arrival.wait_for(lambda: next(iter(self._waiting), None))
                number, frame = self._waiting.pop(camera)
            image = self._scalers[camera].image(frame, detector.input_px)
            (found,) = detector.detect([image], self._orders.find)
            boxes = reported_boxes(found, frame.size)
            entry = Entry(camera=camera, frame=number, at_s=time.time(), boxes=boxes)
            if self._orders.gate_url and entry.at_s >= self._gate_due_s:
                self._gate_due_s = entry.at_s + self._orders.gate_period_s
                threading.Thread(target=self._ask_gate, args=(self._jpeg(camera, frame),)).start()
            least, sure = UNCERTAIN_SCORES
            uncertain = ((found.scores >= least) & (found.scores < sure)).any()
            if not (uncertain and self._sends_to_golden(entry, frame)):
                journal.write(entry)

    def _read(self, camera: str, url: str) -> None:
        with open_source(CameraSpec(url=url), None, time.time) as source:
            source.stream.codec_context.thread_count = 1
            due_s = 0.0
            for packet in source.packets():
                for picture in packet.raw.decode():
                    if packet.time_s >= due_s:
                        due_s = max(due_s + 1 / FPS, packet.time_s + 0.5 / FPS)
                        frame = Frame(picture, packet.time_s, packet.arrived_s, 0)
                        with self._arrival:
                            self._waiting[camera] = journal.number_of(packet.raw), frame
                            self._arrival.notify()

    def _jpeg(self, camera: str, frame: Frame) -> bytes:
        longer_px = min(SNAPSHOT_PX, max(frame.size))
        return encode_jpeg(self._scalers[camera, "upload"].image(frame, longer_px))

    def _ask_gate(self, jpeg: bytes) -> None:
        response = _client().post(
            self._orders.gate_url, params={"find": self._orders.find}, content=jpeg
        )
        path, classes = response.raise_for_status().json()
        self._model = Path(path), tuple(classes)

    def _sends_to_golden(self, entry: Entry, frame: Frame) -> bool:
        """Not while it is busy: SurveilEdge too narrows its uncertain band as the cloud's queue grows."""
        if not self._orders.golden_lock:
            return False
        turn = self._orders.golden_lock.open("w")
        try:
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            turn.close()
            return False
        entry.by_golden, entry.cloud_s = True, self._orders.golden_s
        entry.at_s, entry.uplink_bytes = (
            entry.at_s + entry.cloud_s,
            len(self._jpeg(entry.camera, frame)),
        )
        threading.Timer(entry.cloud_s, turn.close).start()
        journal.write(entry)
        return True


@cache
def _client() -> httpx.Client:
    return httpx.Client(verify=False, trust_env=False, timeout=30)  # plain HTTP, on loopback


if __name__ == "__main__":
    cv2.setNumThreads(0)
    Worker(Orders.model_validate_json(sys.argv[1])).run()
