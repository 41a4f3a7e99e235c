"""Measures a run's new models on each scene of the data set, and finds which would serve it better."""

from collections.abc import Sequence

from gecko_core.protocol.calls import ModelRef, RetrainRequest, Service
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Scene, Scores
from gecko_functions.model_cache import ModelCache
from gecko_functions.retraining.promotion import MIN_CONFIDENCE, Measure, is_clear_gain
from gecko_functions.retraining.state import Child, RetrainingRun, SceneCheck
from gecko_functions.scenes import Evidence
from gecko_functions.selection.choice import FEW_OBJECTS, Offer, choose

CLEARLY_CHEAPER = 0.75
_CONFIDENCE_TO_REPLACE = 0.95
"""Among many scenes, a model that is only as good as the last one wins somewhere by chance."""


class Incumbents:
    """The model that each scene gets as the zoo stands."""

    def __init__(self, models: ModelCache, request: RetrainRequest) -> None:
        self.generic, self._models = request.generic, models
        self._scores = models.zoo.read(layout.scores(request.scope), Scores) or Scores()
        self._records = [
            each
            for each in models.zoo.models()
            if each.learned and each.stage == "Promoted" and not each.is_general
        ]

    def of(self, scene: Scene) -> tuple[ModelRef, float]:
        """With its cost."""
        f1, generic = self._scores.f1.get(scene.id, {}), self.generic
        records = {
            each.name: each
            for each in self._records
            if f1.get(each.name)  # one that cannot be loaded scores 0
            and str(scene.camera) not in each.withdrawn_from
        }
        offers = {
            name: Offer.of(f1.get(name, 0), records.get(name)) for name in (generic.name, *records)
        }
        name = choose(offers, generic.name, Evidence.of(scene))
        model = self._models.reference(records[name]) if name in records else generic
        return model, offers[name].cost


def check(
    models: ModelCache, incumbents: Incumbents, run: RetrainingRun, scene: Scene
) -> SceneCheck:
    """Measures the models that the run has not yet measured on this scene."""
    known = run.checks.get(scene.id)
    wanted = [incumbents.generic, *(each.model for each in run.children_for(scene.id))]
    if not known:
        incumbent, cost = incumbents.of(scene)
        known = SceneCheck(
            camera=scene.camera,
            incumbent=incumbent.name,
            incumbent_cost=cost,
            measures={},
            self_taught=scene.self_taught,
            object_size=scene.object_size,
        )
        wanted.append(incumbent)
    measures = {
        model.name: Measure.of(models.try_on(model, scene), run.classes)
        for model in dict.fromkeys(wanted)
        if model.name not in known.measures
    }
    return known.model_copy(update={"measures": known.measures | measures})


def is_checked(run: RetrainingRun, scene_id: str) -> bool:
    scene = run.checks.get(scene_id)
    return bool(
        scene and all(each.model.name in scene.measures for each in run.children_for(scene_id))
    )


def incumbent_of(scene: SceneCheck) -> Service:
    tally = scene.measures[scene.incumbent].tally
    return Service(model=scene.incumbent, tally=tally, cost=scene.incumbent_cost)


def selected(scene: SceneCheck, children: Sequence[Child], generic: str) -> Service:
    """What `select` would give the scene, with no target, if these children were kept."""
    tallies = {name: each.tally for name, each in scene.measures.items()}
    costs = {generic: 1.0, scene.incumbent: scene.incumbent_cost}
    offers = {name: Offer(tallies[name].f1, cost) for name, cost in costs.items()} | {
        each.model.name: Offer(tallies[each.model.name].f1, each.cost, each.input_px)
        for each in children
        if each.model.name in tallies and each.role != "General"
    }
    evidence = Evidence(tallies[generic].reference, scene.object_size, scene.self_taught)
    name = choose(offers, generic, evidence)
    return Service(model=name, tally=tallies[name], cost=offers[name].cost)


def gains(scene: SceneCheck, children: Sequence[Child], generic: str) -> bool:
    """Whether it would get one of them, and be served clearly better or clearly more cheaply."""
    before, after = incumbent_of(scene), selected(scene, children, generic)
    confidence = MIN_CONFIDENCE if before.model == generic else _CONFIDENCE_TO_REPLACE
    old, new = (scene.measures[each.model].frames for each in (before, after))
    return after.model not in (before.model, generic) and (
        after.cost <= CLEARLY_CHEAPER * before.cost or is_clear_gain(old, new, confidence)
    )


def group_to_split(run: RetrainingRun, generic: str) -> tuple[str, ...]:
    """The scenes on which the shared student is clearly beaten, unless that is all of them."""
    shared = run.scenes.get("Small", ())
    group = tuple(
        scene_id
        for scene_id in shared
        if (scene := run.checks.get(scene_id))
        and scene.measures[generic].tally.reference >= FEW_OBJECTS
        and _beats_student(scene, run, selected(scene, run.children, generic).model)
    )
    return group if len(group) < len(shared) else ()


def wins_as_group(run: RetrainingRun, child: Child, generic: str) -> bool:
    return any(
        selected(scene, run.children, generic).model == child.model.name
        and _beats_student(scene, run, child.model.name)
        for scene in run.checks.values()
    )


def _beats_student(scene: SceneCheck, run: RetrainingRun, model: str) -> bool:
    return all(
        is_clear_gain(scene.measures[each.model.name].frames, scene.measures[model].frames)
        for each in run.children
        if each.role == "Small"
    )
