"""`gecko run`: a query on this machine, through the operator's planner and the pods' engine."""

import gc
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gecko_cli import extras
from gecko_cli.model_options import model_options
from gecko_cli.options import (
    FILE,
    Moment,
    Score,
    describe_option,
    find_option,
    fps_option,
    manifests_option,
    port_option,
)
from gecko_core.errors import InvalidInputError

if TYPE_CHECKING:
    from gecko_cli.local.models import ModelChoice


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@find_option
@describe_option
@fps_option
@click.option(
    "--start",
    type=Moment(),
    help="When the files' first frames were filmed, such as 2026-01-31T08:00:00Z. By default, now.",
)
@click.option(
    "--target-accuracy",
    type=Score(),
    help="The F1 that is enough, from 0 to 1. The cheapest model and rate that reach it are used.",
)
@manifests_option
@model_options
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep events and snapshots here, and select models from its zoo.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print one CloudEvent a line, and nothing else."
)
@click.option("--tracks", type=FILE, help="Write every object in every frame to this CSV file.")
@click.option("--video", type=FILE, help="Write the footage, with boxes drawn, to this MP4 file.")
@click.option("--console", is_flag=True, help="Serve the web page on loopback.")
@port_option
@click.option(
    "--keep-days",
    type=click.FloatRange(0, min_open=True),
    help="Delete older events and media. By default, none are.",
)
@click.option(
    "--keep-measurement-days",
    type=click.FloatRange(0, min_open=True),
    help="Delete older measurements. By default, none are.",
)
@click.option(
    "--media-url",
    metavar="URL",
    help="Where sinks reach this machine, such as http://192.168.1.5:8082, for snapshots and clips.",
)
@click.option(
    "--media-listen",
    metavar="ADDRESS:PORT",
    help="Where those are served. By default, on every address, at the port of --media-url.",
)
def run(
    *,
    sources: tuple[str, ...],
    find: tuple[str, ...],
    descriptions: dict[str, str],
    fps: float | None,
    start: datetime | None,
    target_accuracy: float | None,
    manifest_paths: tuple[Path, ...],
    choose: Callable[[], "ModelChoice"],
    data_dir: Path | None,
    as_json: bool,
    tracks: Path | None,
    video: Path | None,
    console: bool,
    port: int,
    keep_days: float | None,
    keep_measurement_days: float | None,
    media_url: str | None,
    media_listen: str | None,
) -> int:
    """Find objects in files or live cameras. Ctrl-C ends a live run."""
    if bool(manifest_paths) == bool(sources) or bool(sources) != bool(find):
        raise InvalidInputError("give either SOURCE... --find LABELS, or -f MANIFESTS")
    if fps and not sources:
        raise InvalidInputError("--fps is for SOURCE; in a manifest, set the Camera's fps")
    if descriptions and not sources:
        raise InvalidInputError(
            "--describe is for SOURCE; in a manifest, set the query's descriptions"
        )
    if target_accuracy is not None and not sources:
        raise InvalidInputError(
            "--target-accuracy is for SOURCE; in a manifest, set the query's targetAccuracy"
        )
    extras.require("edge", *(["console"] if data_dir or console or media_url else []))
    # Start-up leaves little garbage, so `run_queries` turns the collector on once that is over.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    # As in the chart, a retraining takes one core, and leaves the rest to the cameras.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

    from gecko_cli.local.media_address import media_address
    from gecko_cli.local.run import Outputs, run_queries
    from gecko_cli.local.sources import date_recordings, manifests_for
    from gecko_core.api.manifests import load_manifests

    media = media_address(media_url, media_listen)
    manifests = (
        manifests_for(sources, find, fps, target_accuracy, descriptions)
        if sources
        else load_manifests(manifest_paths)
    )
    if start:
        date_recordings(manifests, start)
    return run_queries(
        manifests,
        choose(),
        Outputs(
            as_json,
            data_dir,
            tracks,
            video,
            port if console else None,
            keep_days,
            media,
            keep_measurement_days,
        ),
        waits_for_cameras=not sources,
    )
