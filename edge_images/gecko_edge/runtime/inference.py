"""One device, shared by many streams and their models.

Each stream has a seat for one frame, and a newer frame takes the place of one that still waits. So
nothing queues: an overloaded device analyses fewer frames, never older ones. Turns go by start-time
fair queuing, in proportion to priority.
"""

import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Detector, Image
from gecko_edge.ingest.frames import Frame


class Client(Protocol):
    @property
    def priority(self) -> int: ...

    @property
    def labels(self) -> Collection[str]: ...

    @property
    def detector(self) -> Detector: ...

    def images(self, frame: Frame, input_px: int) -> list[Image]: ...

    def accept(
        self, frame: Frame, images: Sequence[Image], found: Sequence[Detections]
    ) -> None: ...


@dataclass
class _Seat:
    frame: Frame | None = None
    in_service: bool = False
    turn: float = 0.0


@dataclass(frozen=True)
class _Batch:
    detector: Detector
    frames: list[tuple[Client, Frame]]


class Inference:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self.busy_s = 0.0
        self._seats: dict[Client, _Seat] = {}
        self._turn = 0.0
        self._stopped = False
        lock = threading.Lock()
        self._work, self._progress = threading.Condition(lock), threading.Condition(lock)

    def join(self, client: Client) -> None:
        with self._work:
            self._seats[client] = _Seat()

    def leave(self, client: Client) -> None:
        with self._work:
            self._seats.pop(client, None)
            self._progress.notify_all()

    def offer(self, client: Client, frame: Frame) -> bool:
        """Returns whether the frame displaced one that was waiting."""
        with self._work:
            if (seat := self._seats.get(client)) is None:
                return False
            displaced, seat.frame = seat.frame is not None, frame
            seat.turn = max(seat.turn, self._turn)  # time spent idle earns no credit
            self._work.notify()
            return displaced

    def is_waiting(self, client: Client) -> bool:
        seat = self._seats.get(client)
        return seat is not None and seat.frame is not None

    def refresh(self, client: Client, frame: Frame) -> None:
        """Swaps a waiting frame for a newer one."""
        with self._work:
            if self.is_waiting(client):
                self._seats[client].frame = frame

    def wait_until_served(self, client: Client, timeout_s: float | None) -> bool:
        def served() -> bool:
            seat = self._seats.get(client)
            return self._stopped or seat is None or not (seat.frame or seat.in_service)

        with self._progress:
            return self._progress.wait_for(served, timeout_s)

    def serve(self) -> None:
        """Runs until `stop`, on each worker's thread."""
        try:
            while batch := self._next_batch():
                began_s = time.monotonic()
                self._analyse(batch)
                self._finish(batch, time.monotonic() - began_s)
        finally:
            self.stop()

    def stop(self) -> None:
        with self._work:
            self._stopped = True
            self._work.notify_all()
            self._progress.notify_all()

    def _next_batch(self) -> _Batch | None:
        with self._work:
            self._work.wait_for(lambda: self._stopped or self._waiting())
            if self._stopped:
                return None
            waiting = [(client.detector, client, frame) for client, frame in self._waiting()]
            detector = waiting[0][0]
            frames = [(client, frame) for own, client, frame in waiting if own is detector]
            batch = _Batch(detector, frames[: detector.max_batch])
            for client, _ in batch.frames:
                seat = self._seats[client]
                self._turn = seat.turn
                seat.frame, seat.in_service, seat.turn = None, True, seat.turn + 1 / client.priority
            return batch

    def _waiting(self) -> list[tuple[Client, Frame]]:
        """In the order of their turns. A stream's frames are analysed one after another."""
        ready = [
            (client, s.frame) for client, s in self._seats.items() if s.frame and not s.in_service
        ]
        return sorted(ready, key=lambda each: self._seats[each[0]].turn)

    def _finish(self, batch: _Batch, took_s: float) -> None:
        with self._work:
            self.busy_s += took_s / self._workers
            for client, _ in batch.frames:
                if seat := self._seats.get(client):
                    seat.in_service = False
            self._progress.notify_all()

    def _analyse(self, batch: _Batch) -> None:
        images = [client.images(frame, batch.detector.input_px) for client, frame in batch.frames]
        labels = {label for client, _ in batch.frames for label in client.labels}
        found = iter(batch.detector.detect([image for own in images for image in own], labels))
        for (client, frame), own in zip(batch.frames, images, strict=True):
            client.accept(frame, own, [next(found) for _ in own])
