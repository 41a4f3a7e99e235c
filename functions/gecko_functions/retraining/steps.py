"""The steps of a retraining, in their order. Each gives the fields of the run that it changes."""

import time
from collections.abc import Callable

from gecko_core.errors import CannotLearnError
from gecko_core.protocol.calls import Outcome, RetrainRequest, Step
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Example, Scene
from gecko_core.vision.detections import Detections
from gecko_functions.model_cache import ModelCache
from gecko_functions.retraining import checking, dataset, publishing, verifying
from gecko_functions.retraining.state import RetrainingRun
from gecko_functions.retraining.teaching import Teaching
from gecko_functions.scenes import KnownScene
from gecko_functions.selection import scoring
from gecko_functions.upkeep import retention


class Steps:
    def __init__(self, models: ModelCache, request: RetrainRequest, run: RetrainingRun) -> None:
        self._models, self._zoo, self._request, self._run = models, models.zoo, request, run
        self._deadline_s = time.monotonic() + models.settings.step_s

    def take(self) -> RetrainingRun:
        steps: dict[Step, Callable[[], dict[str, object]]] = {
            "Labelling": self._label,
            "Verifying": self._verify,
            "Scoring": self._score,
            "Training": self._train,
            "Checking": self._check,
            "Publishing": self._publish,
            "Filing": self._file,
        }
        try:
            return self._run.model_copy(update=steps[self._run.step]())
        except CannotLearnError as error:
            outcome = Outcome(message=str(error), failed=True)
            return self._run.model_copy(update={"step": "Done", "outcome": outcome})

    def _label(self) -> dict[str, object]:
        run, labels = self._run, dict(self._run.labels)
        for key in run.chosen[len(labels) :]:
            example = self._zoo.read(key, Example)
            labels[key] = Boxes.of(self._labels_of(example)) if example else None
            if time.monotonic() > self._deadline_s:
                break
        if not run.labels:  # a parent that cannot be trained is found before the labels' long work
            Teaching(self._models, self._request, run).parent()
        if len(labels) < len(run.chosen):
            return {"labels": labels}
        if run.descriptions and any(labels.values()):
            return {"labels": labels, "step": "Verifying"}
        if not any(each and each.rows for each in labels.values()):
            outcome = Outcome(message="the golden model found nothing to learn from")
            return {"step": "Filing", "outcome": outcome}
        return {"labels": labels, "step": "Scoring"}

    def _labels_of(self, example: Example) -> Detections:
        if self._run.descriptions:
            return verifying.propose(self._models, example, self._run.descriptions)
        return self._models.label(example, self._run.classes, self._request.generic)

    def _verify(self) -> dict[str, object]:
        verification = verifying.Verification(self._models, self._run)
        if opinions := verification.more_opinions(self._deadline_s):
            return {"opinions": opinions}
        self._models.pretrained.cache_clear()  # training needs the memory
        labels, findings = verification.conclude(self._request.scope)
        changes = {"labels": labels, "findings": findings, "opinions": {}}
        if self._request.preview or all(each.verdict != "Found" for each in findings):
            message = "; ".join(f"{each.name}: {each.message}" for each in findings)
            return changes | {"step": "Filing", "outcome": Outcome(message=message)}
        return changes | {"step": "Scoring"}

    def _score(self) -> dict[str, object]:
        """Adds the new scenes to the data set, and measures on them the models that there are."""
        run, request = self._run, self._request
        if run.stored_scenes < len(run.cameras):
            dataset.add_scene(self._models, request.scope, run, run.cameras[run.stored_scenes])
            return {"stored_scenes": run.stored_scenes + 1}
        if not scoring.catch_up(self._models, request.scope, request.generic, self._deadline_s):
            return {}
        scenes = tuple(each.id for each in self._known_scenes() if each.camera)
        roles = ("Large", "Small") if run.recipe.student_inputs else ("Large",)
        return {"step": "Training", "scenes": dict.fromkeys(roles, scenes)}

    def _train(self) -> dict[str, object]:
        if not self._run.untrained:
            self._models.sample.cache_clear()
            return {"step": "Checking"}
        return Teaching(self._models, self._request, self._run).advance(self._deadline_s)

    def _check(self) -> dict[str, object]:
        run, request, checks = self._run, self._request, dict(self._run.checks)
        incumbents = checking.Incumbents(self._models, request)
        for known in self._known_scenes():
            if checking.is_checked(run, known.id):
                continue
            if scene := self._zoo.read(layout.scene(request.scope, known.id), Scene):
                checks[known.id] = checking.check(self._models, incumbents, run, scene)
                if time.monotonic() > self._deadline_s:
                    return {"checks": checks}
        run = run.model_copy(update={"checks": checks})
        if "Group" not in run.scenes and (
            group := checking.group_to_split(run, request.generic.name)
        ):
            return {"step": "Training", "checks": checks, "scenes": run.scenes | {"Group": group}}
        return {"step": "Publishing", "checks": checks} | publishing.conclude(request, run)

    def _publish(self) -> dict[str, object]:
        publishing.publish(self._zoo, self._request.scope, self._run)
        return {"step": "Filing"}

    def _file(self) -> dict[str, object]:
        store, request = self._zoo.store, self._request
        for key in (*self._run.consumed, *store.keys(layout.checkpoints(request.data_set))):
            store.delete(key)
        retention.prune(self._zoo, self._models.scenes, request.scope, request.in_use, time.time())
        return {"step": "Done", "consumed": (), "chosen": (), "labels": {}, "checks": {}}

    def _known_scenes(self) -> list[KnownScene]:
        known = self._models.scenes.of(self._request.scope)
        return [each for each in known if each.classes == self._run.classes]
