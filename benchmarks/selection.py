"""Selection on footage that the zoo has not seen: the clips' second halves."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.evaluation import training
from benchmarks.evaluation.systems import gate
from benchmarks.evaluation.systems.predictor import Predictor
from benchmarks.halves import frames_at
from benchmarks.learning import HOME, learned
from benchmarks.report import table
from benchmarks.scoring import Golden, reported_boxes
from gecko_cli.local.models import GENERIC_MODEL
from gecko_core.api.base import Key
from gecko_core.protocol.calls import SelectRequest
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scores
from gecko_core.vision.extraction import Extractor
from gecko_edge.media.snapshots import SNAPSHOT_PX, encode_jpeg
from gecko_functions.scenes import KnownScenes, nearest
from gecko_functions.selection.selector import Selector
from gecko_functions.training.sizes import scaled

GENERIC = GENERIC_MODEL.name
SEGMENTS = 3


@cache
def _predictor(*find: str) -> Predictor:
    known = [(scene, frame) for scene in training.scenes(*find) for frame in scene.features]
    f1 = Zoo.under(HOME).read(layout.scores("default"), Scores).f1
    return Predictor(
        [frame for _, frame in known],
        {
            name: [f1[scene.id].get(name, 0) for scene, _ in known]
            for name in training.shared_models(*find)
        },
    )


def selection(_: Path) -> str:
    clips, zoo = learned(), Zoo.under(HOME)
    scenes, embedding = KnownScenes(zoo), zoo.header().embedding
    selector, scores = Selector(zoo, scenes), zoo.read(layout.scores("default"), Scores)
    extractor = Extractor(Path(zoo.weights(embedding.sha256).uri), embedding.sha256)
    regrets: dict[str, list[float]] = {}
    uploads: list[tuple[int, int]] = []
    for halves in clips.values():
        golden, candidates = halves.golden, training.shared_models(*halves.golden.find)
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
                        n: reported_boxes(training.detect(model, frames[n], golden.find), size)
                        for n in numbers
                    }
                )
                for name, model in candidates.items()
            }
            features = extractor.extract(
                first, size, training.detect(candidates[GENERIC], first, golden.find)
            )
            request = SelectRequest(
                id="",
                binding=Key("default", ""),
                scope="default",
                features=features,
                candidates=tuple(candidates),
                generic=GENERIC,
            )
            own = (each for each in scenes.of("default") if set(each.classes) == set(golden.find))
            measured = scores.f1[nearest(own, features)[0].id]
            picks = {
                "The paper's predictor": _predictor(*golden.find).pick(features),
                "The best on the nearest scene": max(measured, key=measured.get),
                "The generic model": GENERIC,
                "`select`": selector.select(request).model,
                "RECL's gate": gate.fitted(training.shared_models, *golden.find).pick(first),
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
