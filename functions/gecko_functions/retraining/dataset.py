"""Chooses the frames that a retraining learns from, and those that it is judged on."""

import random

from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example
from gecko_functions.retraining.state import RetrainingRun


def split(zoo: Zoo, run: RetrainingRun) -> tuple[list[Example], list[Example]]:
    """The labelled examples to train on, and those that are held out.

    The latest are held out, as a frame's neighbours would give its answers away.
    """
    examples = [
        example.model_copy(update={"golden": golden})
        for key, golden in run.labels.items()
        if golden and (example := zoo.read(key, Example))
    ]
    cut = int(len(examples) * (1 - run.recipe.held_out_share))
    return examples[:cut], examples[cut:]


def with_history(
    zoo: Zoo, run: RetrainingRun, parent: str, training: list[Example]
) -> list[Example]:
    """Replaces some examples with the parent's own, to limit forgetting."""
    # In an example of fewer classes, objects of the others would be unlabelled.
    history = [
        each
        for each in zoo.read_all(layout.history(parent), Example)
        if set(each.classes) >= set(run.classes)
    ]
    count = min(len(history), int(len(training) * run.recipe.history_share))
    if not count:
        return training
    draw = random.Random(run.id)
    return draw.sample(training, len(training) - count) + draw.sample(history, count)
