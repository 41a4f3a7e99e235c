"""A re-implementation of Frigate's way for one camera: the model runs on squares around motion and tracks."""

import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from benchmarks.systems.common import StockModel, journal, read_plan, sampled, suppress

MOTION_HEIGHT_PX = 100
MIN_SQUARE_PX = 320
STILL_S = 10


@dataclass
class Known:
    box: Any
    still_since_s: float
    checked_s: float


class Motion:
    def __init__(self) -> None:
        self._background: Any = None

    def boxes(self, image: Any) -> list[Any]:
        scale = MOTION_HEIGHT_PX / image.shape[0]
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
        luma = cv2.GaussianBlur(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), (3, 3), 1).astype(
            np.float32
        )
        self._background = luma.copy() if self._background is None else self._background
        moved = cv2.dilate((cv2.absdiff(luma, self._background) > 30).astype(np.uint8), None)
        cv2.accumulateWeighted(luma, self._background, 0.01)
        contours = cv2.findContours(moved, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        found = [cv2.boundingRect(each) for each in contours if cv2.contourArea(each) > 10]
        return [np.array([x, y, x + width, y + height]) / scale for x, y, width, height in found]


def square_around(box: Any, size: Any) -> Any:
    side = max(MIN_SQUARE_PX, 1.35 * (box[2:] - box[:2]).max())
    corner = ((box[:2] + box[2:] - side) / 2).clip(0, np.maximum(size - side, 0))
    return np.hstack([corner, corner + side]).astype(int)


def squares(boxes: list[Any], size: Any) -> list[Any]:
    """A box joins a cluster if the cluster's square then grows by little."""
    clusters: list[Any] = []
    for box in boxes:
        for index, cluster in enumerate(clusters):
            both = np.hstack([np.minimum(cluster[:2], box[:2]), np.maximum(cluster[2:], box[2:])])
            if np.ptp(square_around(both, size)[::2]) <= 1.25 * np.ptp(
                square_around(cluster, size)[::2]
            ):
                clusters[index] = both
                break
        else:
            clusters.append(box)
    return [
        np.array(each) for each in {tuple(square_around(cluster, size)) for cluster in clusters}
    ]


def is_near(a: Any, b: Any) -> bool:
    return bool((np.abs(a - b) <= 0.15 * np.tile(a[2:] - a[:2], 2)).all())


def captured(url: str) -> Iterator[tuple[int, float, Any]]:
    """Skips frames while the model is behind. A reader that waited would be cut off by the camera."""
    waiting: queue.Queue[tuple[int, float, Any] | None] = queue.Queue(maxsize=2)

    def capture() -> None:
        for frame in sampled(url):
            if not waiting.full():
                waiting.put(frame)
        waiting.put(None)

    threading.Thread(target=capture, daemon=True).start()
    return iter(waiting.get, None)


def main() -> None:
    plan = read_plan()
    (camera,), model, motion = plan["cameras"], StockModel(plan["model"]), Motion()
    known: list[Known] = []
    for count, now_s, image in captured(camera["url"]):
        resting = [
            each
            for each in known
            if now_s - each.still_since_s > STILL_S and now_s - each.checked_s < STILL_S
        ]
        active = [each.box for each in known if not any(each is other for other in resting)]
        boxes, scores = [np.empty((0, 4))], [np.empty(0)]
        for x1, y1, x2, y2 in squares(active + motion.boxes(image), np.array(image.shape[1::-1])):
            found, sure = model.detect(image[y1:y2, x1:x2], camera["columns"])
            boxes.append(found + np.array([x1, y1, x1, y1]))
            scores.append(sure)
        seen = [
            Known(
                box,
                next((each.still_since_s for each in known if is_near(each.box, box)), now_s),
                now_s,
            )
            for box in suppress(np.vstack(boxes), np.hstack(scores))[0]
        ]
        known = seen + [
            each for each in resting if not any(is_near(each.box, other.box) for other in seen)
        ]
        journal(camera["name"], count, now_s, [each.box for each in known])


if __name__ == "__main__":
    main()
