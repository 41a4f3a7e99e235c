"""Selection and drift on footage that the zoo has not seen: the clips' second halves."""

import itertools
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.evaluation import training
from benchmarks.evaluation.systems import gate
from benchmarks.halves import Halves, frames_at
from benchmarks.learning import HOME, learned
from benchmarks.report import table
from benchmarks.scoring import Golden, reported_boxes
from gecko_cli.local.models import GENERIC_MODEL, ModelChoice
from gecko_cli.local.runner import NullPublisher, Runner
from gecko_cli.local.zoo import LocalZoo
from gecko_cli.output.recorder import Recorder
from gecko_core.api.base import Key
from gecko_core.api.learning import Drift, Learning
from gecko_core.api.manifests import load_manifests
from gecko_core.protocol.calls import SelectRequest
from gecko_core.protocol.sync import AssignedLearning
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scores
from gecko_core.vision.detectors.yolox import YoloxDetector
from gecko_core.vision.extraction import Extractor
from gecko_core.vision.labels import COCO_CLASSES
from gecko_edge.analysis.analyser import Observation
from gecko_edge.learning.learner import Learner
from gecko_edge.media.snapshots import SNAPSHOT_PX, encode_jpeg
from gecko_functions.selection.selector import Selector
from gecko_functions.training.sizes import scaled
from tests.harness import builders, data, media

GENERIC = GENERIC_MODEL.name
SEGMENTS, CUTS, CHECKS = 3, 10, 60
PERIOD_S, SCENE_S, FPS = 2, 12, 5


@cache
def _detector(name: str) -> YoloxDetector:
    zoo = Zoo.under(HOME)
    path = data.model() if name == GENERIC else Path(zoo.weights(zoo.model(name).sha256).uri)
    return YoloxDetector(path, COCO_CLASSES, "cpu")


def _detect(name: str, image: np.ndarray, find: list[str]):
    return _detector(name).detect([scaled(image, _detector(name).input_px)], find)[0]


def _looped(path: Path, times_s) -> list[np.ndarray]:
    with av.open(path) as container:
        stream = container.streams.video[0]
        numbers = [int(time_s * stream.average_rate) % stream.frames for time_s in times_s]
    frames = frames_at(path, set(numbers))
    return [frames[number] for number in numbers]


def selection(_: Path) -> str:
    clips, zoo = learned(), Zoo.under(HOME)
    selector, scores, embedding = (
        Selector(zoo),
        zoo.read(layout.scores("default"), Scores),
        zoo.header().embedding,
    )
    extractor = Extractor(Path(zoo.weights(embedding.sha256).uri), embedding.sha256)
    regrets: dict[str, list[float]] = {}
    uploads: list[tuple[int, int]] = []
    for halves in clips.values():
        golden, candidates = halves.golden, tuple(training.offered(*halves.golden.find))
        frames = frames_at(halves.second, golden.frames)
        for numbers in np.array_split(sorted(frames), SEGMENTS):
            segment, first = (
                Golden(golden.find, {n: golden.frames[n] for n in numbers}),
                frames[numbers[0]],
            )
            size = first.shape[1::-1]
            f1 = {
                name: segment.f1(
                    {
                        n: reported_boxes(_detect(name, frames[n], golden.find), size)
                        for n in numbers
                    }
                )
                for name in candidates
            }
            features = extractor.extract(first, size, _detect(GENERIC, first, golden.find))
            request = SelectRequest(
                id="",
                binding=Key("default", ""),
                scope="default",
                features=features,
                candidates=candidates,
                generic=GENERIC,
            )
            picks = {
                "The predictor alone": max(
                    candidates, key=selector.predictor("default", scores).predict(features).get
                ),
                "The nearest scene alone": max(
                    candidates, key=scores.f1[selector.nearest("default", features)[0]].get
                ),
                "The generic model": GENERIC,
                "`select`": selector.select(request).model,
                "RECL's gate": gate.fitted().pick(first, candidates),
            }
            jpeg = encode_jpeg(scaled(first, min(SNAPSHOT_PX, max(size))))
            uploads.append((len(request.model_dump_json()), len(jpeg)))
            for method, pick in picks.items():
                regrets.setdefault(method, []).append(max(f1.values()) - f1[pick])
    rows = [
        [
            method,
            f"{sum(each <= 0.02 for each in lost)} of {len(lost)} ({np.mean(np.array(lost) <= 0.02):.0%})",
            float(np.mean(lost)),
        ]
        for method, lost in regrets.items()
    ]
    header = [
        f"{len(zoo.models())} learned models, {len(scores.f1)} scenes",
        "Within 0.02 of the best",
        "Mean F1 lost",
    ]
    ours_kb, gates_kb = np.mean(uploads, axis=0) / 1000
    sizes = f"A selection uploads {ours_kb:.0f} kB of features, and the gate's {gates_kb:.0f} kB of JPEG."
    return f"{table(header, rows)}\n\n{sizes}"


def drift(folder: Path) -> str:
    clips, zoo = (
        learned(),
        LocalZoo(HOME, ModelChoice(data.model())),
    )
    zoo.learning_client.use_embedding(zoo.zoo.weights(zoo.zoo.header().embedding.sha256))
    uncut = [_uncut(halves, zoo, dark) for halves in clips.values() for dark in (False, True)]
    rows = [
        [
            "Cuts that moved the stream to the scene's own model",
            f"{_cuts(clips, zoo, folder)} of {CUTS}",
        ],
        [
            f"Uncut clips, looped for {CHECKS} checks, that asked for a selection",
            f"{sum(uncut[::2])} of {len(clips)}",
        ],
        ["The same, with a second of dark frames", f"{sum(uncut[1::2])} of {len(clips)}"],
    ]
    return table(["", "Count"], rows)


def _uncut(halves: Halves, zoo: LocalZoo, dark: bool) -> bool:
    """The pod's own watch, on the whole clip. The dark second falls on a check."""
    assigned = AssignedLearning(
        settings=Learning(drift=Drift(period_seconds=PERIOD_S)),
        model=GENERIC,
        mines=False,
        choices="any",
    )
    learner, asks = Learner(zoo.learning_client, Key("default", "uncut"), assigned), 0
    for check, image in enumerate(
        _looped(halves.clip, range(0, (CHECKS + 1) * PERIOD_S, PERIOD_S))
    ):
        image = image // 16 if dark and check == CHECKS // 2 else image
        seen = Observation(
            check * PERIOD_S, _detect(GENERIC, image, halves.golden.find), image, image.shape[1::-1]
        )
        asks += learner.watch(seen, lambda image=image: image, live=False)
    return asks > 1


class _Models(Recorder):
    def __init__(self) -> None:
        super().__init__(keep_tracks=False)
        self.by_scene: dict[int, str] = {}

    def on_analysis(self, stream, frame, scene) -> None:
        self.by_scene[int(frame.time_s // SCENE_S)] = scene.model


def _cuts(clips: dict[str, Halves], zoo: LocalZoo, folder: Path) -> int:
    """One file of people's scenes, stretched to one size, as `gecko run -f` plays it."""
    own = {
        zoo.zoo.model(name).learned.camera: name
        for name in training.offered("person")
        if name != GENERIC
    }
    order = list(itertools.islice(itertools.cycle(own), CUTS + 1))
    images = (
        cv2.resize(image, (768, 512))
        for name in order
        for image in _looped(clips[name].second, np.arange(0, SCENE_S, 1 / FPS))
    )
    bodies = (
        builders.camera("cuts", media.write(folder / "cuts.mp4", images, FPS)),
        builders.query("people", learning={"drift": {"periodSeconds": PERIOD_S}}),
    )
    builders.write_manifests(folder / "cuts.yaml", *bodies)
    seen, load = _Models(), partial(ModelChoice(data.model()).load, warn=print)
    with closing(
        Runner(load_manifests([folder / "cuts.yaml"]), load, NullPublisher(), seen, zoo)
    ) as runner:
        while [each.state for each in runner.step().values()] != ["Ended"]:
            runner.wait()
    return sum(seen.by_scene[index] == own[name] for index, name in enumerate(order) if index)
