"""One device, shared by many streams and their models.

Each stream has a slot for one frame, and a newer frame takes the place of one that still waits. So
nothing queues: an overloaded device analyses fewer frames, never older ones. Turns go by start-time
fair queuing, in proportion to priority.
"""

import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Detector, GpuError, Image
from gecko_edge.ingest.frames import Frame


class InferenceClient(Protocol):
    @property
    def priority(self) -> int: ...

    @property
    def labels(self) -> Collection[str]: ...

    @property
    def detector(self) -> Detector: ...

    def images(self, frame: Frame, detector: Detector) -> list[Image]: ...

    def accept(self, frame: Frame, answers: Sequence[Detections]) -> None:
        """Takes one answer for each of the `images` that it gave last."""

    def fail(self, detector: Detector, error: Exception) -> None:
        """Its frame could not be analysed. No other client is affected."""


@dataclass
class _Slot:
    frame: Frame | None = None
    in_service: bool = False
    turn: float = 0.0


@dataclass(frozen=True)
class _Batch:
    detector: Detector
    frames: list[tuple[InferenceClient, Frame]]


class InferenceScheduler:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self.busy_s = 0.0
        self._slots: dict[InferenceClient, _Slot] = {}
        self._turn = 0.0
        self._stopped = False
        lock = threading.Lock()
        self._work, self._progress = threading.Condition(lock), threading.Condition(lock)

    def join(self, client: InferenceClient) -> None:
        with self._work:
            self._slots[client] = _Slot()

    def leave(self, client: InferenceClient) -> None:
        with self._work:
            self._slots.pop(client, None)
            self._progress.notify_all()

    def offer(self, client: InferenceClient, frame: Frame) -> bool:
        """Returns whether the frame displaced one that was waiting."""
        with self._work:
            if (slot := self._slots.get(client)) is None:
                return False
            displaced, slot.frame = slot.frame is not None, frame
            slot.turn = max(slot.turn, self._turn)  # time spent idle earns no credit
            self._work.notify()
            return displaced

    def is_waiting(self, client: InferenceClient) -> bool:
        slot = self._slots.get(client)
        return slot is not None and slot.frame is not None

    def refresh(self, client: InferenceClient, frame: Frame) -> None:
        """Swaps a waiting frame for a newer one."""
        with self._work:
            if self.is_waiting(client):
                self._slots[client].frame = frame

    def wait_until_served(self, client: InferenceClient, timeout_s: float | None) -> bool:
        def served() -> bool:
            slot = self._slots.get(client)
            return self._stopped or slot is None or not (slot.frame or slot.in_service)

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
                slot = self._slots[client]
                self._turn = slot.turn
                slot.frame, slot.in_service, slot.turn = None, True, slot.turn + 1 / client.priority
            return batch

    def _waiting(self) -> list[tuple[InferenceClient, Frame]]:
        """In the order of their turns. A stream's frames are analysed one after another."""
        ready = [
            (client, s.frame) for client, s in self._slots.items() if s.frame and not s.in_service
        ]
        return sorted(ready, key=lambda each: self._slots[each[0]].turn)

    def _finish(self, batch: _Batch, took_s: float) -> None:
        with self._work:
            self.busy_s += took_s / self._workers
            for client, _ in batch.frames:
                if slot := self._slots.get(client):
                    slot.in_service = False
            self._progress.notify_all()

    def _analyse(self, batch: _Batch) -> None:
        detector = batch.detector
        try:
            images = [client.images(frame, detector) for client, frame in batch.frames]
            labels = {label for client, _ in batch.frames for label in client.labels}
            found = iter(detector.detect([image for own in images for image in own], labels))
        except GpuError:  # only a new process gets a failed GPU back
            raise
        except Exception as error:  # one frame's surprise must not end the other streams
            if len(batch.frames) == 1:
                batch.frames[0][0].fail(detector, error)
            else:  # to find out whose frame it was
                for each in batch.frames:
                    self._analyse(_Batch(detector, [each]))
            return
        for (client, frame), own in zip(batch.frames, images, strict=True):
            answers = [next(found) for _ in own]
            try:
                client.accept(frame, answers)
            except GpuError:
                raise
            except Exception as error:  # as above
                client.fail(detector, error)
