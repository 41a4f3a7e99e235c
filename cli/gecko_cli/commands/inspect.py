"""`gecko inspect`: what Gecko makes of a model's file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gecko_cli import extras
from gecko_cli.model_options import format_options
from gecko_cli.options import FILE
from gecko_core.errors import InvalidInputError

if TYPE_CHECKING:
    from gecko_core.api.model import ModelFormat


@click.command()
@click.argument("model", type=FILE)
@click.argument("picture", type=FILE, required=False)
@format_options
@click.option(
    "-o", "--output", type=FILE, help="Write PICTURE, with its boxes drawn, to this JPEG file."
)
def inspect(
    *,
    model: Path,
    picture: Path | None,
    classes: tuple[str, ...],
    format_: "ModelFormat | None",
    output: Path | None,
) -> None:
    """Show a detector's family, input and classes, and its boxes in a picture or a video's first frame."""
    if output and not picture:
        raise InvalidInputError("--output needs a PICTURE")
    if output and picture and output.resolve() in (picture.resolve(), model.resolve()):
        raise InvalidInputError(f"{output} is an input, and would be overwritten")
    extras.require("edge")

    from gecko_cli.local.inspection import inspect_model
    from gecko_core.api.model import stated

    inspect_model(model, stated(classes, format_), picture, output)
