"""`gecko backup` and `gecko restore`: the events, their media and the zoo, in one file."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from gecko_cli.options import FILE, FOLDER, release_options
from gecko_core.errors import InvalidInputError

if TYPE_CHECKING:
    from gecko_cli.cluster.console_client import ClusterAddress
    from gecko_cli.cluster.helm_release import HelmRelease

_data_dir_option = click.option(
    "--data-dir", type=FOLDER, help="A folder of `gecko run`, in place of a cluster."
)


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@_data_dir_option
@release_options
def backup(*, path: Path, data_dir: Path | None, cluster: "ClusterAddress") -> None:
    """Save the events, their snapshots and clips, and the zoo. The cameras go on meanwhile."""
    from gecko_cli.cluster.helm_release import HelmRelease
    from gecko_cli.local.data_dir import require_store
    from gecko_console.store import Store, archive
    from gecko_core.storage.zoo import Zoo

    if not path.parent.is_dir():
        raise InvalidInputError(f"{path.parent} is not a folder")
    # An earlier backup of that name stays until this one is known to be whole.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (partial := Path(folder, "partial")).touch(0o600)
        with partial.open("wb") as file:
            if data_dir:
                if not Zoo.under(data_dir).store.keys(""):
                    require_store(data_dir)
                with closing(Store(data_dir)) as store:
                    archive.save(store, Zoo.under(data_dir), file)
            else:
                _in_cluster(HelmRelease(cluster), "save", stdout=file)
        contents = _contents(partial)
        partial.replace(path)
    click.echo(f"{path} holds {contents}")


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@_data_dir_option
@release_options
def restore(*, path: Path, data_dir: Path | None, cluster: "ClusterAddress") -> None:
    """Add a backup to what is there. Nothing is overwritten, and sinks get none of it."""
    from gecko_cli.cluster.helm_release import HelmRelease
    from gecko_console.store import Store, archive
    from gecko_core.storage.zoo import Zoo

    contents = _contents(path)
    with path.open("rb") as file:
        if data_dir:
            with closing(Store(data_dir)) as store:
                archive.restore(store, Zoo.under(data_dir), file)
        else:
            _in_cluster(release := HelmRelease(cluster), "restore", stdin=file)
            for part in "operator", "console":  # each remembers what it has listed
                release.kubectl("delete", "pods", release.selector(part))
                release.kubectl(
                    "rollout", "status", f"deployment/{release.name}-{part}", "--timeout=5m"
                )
    click.echo(f"restored {contents}")


def _in_cluster(release: "HelmRelease", verb: str, **streams: IO[bytes]) -> None:
    zoo = f"--zoo={release.settings.pods.zoo or ''}"
    release.in_console("backup", verb, zoo, *release.console_flags, **streams)


def _contents(path: Path) -> str:
    from gecko_console.store import archive

    with path.open("rb") as file:
        counts = archive.verify(file)
    return (
        f"{counts['events']:,} events, {counts['media']:,} snapshots and clips, "
        f"and {counts['zoo']:,} files of the zoo"
    )
