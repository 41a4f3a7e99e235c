"""`gecko import`: from a site's camera list to manifests."""

from pathlib import Path

import click

from gecko_cli.options import FILE
from gecko_core.errors import InvalidInputError


@click.command("import")
@click.argument("camera_list", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("-n", "--namespace", help="Write this namespace into the manifests.")
@click.option(
    "--secrets",
    type=FILE,
    help="Write the Secrets to this new file, so that the rest can go into Git.",
)
def import_(*, camera_list: Path, namespace: str | None, secrets: Path | None) -> None:
    """Print a Camera for each row of a CSV file, and a Secret for each password.

    It needs a column url, and takes name, username, password and clips url. Others become labels.
    """
    from gecko_cli.cameras.camera_list import read_camera_list
    from gecko_cli.cameras.importing import as_yaml, manifests_of

    imported = manifests_of(read_camera_list(camera_list), namespace)
    for warning in imported.warnings:
        click.echo(f"gecko: {camera_list}: {warning}", err=True)
    if secrets and imported.secrets:
        if secrets.exists():
            raise InvalidInputError(f"{secrets} exists, and would be overwritten")
        secrets.touch(0o600)
        secrets.write_text(as_yaml(imported.secrets), encoding="utf-8")
    elif imported.secrets:
        click.echo("gecko: the output holds passwords; --secrets FILE keeps them apart", err=True)
    click.echo(
        as_yaml(imported.cameras if secrets else imported.secrets + imported.cameras), nl=False
    )
