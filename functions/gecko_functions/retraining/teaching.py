"""The trainings of one run. Each starts from the one before it, and gives new models.

The parent is fine-tuned on the golden model's labels, which makes it forget what those few frames do
not show. So the teacher has weights half-way back to the parent's (Wortsman et al., 2022). That is more
accurate on the same cameras, and far more on new ones. A parent that lacks a class has nothing
to keep of it, so there is then no such blend.

The student is pruned from the teacher and distilled from it. A group's model is the student,
trained further on labels alone.
"""

import hashlib
import time

import numpy as np

from gecko_core.api.model import Role
from gecko_core.names import shorten, slug
from gecko_core.protocol.calls import ModelRef, RetrainRequest
from gecko_core.storage.zoo import layout
from gecko_core.vision.labels import family
from gecko_functions.model_cache import ModelCache
from gecko_functions.retraining import calibrating, dataset
from gecko_functions.retraining.state import Child, RetrainingRun
from gecko_functions.training.network import Network
from gecko_functions.training.pruning import prune
from gecko_functions.training.sizes import input_px_for
from gecko_functions.training.trainer import Draw, Trainer, pictures_of

_STALE_S = 120.0  # a younger checkpoint may be that of a call which is about to store its run


class Teaching:
    def __init__(self, models: ModelCache, request: RetrainRequest, run: RetrainingRun) -> None:
        self._models, self._request, self._run = models, request, run
        parents = request.parent, *request.spare_parents
        self._parent = next((each for each in parents if models.file(each).yolox_px), parents[0])
        self._parent_px = models.detector(self._parent).input_px
        self._input_px = input_px_for(self._parent_px, run.recipe.max_cost)
        self._has_new_classes = not set(run.classes) <= set(self._parent.classes)

    def advance(self, deadline_s: float) -> dict[str, object]:
        """Trains until the deadline, and gives the fields of the run that this changes."""
        run, store = self._run, self._models.zoo.store
        role, folder = run.untrained[0], layout.checkpoints(self._request.data_set)
        for stale in set(store.keys(folder, time.time() - _STALE_S)) - {run.checkpoint}:
            store.delete(stale)
        trainer = self._trainer(role)
        while not trainer.is_done:
            trainer.advance()
            if time.monotonic() > deadline_s:
                break
        if trainer.is_done:
            children = (*run.children, *self._children(role, trainer.result()))
            return {"children": children, "checkpoint": None, "trained_steps": 0}
        content = trainer.checkpoint()
        store.put(key := f"{folder}/{hashlib.sha256(content).hexdigest()}", content)
        return {"checkpoint": key, "trained_steps": trainer.step}

    def parent(self) -> Network:
        columns = {name: column for column, name in enumerate(self._parent.classes)}
        return self._network(self._parent).with_classes(list(map(columns.get, self._run.classes)))

    def _trainer(self, role: Role) -> Trainer:
        run, store = self._run, self._models.zoo.store
        labeller = None if role == "Large" else self._child("Large").model
        draw = dataset.drawing(
            self._models, self._request.scope, run, role, self._input_px, labeller
        )
        teacher = self._trained("Large") if role == "Small" else None
        recipe, key = run.recipe_for(role), run.checkpoint or ""
        stored = store.get(key) if key else None
        if stored and key.endswith(hashlib.sha256(stored.content).hexdigest()):
            return Trainer.resumed(stored.content, draw, recipe, teacher)
        return Trainer(self._start(role, draw), draw, recipe, teacher=teacher)

    def _start(self, role: Role, draw: Draw) -> Network:
        recipe = self._run.recipe
        if role == "Large":
            return self.parent()
        if role == "Group":
            return self._trained("Small")
        random = np.random.default_rng(0)
        samples = [draw(random) for _ in range(recipe.pruning_batches * recipe.batch)]
        student: Network = prune(
            self._trained("Large"),
            pictures_of(samples),
            recipe.student_channels,
            recipe.student_work,
        )
        return student

    def _children(self, role: Role, trained: Network) -> list[Child]:
        run, recipe, children = self._run, self._run.recipe, []
        if role == "Large" and not self._has_new_classes:
            trained = self.parent().towards(trained, recipe.tuned_share)
        shifted = trained.shifted(recipe.objectness_shift, recipe.sharpness)
        frames = calibrating.held_out_frames(
            self._models.zoo, self._request.scope, run.scenes[role]
        )
        for px in self._sizes(role):
            lift = calibrating.score_lift(shifted, px, run.classes, frames, recipe.most_score_lift)
            children.append(self._stored(role, shifted, px, lift))
        if role == "Large" and not self._has_new_classes and self._camera_count() > 1:
            # It is no surer of a new scene than the parent is, whose scores and input it keeps.
            children.append(self._stored("General", trained, self._parent_px))
        return children

    def _sizes(self, role: Role) -> list[int]:
        """The teacher's first is the one that it was trained at."""
        recipe = self._run.recipe
        inputs = recipe.teacher_inputs if role == "Large" else recipe.student_inputs
        sizes = list(dict.fromkeys(input_px_for(self._parent_px, each) for each in inputs))
        if role != "Large":
            return sizes
        return [self._input_px, *(each for each in sizes if each < self._input_px)]

    def _camera_count(self) -> int:
        known = self._models.scenes.of(self._request.scope)
        return len({each.camera for each in known if each.id in self._run.scenes["Large"]})

    def _stored(self, role: Role, network: Network, input_px: int, lift: int = 0) -> Child:
        run, zoo = self._run, self._models.zoo
        model = ModelRef(
            name=shorten(slug(family(run.classes[0])), f"-{role.lower()}-{input_px}-{run.id}"),
            weights=zoo.weights(zoo.add_weights(network.shifted(lift).to_onnx(input_px))),
            classes=run.classes,
        )
        cost = self._models.cost(model, self._request.generic)
        return Child(model=model, role=role, cost=cost, input_px=input_px, score_lift=lift)

    def _child(self, role: Role) -> Child:
        return next(each for each in self._run.children if each.role == role)

    def _trained(self, role: Role) -> Network:
        """With its scores as training left them."""
        recipe, child = self._run.recipe, self._child(role)
        network = self._network(child.model).shifted(-child.score_lift)
        return network.shifted(-recipe.objectness_shift * recipe.sharpness, 1 / recipe.sharpness)

    def _network(self, model: ModelRef) -> Network:
        return Network.of(self._models.file(model))
