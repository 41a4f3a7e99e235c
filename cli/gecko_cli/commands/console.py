"""`gecko console`: the web page, on this machine or as a link for someone else."""

import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gecko_cli.options import FOLDER, Duration, cluster_options, port_option
from gecko_core.errors import InvalidInputError

if TYPE_CHECKING:
    from gecko_cli.cluster.console_client import ClusterAddress


@click.command()
@click.option(
    "--data-dir", type=FOLDER, help="The folder that `gecko run` wrote, in place of a cluster."
)
@cluster_options
@port_option
@click.option(
    "--share", is_flag=True, help="Print a read-only sign-in link for someone with no kubeconfig."
)
@click.option(
    "--expires",
    type=Duration(),
    default="24h",
    show_default=True,
    help="How long that link lasts; 30d at most.",
)
def console(
    *,
    data_dir: Path | None,
    cluster: "ClusterAddress",
    namespace: str | None,
    all_namespaces: bool,
    port: int,
    share: bool,
    expires: int,
) -> None:
    """Serve the web page on loopback, and print its address. Ctrl-C ends it."""
    from gecko_cli.cluster.console_client import ConsoleClient
    from gecko_cli.cluster.relay import relay_app
    from gecko_cli.local.console import local_console, look_back
    from gecko_cli.local.data_dir import require_store
    from gecko_cli.serving import LOOPBACK, listen, serving

    if share and data_dir:
        raise InvalidInputError(
            "--share needs a cluster: on one machine the page is on loopback alone"
        )
    if share:
        _share(cluster, namespace, all_namespaces, expires)
        return
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if data_dir:
            require_store(data_dir)
            own = stack.enter_context(local_console(data_dir, port))
            click.echo(own.options.url)
            look_back(own, data_dir)
        else:
            client = ConsoleClient(cluster)
            listener, url = listen(LOOPBACK, port)
            stack.enter_context(serving(relay_app(client), listener))
            click.echo(f"{url}/#token={client.session.token}")
            signal.pause()


def _share(
    cluster: "ClusterAddress", namespace: str | None, all_namespaces: bool, seconds: int
) -> None:
    from gecko_cli.cluster.console_client import ConsoleClient
    from gecko_core.api.manifests import validate
    from gecko_core.protocol.console_api import SHARES_PATH, Session, Share

    client = ConsoleClient(cluster)
    only = client.namespace_for(namespace, all_namespaces)
    wanted = validate(Share, {"seconds": seconds, "namespaces": only and [only]}, "--share")
    session = Session.model_validate_json(client.post(SHARES_PATH, wanted.model_dump_json()))
    url = session.url or cluster.url or ""
    click.echo(f"{url}/#token={session.token}")
    click.echo(
        f"It shows {f'namespace {only}' if only else 'every namespace that you may see'}.", err=True
    )
    if ".svc:" in url:
        click.echo(
            "That address works only inside the cluster: set the chart's ingress.host.",
            err=True,
        )
