"""`gecko status`: queries, cameras and nodes at a glance."""

from typing import TYPE_CHECKING

import click

from gecko_cli.options import cluster_options

if TYPE_CHECKING:
    from gecko_cli.cluster.console_client import ClusterAddress


@click.command()
@cluster_options
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def status(
    *, cluster: "ClusterAddress", namespace: str | None, all_namespaces: bool, as_json: bool
) -> int:
    """Show what runs where, and what is wrong. Exits with 1 if a query is not ready, or a sink is failing."""
    from gecko_cli.cluster.console_client import ConsoleClient
    from gecko_cli.cluster.site import site_in
    from gecko_cli.output.tables import print_site, problems

    client = ConsoleClient(cluster)
    site = site_in(client, client.namespace_for(namespace, all_namespaces))
    if as_json:
        click.echo(site.model_dump_json(indent=2))
    else:
        print_site(site)
    return 1 if problems(site) else 0
