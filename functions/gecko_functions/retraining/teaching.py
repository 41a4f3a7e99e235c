"""The trainings of one run. Each starts from the one before it, and gives new models.

The teacher is the parent, fine-tuned on the golden model's labels at a larger input. The student is
pruned from it, and also learns from the frames that only the teacher labels.

Both forget what their scenes never showed, and can do far worse than the parent on a new camera. So
that gets weights half-way between the parent's and the teacher's (Wortsman et al., 2022).
"""

import hashlib
import time

import numpy as np

from gecko_core.api.model import Role
from gecko_core.errors import CannotLearnError
from gecko_core.names import shorten, slug
from gecko_core.protocol.calls import ModelRef, RetrainRequest
from gecko_core.storage.zoo import layout
from gecko_core.vision.detectors.graph import read_graph
from gecko_core.vision.labels import family
from gecko_functions.model_cache import ModelCache
from gecko_functions.retraining import dataset
from gecko_functions.retraining.state import Child, RetrainingRun
from gecko_functions.training.network import Network
from gecko_functions.training.pruning import prune
from gecko_functions.training.sizes import input_px_for
from gecko_functions.training.trainer import Draw, Trainer, pictures_of

_STALE_S = 120.0  # a younger checkpoint may be that of a call which is about to store its run


class Teaching:
    def __init__(self, models: ModelCache, request: RetrainRequest, run: RetrainingRun) -> None:
        self._models, self._request, self._run = models, request, run
        self._generic_px = models.detector(request.generic).input_px
        self._input_px = input_px_for(self._generic_px, run.recipe.max_cost)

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
        parent = self._request.parent
        if unknown := set(self._run.classes) - set(parent.classes):
            raise CannotLearnError(f"the model {parent.name} knows no {min(unknown)}")
        return self._network(parent).with_classes(
            list(map(parent.classes.index, self._run.classes))
        )

    def _trainer(self, role: Role) -> Trainer:
        run, store = self._run, self._models.zoo.store
        teacher = None if role == "Large" else self._child("Large")
        draw = dataset.drawing(
            self._models, self._request.scope, run, role, self._input_px, teacher
        )
        recipe, key = run.recipe_for(role), run.checkpoint or ""
        stored = store.get(key) if key else None
        if stored and key.endswith(hashlib.sha256(stored.content).hexdigest()):
            return Trainer.resumed(stored.content, draw, recipe)
        return Trainer(self._start(role, draw), draw, recipe)

    def _start(self, role: Role, draw: Draw) -> Network:
        recipe = self._run.recipe
        if role == "Large":
            return self.parent()
        before = self._network(self._child("Large" if role == "Small" else "Small"))
        before = before.shifted(-recipe.objectness_shift * recipe.sharpness, 1 / recipe.sharpness)
        if role == "Group":
            return before
        random = np.random.default_rng(0)
        samples = [draw(random) for _ in range(recipe.pruning_batches * recipe.batch)]
        student: Network = prune(before, pictures_of(samples), recipe.student_channels)
        return student

    def _children(self, role: Role, trained: Network) -> list[Child]:
        recipe = self._run.recipe
        network = trained.shifted(recipe.objectness_shift, recipe.sharpness)
        if role != "Large":
            sizes = {input_px_for(self._generic_px, each) for each in recipe.student_inputs}
            return [self._stored(role, network, input_px) for input_px in sorted(sizes)]
        children = [self._stored(role, network, self._input_px)]
        known = self._models.scenes.of(self._request.scope)
        if len({each.camera for each in known if each.id in self._run.scenes[role]}) > 1:
            general = self.parent().towards(trained, recipe.general_share)
            children.append(self._stored("General", general, self._generic_px))
        return children

    def _stored(self, role: Role, network: Network, input_px: int) -> Child:
        run, zoo = self._run, self._models.zoo
        model = ModelRef(
            name=shorten(slug(family(run.classes[0])), f"-{role.lower()}-{input_px}-{run.id}"),
            weights=zoo.weights(zoo.add_weights(network.to_onnx(input_px))),
            classes=run.classes,
        )
        return Child(model=model, role=role, cost=self._models.cost(model, self._request.generic))

    def _child(self, role: Role) -> ModelRef:
        return next(each.model for each in self._run.children if each.role == role)

    def _network(self, model: ModelRef) -> Network:
        return Network.of(read_graph(self._models.locate(model.weights), len(model.classes)))
