"""`gecko profile`: how many streams like this one the machine can hold."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gecko_cli.model_options import model_options

if TYPE_CHECKING:
    from gecko_cli.local.models import ModelChoice


@click.command()
@click.argument("footage", type=click.Path(path_type=Path))
@click.option(
    "--find",
    multiple=True,
    default=["person"],
    metavar="LABEL[,LABEL...]",
    help="What to look for.",
)
@model_options
@click.option("--name", default="measured", show_default=True, help="The device class to print.")
def profile(
    *,
    footage: Path,
    find: tuple[str, ...],
    choose: Callable[[], "ModelChoice"],
    name: str,
) -> None:
    """Measure this machine's capacity on a busy recording, and print it as chart values."""
    from gecko_cli.planning.profile import as_values, measure

    click.echo(as_values(name, measure(footage, find, choose())))
