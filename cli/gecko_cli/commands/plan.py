"""`gecko plan`: will these cameras fit on these nodes, and where?"""

from pathlib import Path

import click

from gecko_cli.options import FILE, manifests_option
from gecko_core.errors import InvalidInputError


@click.command()
@manifests_option
@click.option(
    "--nodes",
    "node_counts",
    multiple=True,
    metavar="CLASS[=COUNT][,...]",
    help="Nodes to assume, beside any Node in the manifests.",
)
@click.option("--values", type=FILE, help="The chart's values, for their deviceClasses.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
def plan(
    *,
    manifest_paths: tuple[Path, ...],
    node_counts: tuple[str, ...],
    values: Path | None,
    as_json: bool,
) -> int:
    """Show where the operator would place each stream. Exits with 1 if one would wait."""
    if not manifest_paths:
        raise InvalidInputError("give -f MANIFESTS")

    from gecko_core.api.manifests import load_manifests

    manifests = load_manifests(manifest_paths)

    from gecko_cli.planning.plan import device_classes, forecast, nodes_for, render

    classes = device_classes(values)
    answer = forecast(manifests, nodes_for(manifests, node_counts, classes), classes)
    click.echo(answer.model_dump_json(indent=2) if as_json else render(answer))
    return 1 if answer.waiting else 0
