"""One `gecko learn`: mines recorded footage through the engine, and sees the retraining through."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gecko_cli.local.models import GENERIC_MODEL, ModelChoice
from gecko_cli.local.run import follow
from gecko_cli.local.runner import NullPublisher, Runner
from gecko_cli.local.zoo import LocalZoo
from gecko_cli.output.display import Display
from gecko_cli.output.recorder import Recorder
from gecko_cli.output.tables import print_table
from gecko_core import urls
from gecko_core.api import Camera, VideoQuery
from gecko_core.api.base import Key
from gecko_core.api.learning import Learning, Mining, Retraining
from gecko_core.api.manifests import Manifests
from gecko_core.api.query import Rate
from gecko_core.errors import GeckoError, InvalidInputError
from gecko_core.protocol.calls import CameraOutcome, ModelRef, Outcome, Progress, RetrainRequest
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.layout import DataSetKey
from gecko_core.vision.labels import resolve_labels, whole_families
from gecko_edge.ingest.faults import SourceError
from gecko_edge.ingest.source import open_source
from gecko_functions.training.recipe import Recipe

_ANALYSES, _HARD_EXAMPLES, _RANDOM_FRAMES = 6, 2, 0.5
"""What a recording of any length should give, for each frame that is to be labelled."""
_TOO_FEW = Outcome(message="too few frames with anything in them")


def learn_from_recordings(
    manifests: Manifests, choice: ModelChoice, data_dir: Path, recipe: Recipe
) -> int:
    display, zoo = Display(as_json=False), LocalZoo(data_dir, choice, recipe)
    manifests = replace(manifests, models={choice.model.name: choice.model})
    (query,) = manifests.queries.values()
    classes = choice.model.spec.classes
    wanted = tuple(sorted(whole_families(resolve_labels(query.spec.objects, classes), classes)))
    lengths_s = {key: _length_s(camera, manifests) for key, camera in manifests.cameras.items()}
    # The golden model cannot stand in for what is to be trained.
    choice.locate(GENERIC_MODEL.spec.weights)
    zoo.zoo.begin_writing()
    data_set, left = DataSetKey("default", wanted), dict(manifests.cameras)
    outcomes: dict[Key, CameraOutcome | str] = {}

    def retrain() -> Outcome:
        outcome = _retrain(zoo, _request(data_set, list(left), choice), display)
        for each in outcome.cameras:
            if left.pop(each.camera, None):
                outcomes[each.camera] = each
        return outcome

    with display:
        if _has_begun(zoo, data_set):
            retrain()
        for key, camera in left.items():
            display.show_step(f"{key.name}: mining", 0, 0)
            own = _query_for(query, lengths_s[key], recipe.labelled_frames)
            alone = replace(manifests, cameras={key: camera}, queries={own.key: own})
            _mine(alone, choice, zoo, display)
        while left:
            if not (outcome := retrain()).cameras:
                del left[first := next(iter(left))]
                outcomes[first] = outcome.message
    _summarise({key: outcomes[key] for key in manifests.cameras})
    return 0


def _length_s(camera: Camera, manifests: Manifests) -> float:
    shown = urls.printable(camera.spec.url)
    try:
        with open_source(camera.spec, manifests.secrets.get(camera.key), time.time) as source:
            if source.live:
                raise InvalidInputError(
                    f"{shown} is live; `gecko run --data-dir` learns from live cameras"
                )
            return source.duration_s or sum(1 for _ in source.packets()) / source.fps
    except SourceError as error:
        raise GeckoError(f"{shown}: {error}") from None


def _query_for(query: VideoQuery, length_s: float, labelled_frames: int) -> VideoQuery:
    per_s = labelled_frames / max(length_s, 4)
    max_fps = float(np.clip(_ANALYSES * per_s, 0.5, 30))
    mining = Mining(
        examples_per_hour=3600 * min(_HARD_EXAMPLES * per_s, 30),
        audits_per_hour=3600 * min(_RANDOM_FRAMES * per_s, 30),
    )
    changes = {
        "rate": Rate(min_fps=float(np.clip(_HARD_EXAMPLES * per_s, 0.1, max_fps)), max_fps=max_fps),
        "learning": Learning(mining=mining, retraining=Retraining(after_examples=400)),
    }
    return query.model_copy(update={"spec": query.spec.model_copy(update=changes)})


def _mine(manifests: Manifests, choice: ModelChoice, zoo: LocalZoo, display: Display) -> None:
    recorder = Recorder(keep_tracks=False)
    with closing(
        Runner(manifests, partial(choice.load, warn=display.warn), NullPublisher(), recorder, zoo)
    ) as runner:
        if not follow(runner, recorder, display, threading.Event()):
            raise GeckoError("the footage could not be read")
    zoo.learning_client.flush()


def _request(data_set: DataSetKey, cameras: Sequence[Key], choice: ModelChoice) -> RetrainRequest:
    generic = ModelRef.of(choice.model)
    return RetrainRequest(
        camera=cameras[0],
        others=tuple(cameras[1:]),
        scope=data_set.scope,
        parent=generic,
        spare_parents=(ModelRef.of(GENERIC_MODEL),),
        generic=generic,
        classes=data_set.classes,
        after_examples=0,
    )


def _has_begun(zoo: LocalZoo, data_set: DataSetKey) -> bool:
    progress = zoo.zoo.read(layout.run(data_set), Progress)
    return progress is not None and progress.step != "Done"


def _retrain(zoo: LocalZoo, request: RetrainRequest, display: Display) -> Outcome:
    while True:
        progress = zoo.answer(request)
        assert isinstance(progress, Progress)
        if progress.outcome and progress.outcome.failed:
            raise GeckoError(progress.outcome.message)
        if progress.step == "Done":
            return progress.outcome or _TOO_FEW
        display.show_step(progress.step.lower(), progress.done, progress.total)


def _summarise(outcomes: Mapping[Key, CameraOutcome | str]) -> None:
    scores = ["F1 before", "F1 after", "CPU before", "CPU after"]
    print_table(
        ["Source", "Trained on", "Held out", *scores, "Result"],
        [[key.name, *_cells(outcome)] for key, outcome in outcomes.items()],
    )


def _cells(outcome: CameraOutcome | str) -> list[object]:
    if isinstance(outcome, str):
        return [0, 0, "-", "-", "-", "-", outcome]
    both = outcome.before, outcome.after
    return [
        outcome.trained_frames,
        outcome.held_out_frames,
        *(f"{each.tally.f1:.3f}" for each in both),
        *(f"{each.cost:.0%}" for each in both),
        f"promoted {outcome.after.model}" if outcome.gains else "no clear gain",
    ]
