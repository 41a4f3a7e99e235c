"""Selection on footage that the zoo has not seen: the clips' second halves."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.evaluation import training
from benchmarks.evaluation.systems import gate
from benchmarks.halves import frames_at
from benchmarks.learning import HOME, learned
from benchmarks.report import table
from benchmarks.scoring import Golden, reported_boxes
from gecko_cli.local.models import GENERIC_MODEL
from gecko_core.api.base import Key
from gecko_core.protocol.calls import SelectRequest
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scores
from gecko_core.vision.detectors.yolox import YoloxDetector
from gecko_core.vision.extraction import Extractor
from gecko_core.vision.labels import COCO_CLASSES
from gecko_edge.media.snapshots import SNAPSHOT_PX, encode_jpeg
from gecko_functions.selection.selector import Selector
from gecko_functions.training.sizes import scaled
from tests.harness import data

GENERIC = GENERIC_MODEL.name
SEGMENTS = 3


@cache
def _detector(name: str) -> YoloxDetector:
    zoo = Zoo.under(HOME)
    path = data.model() if name == GENERIC else Path(zoo.weights(zoo.model(name).sha256).uri)
    return YoloxDetector(path, COCO_CLASSES, "cpu")


def _detect(name: str, image: np.ndarray, find: list[str]):
    return _detector(name).detect([scaled(image, _detector(name).input_px)], find)[0]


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
