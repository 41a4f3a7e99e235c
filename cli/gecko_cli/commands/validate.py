"""`gecko validate`: checks manifests without a cluster, as in CI."""

from pathlib import Path

import click

from gecko_cli.options import manifests_option
from gecko_cli.output.terminal import visible
from gecko_core.errors import InvalidInputError


@click.command()
@manifests_option
@click.option(
    "--local", is_flag=True, help="They are for `gecko run`, so cameras and models may be files."
)
@click.option(
    "--strict",
    is_flag=True,
    help="Fail on warnings too, such as a selector that matches no Camera.",
)
def validate(*, manifest_paths: tuple[Path, ...], local: bool, strict: bool) -> int:
    """Check that a cluster would take these manifests, and that they can work. Exits with 2 if not."""
    from gecko_core.api.manifests import load_manifests

    if not manifest_paths:
        raise InvalidInputError("give -f MANIFESTS")
    manifests = load_manifests(manifest_paths, for_cluster=not local)

    from gecko_cli.planning.validate import check  # slow, and a file may be refused without it

    errors, warnings = check(manifests, for_cluster=not local)
    for line in (
        *(f"error: {each}" for each in errors),
        *(f"warning: {each}" for each in warnings),
    ):
        click.echo(visible(line), err=True)
    if errors or (strict and warnings):
        return 2
    click.echo(
        f"Valid. Cameras: {len(manifests.cameras)}, VideoQueries: {len(manifests.queries)}, "
        f"EdgeModels: {len(manifests.models)}."
    )
    return 0
