"""`gecko learn`: small models that the recorded scenes share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gecko_cli import extras
from gecko_cli.model_options import model_options
from gecko_cli.options import (
    FOLDER,
    describe_option,
    find_option,
    fps_option,
)
from gecko_core.errors import InvalidInputError

if TYPE_CHECKING:
    from gecko_cli.local.models import ModelChoice


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@find_option
@describe_option
@click.option(
    "--preview", is_flag=True, help="Only write the contact sheet of what --describe finds."
)
@fps_option
@click.option(
    "--data-dir", type=FOLDER, required=True, help="Keep the zoo here, for `gecko run --data-dir`."
)
@model_options
@click.option(
    "--frames",
    type=click.IntRange(8, 300),
    help="How many frames of each source the golden model labels.",
)
@click.option(
    "--steps",
    type=click.IntRange(1, 100_000),
    help="How long to train: the steps of the large model, for one source.",
)
def learn(
    *,
    sources: tuple[str, ...],
    find: tuple[str, ...],
    descriptions: dict[str, str],
    preview: bool,
    fps: float | None,
    data_dir: Path,
    choose: Callable[[], "ModelChoice"],
    frames: int | None,
    steps: int | None,
) -> int:
    """Train small, accurate models on all these recordings. After an interruption, run it again."""
    if preview and not descriptions:
        raise InvalidInputError("--preview shows what a description finds, so give --describe")
    extras.require("functions")

    from gecko_cli.local.learn import learn_from_recordings
    from gecko_cli.local.sources import manifests_for
    from gecko_functions.training.recipe import Recipe

    given = {"labelled_frames": frames, "steps": steps}
    recipe = Recipe.model_validate({name: value for name, value in given.items() if value})
    manifests = manifests_for(sources, find, fps, descriptions=descriptions)
    return learn_from_recordings(manifests, choose(), data_dir, recipe, preview=preview)
