"""One retraining, as short steps (§III-D).

Knative cuts a long request and ignores work that follows a reply. So each call does one piece of work
and stores it by swapping the run's record. Whatever else a step writes has a name that follows from
the run. A call that is killed leaves the record as it was, and of two at once, one swap is dropped.
"""

import hashlib
import random
import time
from collections.abc import Callable, Sequence

import numpy as np

from gecko_core.api.model import Learned
from gecko_core.messages import Message
from gecko_core.names import digest, shorten
from gecko_core.protocol.calls import ModelRef, Outcome, Progress, RetrainRequest, Step
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Example, ModelRecord, Scene
from gecko_core.vision.detectors.graph import read_graph
from gecko_functions.model_cache import ModelCache, picture
from gecko_functions.retraining import promotion
from gecko_functions.selection import scoring
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.sizes import larger_input_px
from gecko_functions.training.trainer import Trainer
from gecko_functions.upkeep import retention

MIN_EXAMPLES = 8
HISTORY_FRAMES = 24
SCENE_FRAMES = 24


class RetrainingRun(Message):
    id: str
    step: Step = "Labelling"
    recipe: Recipe
    classes: tuple[str, ...]
    consumed: tuple[str, ...]
    """The keys of all the examples that waited when it began."""
    chosen: tuple[str, ...]
    """Those that are labelled, in order of time."""
    labels: dict[str, Boxes | None] = {}
    """None for an example that could not be read."""
    checkpoint: str | None = None
    trained_steps: int = 0
    record: ModelRecord | None = None
    outcome: Outcome | None = None

    @property
    def progress(self) -> Progress:
        counts = {
            "Labelling": (len(self.labels), len(self.chosen)),
            "Training": (self.trained_steps, self.recipe.steps),
        }
        done, total = counts.get(self.step, (0, 0))
        return Progress(step=self.step, done=done, total=total, outcome=self.outcome)


def retrain(models: ModelCache, request: RetrainRequest) -> Progress:
    zoo, key = models.zoo, layout.run(request.training_key)
    zoo.begin_writing()
    run, version = zoo.read_versioned(key, RetrainingRun)
    following = (
        _Steps(models, request, run).take()
        if run and run.step != "Done"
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
        id=digest(request.parent.weights.sha256, request.classes, chosen, length=8),
        recipe=recipe,
        classes=request.classes,
        consumed=tuple(waiting),
        chosen=chosen,
    )


class _Steps:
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
        return self._run.model_copy(update=steps[self._run.step]())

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
        training, _ = self._split()
        if not any(each.golden and each.golden.rows for each in training):
            return {
                "step": "Filing",
                "outcome": Outcome(message="the golden model found nothing to learn from"),
            }
        trainer = self._trainer(training)
        for example in self._with_history(training):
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
        run, request, (training, held_out) = self._run, self._request, self._split()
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
        figures = (
            f"F1 {comparison.after.f1:.2f} against {comparison.before.f1:.2f} "
            f"for {request.parent.name}, on {len(trials)} held-out frames"
        )
        outcome = Outcome(
            model=child.name if comparison.is_better else None,
            message=f"{child.name} has {figures}"
            if comparison.is_better
            else f"no clear gain: {figures}",
            before=comparison.before,
            after=comparison.after,
            trained_frames=len(training),
            held_out_frames=len(trials),
        )
        record = self._record(child, comparison, len(trials)) if comparison.is_better else None
        return {"step": "Publishing", "outcome": outcome, "record": record}

    def _publish(self) -> dict[str, object]:
        """A scene with no gain is kept too: it teaches the predictor where to keep the parent."""
        run, request, (training, held_out) = self._run, self._request, self._split()
        assert run.outcome
        if not held_out:  # another call has finished, and cleared the examples away
            return {"step": "Filing"}
        extractor, examples = self._models.extractor(), training + held_out
        features = tuple(
            extractor.extract(picture(each), each.size, each.found.detections)
            for each in _spread(examples, SCENE_FRAMES)
        )
        scene = Scene(
            id=run.id,
            created_s=time.time(),
            classes=run.classes,
            features=features,
            held_out=tuple(held_out),
        )
        self._zoo.update(layout.scene(request.scope, run.id), Scene, lambda old: old or scene)
        measured = {request.parent.name: run.outcome.before.f1}
        if record := run.record:
            measured[record.name] = run.outcome.after.f1
            for example in _spread(self._with_history(training), HISTORY_FRAMES):
                self._zoo.add_example(layout.history(record.name), example)
        scoring.note(self._zoo, request.scope, run.id, measured)
        if record:
            self._zoo.update(layout.model(record.name), ModelRecord, lambda old: old or record)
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

    def _split(self) -> tuple[list[Example], list[Example]]:
        """By time, as a frame's neighbours would give its answers away. The latest are held out."""
        examples = [
            example.model_copy(update={"golden": golden})
            for key, golden in self._run.labels.items()
            if golden and (example := self._zoo.read(key, Example))
        ]
        cut = int(len(examples) * (1 - self._run.recipe.held_out_share))
        return examples[:cut], examples[cut:]

    def _with_history(self, training: list[Example]) -> list[Example]:
        history = [
            each
            for each in self._zoo.read_all(layout.history(self._request.parent.name), Example)
            if set(each.classes)
            >= set(self._run.classes)  # or objects of the other classes would be unlabelled
        ]
        count = min(len(history), int(len(training) * self._run.recipe.history_share))
        draw = random.Random(self._run.id)
        return (
            draw.sample(training, len(training) - count) + draw.sample(history, count)
            if count
            else training
        )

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

    def _record(
        self, child: ModelRef, comparison: promotion.Comparison, frames: int
    ) -> ModelRecord:
        request = self._request
        learned = Learned(
            namespace=request.camera.namespace,
            camera=request.camera.name,
            shared=request.scope == layout.SHARED,
            checked=comparison.checked,
            unseen=comparison.unseen,
            f1=round(comparison.after.f1, 3),
            parent_f1=round(comparison.before.f1, 3),
            held_out_frames=frames,
        )
        return ModelRecord(
            name=child.name,
            sha256=child.weights.sha256,
            classes=child.classes,
            created_s=time.time(),
            parent=request.parent.name,
            learned=learned,
            stage="Candidate" if request.require_approval else "Promoted",
            note="set spec.decision to Approve to let it serve" if request.require_approval else "",
        )


def _spread(examples: Sequence[Example], most: int) -> Sequence[Example]:
    return examples[:: -(-len(examples) // most) or 1]
