"""The models of every system, from the clips' first halves. Each is kept once it is trained."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from benchmarks import learning
from benchmarks.evaluation import HOME
from gecko_cli.local.models import GENERIC_MODEL
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example, Scene
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.detectors.graph import read_graph
from gecko_core.vision.labels import COCO_CLASSES
from gecko_functions.model_cache import picture
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.sizes import larger_input_px
from gecko_functions.training.trainer import Trainer
from tests.harness import data

CLASS_RECIPE = Recipe(steps=3 * Recipe().steps)
"""A model for a whole class has more scenes to learn."""

Labelled = tuple[Image, Detections]


@cache
def zoo() -> Zoo:
    learning.learned()
    return Zoo.under(learning.HOME)


@cache
def offered(*find: str) -> dict[str, Path]:
    """The generic model, and those that were learned for these classes."""
    return {GENERIC_MODEL.name: data.model()} | {
        each.name: Path(zoo().weights(each.sha256).uri)
        for each in zoo().models()
        if tuple(sorted(find)) in each.learned.checked
    }


def for_scene(clip: str) -> Path:
    """Gecko's own, so that SurveilEdge has the same training. The generic one where none was better."""
    own = (each for each in reversed(zoo().models()) if each.learned.camera == clip)
    return next((Path(zoo().weights(each.sha256).uri) for each in own), data.model())


def for_class(find: Sequence[str]) -> Path:
    def frames() -> Iterable[Labelled]:
        for scene, examples in labelled_scenes():
            if set(scene.classes) == set(find):
                yield from ((picture(each), each.golden.detections) for each in examples)

    return trained(f"all-{find[0]}", frames, find, CLASS_RECIPE)


def labelled_scenes() -> list[tuple[Scene, list[Example]]]:
    """With all the model-labelled frames that the zoo has kept of each."""
    return [
        (scene, [*scene.held_out, *_history(scene)])
        for scene in zoo().read_all(layout.scenes("default"), Scene)
    ]


def trained(
    name: str, frames: Callable[[], Iterable[Labelled]], find: Sequence[str], recipe: Recipe
) -> Path:
    path = HOME / "models" / f"{name}.onnx"
    if not path.exists():
        graph, labelled = read_graph(data.model(), len(COCO_CLASSES)), list(frames())
        input_px = min(
            larger_input_px(graph.input_px, image.shape[1::-1], recipe.max_cost)
            for image, _ in labelled
        )
        trainer = Trainer(graph, COCO_CLASSES, find, input_px, recipe)
        for each in labelled:
            trainer.add_frame(*each)
        while trainer.step < recipe.steps:
            trainer.advance()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(trainer.finish())
    return path


def _history(scene: Scene) -> list[Example]:
    made = (each.name for each in zoo().models() if each.name.endswith(scene.id))
    return [example for name in made for example in zoo().read_all(layout.history(name), Example)]
