"""One `gecko learn`: mines recorded footage through the engine, and sees the retraining through."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gecko_cli.local.learn_summary import summarise
from gecko_cli.local.models import GENERIC_MODEL, ModelChoice
from gecko_cli.local.run import follow
from gecko_cli.local.runner import NullPublisher, Runner
from gecko_cli.local.zoo import LocalZoo
from gecko_cli.output.display import Display
from gecko_cli.output.recorder import Recorder
from gecko_core import urls
from gecko_core.api import Camera, VideoQuery
from gecko_core.api.base import Key
from gecko_core.api.learning import Learning, Mining, Retraining
from gecko_core.api.manifests import Manifests
from gecko_core.api.query import Rate
from gecko_core.errors import GeckoError, InvalidInputError
from gecko_core.messages import Fault
from gecko_core.names import slug
from gecko_core.planner.described import covers
from gecko_core.protocol.calls import CameraOutcome, ModelRef, Outcome, Progress, RetrainRequest
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Findings
from gecko_core.vision.labels import whole_families
from gecko_edge.ingest.faults import SourceError
from gecko_edge.ingest.source import open_source
from gecko_functions.retraining.state import MAX_CAMERAS
from gecko_functions.training.recipe import Recipe

_ANALYSES, _HARD_EXAMPLES, _RANDOM_FRAMES = 6, 2, 0.5
"""What a recording of any length should give, for each frame that is to be labelled."""
_TOO_FEW = Outcome(message="too few frames with anything in them")


def learn_from_recordings(
    manifests: Manifests,
    choice: ModelChoice,
    data_dir: Path,
    recipe: Recipe,
    *,
    preview: bool = False,
) -> int:
    display, zoo = Display(as_json=False), LocalZoo(data_dir, choice, recipe)
    manifests = replace(manifests, models={choice.model.name: choice.model})
    parts = list(_data_sets(manifests, choice, zoo, preview=preview))
    lengths_s = {key: _length_s(camera, manifests) for key, camera in manifests.cameras.items()}
    # The golden model cannot stand in for what is to be trained.
    choice.locate(GENERIC_MODEL.spec.weights)
    zoo.zoo.begin_writing()

    def mine(query: VideoQuery, key: Key) -> None:
        display.show_step(f"{key.name}: mining", 0, 0)
        own = _query_for(query, lengths_s[key], recipe.labelled_frames)
        alone = replace(manifests, cameras={key: manifests.cameras[key]}, queries={own.key: own})
        _mine(alone, choice, zoo, display)

    for query, request in parts:
        if preview and not request.descriptions:
            continue
        retrain = partial(_retrain, zoo, display, data_dir)
        with display:
            outcomes = _learn(request, partial(mine, query), retrain, _has_begun(zoo, request))
        if not preview:
            (asked,), models = manifests.queries.values(), zoo.models() | manifests.models
            summarise(outcomes, asked, models, described=bool(request.descriptions))
        elif set(outcomes.values()) == {_TOO_FEW.message}:
            display.warn(_TOO_FEW.message)
    return 0


def _data_sets(
    manifests: Manifests, choice: ModelChoice, zoo: LocalZoo, *, preview: bool
) -> Iterator[tuple[VideoQuery, RetrainRequest]]:
    """The query that mines for each, and the request that trains on all the sources."""
    (query,), generic = manifests.queries.values(), ModelRef.of(choice.model)
    students = {
        name: each
        for name, each in zoo.models().items()
        if each.spec.learned and each.spec.learned.descriptions
    }
    if isinstance(parts := covers(query, students | manifests.models), Fault):
        raise InvalidInputError(parts.message)
    first, *others = manifests.cameras
    for labels, identity in parts:
        descriptions = dict(identity)
        classes = tuple(
            descriptions or sorted(whole_families(labels[generic.name], generic.classes))
        )
        objects = tuple(descriptions or sorted(labels[generic.name]))
        spec = query.spec.model_copy(update={"objects": objects, "descriptions": descriptions})
        request = RetrainRequest(
            camera=first,
            others=tuple(others),
            scope=layout.scope_of(first.namespace, descriptions),
            parent=generic,
            spare_parents=(ModelRef.of(GENERIC_MODEL),),
            generic=generic,
            classes=classes,
            descriptions=descriptions,
            preview=preview,
            after_examples=0,
        )
        yield query.model_copy(update={"spec": spec}), request


def _learn(
    request: RetrainRequest,
    mine: Callable[[Key], None],
    retrain: Callable[[RetrainRequest], Outcome],
    resumes: bool,
) -> dict[Key, CameraOutcome | str]:
    """Gives each source's outcome, or why it has none."""
    sources, outcomes = (request.camera, *request.others), dict[Key, CameraOutcome | str]()
    if resumes:
        outcomes |= {each.camera: each for each in retrain(request).cameras}
    for key in sources:
        if key not in outcomes:
            mine(key)
    while left := [key for key in sources if key not in outcomes]:
        outcome = retrain(request.model_copy(update={"camera": left[0], "others": tuple(left[1:])}))
        outcomes |= {each.camera: each for each in outcome.cameras}
        if not outcome.cameras:
            outcomes |= dict.fromkeys(
                left[: 1 if outcome is _TOO_FEW else MAX_CAMERAS], outcome.message
            )
    return {key: outcomes[key] for key in sources}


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


def _has_begun(zoo: LocalZoo, request: RetrainRequest) -> bool:
    progress = zoo.zoo.read(layout.run(request.data_set), Progress)
    begun = progress is not None and progress.step != "Done"
    if begun and progress and progress.findings and request.preview:
        raise InvalidInputError("this training has begun; run it again without --preview")
    return begun


def _retrain(zoo: LocalZoo, display: Display, data_dir: Path, request: RetrainRequest) -> Outcome:
    has_told = False
    while True:
        progress = zoo.answer(request)
        assert isinstance(progress, Progress)
        if progress.outcome and progress.outcome.failed:
            raise GeckoError(progress.outcome.message)
        if progress.findings and not has_told:
            has_told = True
            _tell_findings(zoo, display, data_dir, request)
        if progress.step == "Done":
            return progress.outcome or _TOO_FEW
        display.show_step(progress.step.lower(), progress.done, progress.total)


def _tell_findings(
    zoo: LocalZoo, display: Display, data_dir: Path, request: RetrainRequest
) -> None:
    if findings := zoo.zoo.read(layout.findings(request.scope), Findings):
        path = data_dir / f"contact-sheet-{slug('-'.join(request.classes))}.jpg"
        path.write_bytes(findings.sheet)
        for each in findings.classes:
            display.warn(f"{each.name}: {each.message}")
        display.warn(f"the contact sheet is {path}")
