"""`gecko profile`: how many streams like this one the machine can hold."""

from pathlib import Path

import click

from gecko_cli.options import model_option, provider_option, threads_option


@click.command()
@click.argument("footage", type=click.Path(path_type=Path))
@click.option(
    "--find",
    multiple=True,
    default=["person"],
    metavar="LABEL[,LABEL...]",
    help="What to look for.",
)
@model_option
@provider_option
@threads_option
@click.option("--name", default="measured", show_default=True, help="The device class to print.")
def profile(
    *,
    footage: Path,
    find: tuple[str, ...],
    model: Path | None,
    provider: str,
    threads: int,
    name: str,
) -> None:
    """Measure this machine's capacity on a busy recording, and print it as chart values."""
    from gecko_cli.local.models import ModelChoice
    from gecko_cli.planning.profile import as_values, measure

    click.echo(as_values(name, measure(footage, find, ModelChoice(model, provider, threads))))
