"""How often a pod asks for a new selection: on uncut clips, after cuts, and through days and nights."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import av

from benchmarks.report import table
from benchmarks.scoring import Golden
from gecko_core.api.base import Key
from gecko_core.api.camera import CameraSpec
from gecko_core.api.learning import Drift, Learning
from gecko_core.protocol.sync import AssignedLearning
from gecko_core.storage.zoo import Zoo
from gecko_core.vision.detectors import Detector, Image
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_edge.analysis.analyser import Observation
from gecko_edge.ingest.frames import Frame
from gecko_edge.learning.client import LearningClient
from gecko_edge.learning.learner import Learner
from gecko_edge.runtime.pictures import Pictures
from gecko_functions.settings import EMBEDDING_MODEL
from gecko_functions.upkeep.embedding import ensure_embedding
from tests.harness import data

PERIOD_S, CHECKS, CHECKS_BEFORE_CUT = 2, 60, 4
TWILIGHTS = 3, 34, 84, 115, 165, 197, 246, 278
"""The frames of site-days at which night begins or ends. They are model-labelled."""
TWILIGHT_FRAMES = 6


class _Check(NamedTuple):
    seen: Observation
    picture: Image


def measure(folder: Path) -> str:
    zoo, detector = Zoo.under(folder), open_detector(data.model(), provider="cpu")
    embedding = ensure_embedding(zoo, EMBEDDING_MODEL)
    client = LearningClient(zoo.store.uri(""), folder)
    client.use_embedding(zoo.weights(embedding.sha256))
    clips = [
        _checks(path, detector, Golden.of(path).find, PERIOD_S, CHECKS + 1)
        for path in sorted((data.DATA / "footage").glob("*.mp4"))
    ]
    days = _checks(data.more_footage("site-days"), detector, ("person", "car", "truck"), 1, None)
    labels = [
        f"Uncut clips, looped for {CHECKS} checks, that asked for a selection",
        "The same, with one check on a dark frame",
        "Cuts from one clip to another that asked at the first check that they could",
        "Nightfalls and dawns of site-days that asked",
        "Further requests in its four nights and three days",
    ]
    columns = [_counts(client, clips, days, in_a_row) for in_a_row in (3, 1)]
    header = [f"With {embedding.name}", "`checksInARow: 3`, the default", "`checksInARow: 1`"]
    return table(header, list(zip(labels, *columns, strict=True)))


def _counts(
    client: LearningClient, clips: list[list[_Check]], days: list[_Check], in_a_row: int
) -> list[str]:
    def asking(runs: list[list[_Check]]) -> str:
        return f"{sum(bool(_requests(client, each, in_a_row)) for each in runs)} of {len(runs)}"

    asked = _requests(client, days, in_a_row)
    noticed = sum(any(abs(n - each) <= TWILIGHT_FRAMES for n in asked) for each in TWILIGHTS)
    middle = CHECKS // 2
    return [
        asking(clips),
        asking([[*own[:middle], _darkened(own[middle]), *own[middle + 1 :]] for own in clips]),
        asking([a[:CHECKS_BEFORE_CUT] + b[:in_a_row] for a, b in permutations(clips, 2)]),
        f"{noticed} of {len(TWILIGHTS)}",
        str(len(asked) - noticed),
    ]


def _requests(client: LearningClient, checks: Sequence[_Check], in_a_row: int) -> list[int]:
    """The checks at which the pod's own watch asks, after the one at the start."""
    drift = Drift(period_seconds=PERIOD_S, checks_in_a_row=in_a_row)
    assigned = AssignedLearning(
        settings=Learning(drift=drift), model="", mines=False, choices="any"
    )
    learner = Learner(client, Key("default", "drift"), assigned)
    return [
        number
        for number, (seen, picture) in enumerate(checks)
        if learner.watch(replace(seen, time_s=number * PERIOD_S), picture.copy, live=False)
    ][1:]


def _darkened(check: _Check) -> _Check:
    return _Check(replace(check.seen, image=check.seen.image // 16), check.picture // 16)


def _checks(
    path: Path, detector: Detector, find: Sequence[str], period_s: float, count: int | None
) -> list[_Check]:
    """The clip is looped to give `count` checks. Without one, there are as many as it has frames."""
    pictures, checks = Pictures(CameraSpec(url=str(path))), {}
    with av.open(path) as container:
        stream = container.streams.video[0]
        step = period_s * stream.average_rate
        numbers = [int(n * step) % stream.frames for n in range(count or stream.frames)]
        for number, raw in enumerate(container.decode(stream)):
            if number in numbers:
                frame = Frame(raw, 0, 0, 0)
                images = [each.copy() for each in pictures.for_model(frame, detector.input_px)]
                seen = pictures.observation(frame, images, detector.detect(images, find), find)
                checks[number] = _Check(seen, pictures.snapshot(frame).copy())
    return [checks[number] for number in numbers]
