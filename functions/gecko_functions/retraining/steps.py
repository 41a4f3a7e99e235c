"""The steps of a retraining, in their order. Each gives the fields of the run that it changes."""

import hashlib
import time
from collections.abc import Callable, Sequence

from gecko_core.errors import CannotLearnError
from gecko_core.names import shorten
from gecko_core.protocol.calls import ModelRef, Outcome, RetrainRequest, Step
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Example
from gecko_core.vision.detectors.graph import read_graph
from gecko_functions.model_cache import ModelCache, picture
from gecko_functions.retraining import dataset, promotion, publishing
from gecko_functions.retraining.state import RetrainingRun
from gecko_functions.selection import scoring
from gecko_functions.training.sizes import larger_input_px
from gecko_functions.training.trainer import Trainer
from gecko_functions.upkeep import retention


class Steps:
    def __init__(self, models: ModelCache, request: RetrainRequest, run: RetrainingRun) -> None:
        self._models, self._zoo, self._request, self._run = models, models.zoo, request, run
        self._deadline_s = time.monotonic() + models.settings.step_s

    def take(self) -> RetrainingRun:
        steps: dict[Step, Callable[[], dict[str, object]]] = {
            "Labelling": self._label,
            "Training": self._train,
            "Checking": self._check,
            "Publishing": self._publish,
            "Scoring": self._score,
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
            labels[key] = Boxes.of(self._models.label(example, run.classes)) if example else None
            if time.monotonic() > self._deadline_s:
                break
        return {
            "labels": labels,
            "step": "Labelling" if len(labels) < len(run.chosen) else "Training",
        }

    def _train(self) -> dict[str, object]:
        training, _ = dataset.split(self._zoo, self._run)
        if not any(each.golden and each.golden.rows for each in training):
            return {
                "step": "Filing",
                "outcome": Outcome(message="the golden model found nothing to learn from"),
            }
        trainer = self._trainer(training)
        for example in dataset.with_history(
            self._zoo, self._run, self._request.parent.name, training
        ):
            assert example.golden
            trainer.add_frame(picture(example), example.golden.detections)
        while trainer.step < self._run.recipe.steps:
            trainer.advance()
            if time.monotonic() > self._deadline_s:
                break
        content = trainer.checkpoint()
        key = f"{layout.checkpoints(self._request.training_key)}/{hashlib.sha256(content).hexdigest()}"
        self._zoo.store.put(key, content)
        step = "Training" if trainer.step < self._run.recipe.steps else "Checking"
        return {"checkpoint": key, "trained_steps": trainer.step, "step": step}

    def _check(self) -> dict[str, object]:
        run, request = self._run, self._request
        training, held_out = dataset.split(self._zoo, run)
        if not held_out or (trainer := self._trainer(training)).step < run.recipe.steps:
            return {"step": "Training"}  # the checkpoint or the examples have been damaged
        weights = self._zoo.weights(self._zoo.add_weights(trainer.finish()))
        child = ModelRef(
            name=shorten(request.camera.name, f"-{run.id}"),
            weights=weights,
            classes=request.parent.classes,
        )
        trials = [
            promotion.Trial(
                each.golden.detections,
                *(
                    self._models.detect(model, each, run.classes)
                    for model in (request.parent, child)
                ),
            )
            for each in held_out
            if each.golden
        ]
        comparison = promotion.compare(trials, run.classes)
        outcome = publishing.outcome_of(request, child, comparison, len(training), len(trials))
        record = (
            publishing.record_of(request, child, comparison, len(trials)) if outcome.model else None
        )
        return {"step": "Publishing", "outcome": outcome, "record": record}

    def _publish(self) -> dict[str, object]:
        training, held_out = dataset.split(self._zoo, self._run)
        if not held_out:  # another call has finished, and cleared the examples away
            return {"step": "Filing"}
        publishing.publish(self._models, self._request, self._run, training, held_out)
        return {"step": "Scoring"}

    def _score(self) -> dict[str, object]:
        finished = scoring.catch_up(
            self._models, self._request.scope, self._request.generic, self._deadline_s
        )
        return {"step": "Filing" if finished else "Scoring"}

    def _file(self) -> dict[str, object]:
        store = self._zoo.store
        for key in (
            *self._run.consumed,
            *store.keys(layout.checkpoints(self._request.training_key)),
        ):
            store.delete(key)
        retention.prune(self._zoo, self._request.scope, self._request.in_use, time.time())
        return {"step": "Done", "consumed": (), "chosen": (), "labels": {}}

    def _trainer(self, training: Sequence[Example]) -> Trainer:
        run, parent = self._run, self._request.parent
        graph = read_graph(self._models.locate(parent.weights), len(parent.classes))
        generic_px = self._models.detector(self._request.generic).input_px
        input_px = larger_input_px(generic_px, training[-1].size, run.recipe.max_cost)
        trainer = Trainer(graph, parent.classes, run.classes, input_px, run.recipe)
        stored = self._zoo.store.get(run.checkpoint) if run.checkpoint else None
        if (
            stored
            and run.checkpoint
            and run.checkpoint.endswith(hashlib.sha256(stored.content).hexdigest())
        ):
            trainer.resume(stored.content)
        return trainer
