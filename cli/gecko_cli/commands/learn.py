"""`gecko learn`: small models that the recorded scenes share."""

from pathlib import Path

import click

from gecko_cli import extras
from gecko_cli.options import (
    FOLDER,
    find_option,
    fps_option,
    model_option,
    provider_option,
    threads_option,
)


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@find_option
@fps_option
@click.option(
    "--data-dir", type=FOLDER, required=True, help="Keep the zoo here, for `gecko run --data-dir`."
)
@model_option
@provider_option
@threads_option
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
    fps: float | None,
    data_dir: Path,
    model: Path | None,
    provider: str,
    threads: int,
    frames: int | None,
    steps: int | None,
) -> int:
    """Train small, accurate models on all these recordings. After an interruption, run it again."""
    extras.require("functions")

    from gecko_cli.local.learn import learn_from_recordings
    from gecko_cli.local.models import ModelChoice
    from gecko_cli.local.sources import manifests_for
    from gecko_functions.training.recipe import Recipe

    given = {"labelled_frames": frames, "steps": steps}
    recipe = Recipe.model_validate({name: value for name, value in given.items() if value})
    return learn_from_recordings(
        manifests_for(sources, find, fps), ModelChoice(model, provider, threads), data_dir, recipe
    )
