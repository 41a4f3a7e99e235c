"""Carries a retraining one short step further (§III-D).

Knative cuts a long request and ignores work that follows a reply. So each call does one piece of work
and stores it by swapping the run's record. Whatever else a step writes has a name that follows from
the run. A call that is killed leaves the record as it was, and of two at once, one swap is dropped.
"""

import numpy as np

from gecko_core.names import digest
from gecko_core.protocol.calls import Progress, RetrainRequest
from gecko_core.storage.zoo import layout
from gecko_functions.model_cache import ModelCache
from gecko_functions.retraining.state import RetrainingRun
from gecko_functions.retraining.steps import Steps

MIN_EXAMPLES = 8


def retrain(models: ModelCache, request: RetrainRequest) -> Progress:
    zoo, key = models.zoo, layout.run(request.training_key)
    zoo.begin_writing()
    run, version = zoo.read_versioned(key, RetrainingRun)
    following = (
        Steps(models, request, run).take()
        if run and _goes_on(run, request)
        else _begin(models, request)
    )
    if following is None:
        return Progress(step="Done")
    if zoo.store.swap(key, following.model_dump_json().encode(), version):
        return following.progress
    ahead = zoo.read(key, RetrainingRun) or following
    if following.checkpoint and ahead.step in ("Filing", "Done"):
        zoo.store.delete(following.checkpoint)  # it was stored after the clearing up
    return ahead.progress


def _goes_on(run: RetrainingRun, request: RetrainRequest) -> bool:
    """Until it has a result, a run for other classes or other weights gives way to a new one."""
    return run.step != "Done" and (
        run.outcome is not None or run.id == _id_for(request, run.chosen)
    )


def _id_for(request: RetrainRequest, chosen: tuple[str, ...]) -> str:
    return digest(request.parent.weights.sha256, request.classes, chosen, length=8)


def _begin(models: ModelCache, request: RetrainRequest) -> RetrainingRun | None:
    recipe, waiting = (
        models.settings.recipe,
        models.zoo.store.keys(layout.pending(request.training_key)),
    )
    if len(waiting) < max(request.after_examples, MIN_EXAMPLES):
        return None
    places = np.linspace(0, len(waiting) - 1, min(len(waiting), recipe.labelled_frames)).round()
    chosen = tuple(waiting[int(place)] for place in places)
    return RetrainingRun(
        id=_id_for(request, chosen),
        recipe=recipe,
        classes=request.classes,
        consumed=tuple(waiting),
        chosen=chosen,
    )
