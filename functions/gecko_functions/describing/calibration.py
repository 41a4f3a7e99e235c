"""Decides which of the teacher's proposals for one class are real.

A teacher's scores rank one class's boxes well, but their level says little: a true pedestrian scores
what a false forklift does. So the threshold is put where the verifier begins to reject. An object that
is seen in several frames is judged on all of them.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detections import Detections
from gecko_core.vision.geometry import Floats, iou
from gecko_functions.describing.opinions import REJECTS

MAX_QUESTIONS = 160
"""How many proposals of one class the verifier sees."""
MIN_OBJECTS = 8
_BEST = 16
"""So many of the best proposals tell whether the class is there at all."""
_FOUND_SHARE, _UNSURE_SHARE = 2 / 3, 1 / 3
_LEAST_SHARE_OF_BEST = 0.3
_NEAR_S = 1.5
_MOVING_IOU, _STILL_IOU = 0.5, 0.85

Indices = NDArray[np.intp]


class Judgement(NamedTuple):
    verdict: Literal["Found", "NothingFound", "Unsure"]
    accepted: Indices
    """Best first. None unless the class is found."""
    message: str


class Proposals:
    """One class's boxes in all frames, as parallel arrays with the best score first."""

    def __init__(self, frames: Sequence[Detections], times_s: Sequence[float]) -> None:
        every = Detections.joined(frames)
        best = np.sort(every.scores)[-_BEST:].mean() if len(every) else 0
        frames = [each[each.scores >= _LEAST_SHARE_OF_BEST * best] for each in frames]
        every, tracks = Detections.joined(frames), _tracks(frames, times_s)
        scores = (every.scores + _track_means(every.scores, tracks, tracks)) / 2
        order = np.argsort(-scores, kind="stable")
        self.found = Detections(every.boxes, scores, every.labels)[order]
        self.frames: Indices = np.repeat(np.arange(len(frames)), list(map(len, frames)))[order]
        self._tracks, self._frame_count = tracks[order], len(frames)

    @property
    def questions(self) -> Indices:
        """Those to ask the verifier about: the best, and an even sample of the others."""
        count = len(self.found)
        best = min(count, _BEST)
        others = np.linspace(best, count - 1, min(count, MAX_QUESTIONS) - best).round()
        return np.concatenate([np.arange(best), others]).astype(np.intp)

    def judge(self, opinions: Sequence[float]) -> Judgement:
        """`opinions` answer the `questions`. A doubt finds no class, but rejects no box of one."""
        asked, frames = self.questions, f"{self._frame_count} frames"
        of_tracks = _track_means(np.array(opinions), self._tracks[asked], self._tracks)
        best, rejected = of_tracks[asked[:_BEST]] >= 0, of_tracks < REJECTS
        doubt = f"the verifier agrees with {best.sum()} of its {len(best)} best guesses"
        if not best.any() or best.mean() < _UNSURE_SHARE:
            message = f"the teacher found none in {frames}" + (f" ({doubt})" if len(best) else "")
            return Judgement("NothingFound", asked[:0], message)
        last = asked[np.argmax(np.cumsum(np.where(rejected[asked], -1, 1)))]
        accepted = np.flatnonzero(~rejected[: last + 1])
        if best.mean() < _FOUND_SHARE:
            return Judgement("Unsure", asked[:0], f"the teacher is unsure of {frames} ({doubt})")
        if len(accepted) < MIN_OBJECTS:
            message = f"the teacher found only {len(accepted)} in {frames}, too few to learn from"
            return Judgement("Unsure", asked[:0], message)
        return Judgement("Found", accepted, f"the teacher found {len(accepted)} in {frames}")


def _tracks(frames: Sequence[Detections], times_s: Sequence[float]) -> Indices:
    """A number for each box, which it shares with the same object's box in the frame before.

    In frames that are far apart, another object may have come to the same place.
    """
    numbers, count = list[Indices](), 0
    for index, frame in enumerate(frames):
        own = np.arange(count, count := count + len(frame))
        if index and len(frame) and len(before := frames[index - 1]):
            is_near = abs(times_s[index] - times_s[index - 1]) <= _NEAR_S
            overlaps = iou(frame.boxes, before.boxes)
            linked = overlaps.max(axis=1) >= (_MOVING_IOU if is_near else _STILL_IOU)
            own = np.where(linked, numbers[-1][overlaps.argmax(axis=1)], own)
        numbers.append(own)
    return np.concatenate(numbers)


def _track_means(values: Floats, tracks: Indices, wanted: Indices) -> Floats:
    """For each of the `wanted` tracks, the mean of its values, or NaN if it has none."""
    size = wanted.max(initial=0) + 1
    sums, counts = (np.bincount(tracks, each, size) for each in (values, None))
    with np.errstate(invalid="ignore"):
        means: Floats = (sums / counts)[wanted]
    return means
