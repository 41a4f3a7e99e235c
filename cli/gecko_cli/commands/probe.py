"""`gecko probe`: why a camera does not work, or how well it suits."""

import click


@click.command()
@click.argument("url")
@click.option(
    "--username",
    help="With the password in $GECKO_PASSWORD, which keeps it out of the shell's history.",
)
@click.option(
    "--transport",
    type=click.Choice(["TCP", "UDP"], case_sensitive=False),
    default="TCP",
    help="For RTSP.",
)
@click.option("--insecure", is_flag=True, help="Accept any certificate.")
@click.option(
    "--seconds",
    type=click.FloatRange(1, 600),
    default=6,
    show_default=True,
    help="How long to watch.",
)
def probe(
    *, url: str, username: str | None, transport: str, insecure: bool, seconds: float
) -> None:
    """Connect as a model pod would, and report the stream or the cause of the failure."""
    import os

    from gecko_cli.cameras.probe import probe_camera
    from gecko_cli.local.sources import manifests_for
    from gecko_core.api.camera import Tls
    from gecko_core.api.credentials import Credentials

    manifests = manifests_for([url], ["person"])
    (camera,) = manifests.cameras.values()
    given = (
        Credentials(username=username, password=os.environ.get("GECKO_PASSWORD", ""))
        if username
        else None
    )
    spec = camera.spec.model_copy(
        update={"transport": transport.upper(), "tls": Tls(insecure_skip_verify=insecure)}
    )
    click.echo(probe_camera(spec, given or manifests.secrets.get(camera.key), seconds))
