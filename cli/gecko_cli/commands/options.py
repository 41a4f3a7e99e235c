"""Options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

manifests_option = click.option(
    "-f",
    "--filename",
    "manifest_paths",
    multiple=True,
    type=click.Path(path_type=Path, allow_dash=True),
    help="A manifest, a folder of them, or - for standard input.",
)
find_option = click.option(
    "--find", multiple=True, metavar="LABEL[,LABEL...]", help="What to look for."
)
model_option = click.option(
    "--model", type=FILE, help="An ONNX detector to use in place of YOLOX-Nano."
)
provider_option = click.option(
    "--provider",
    type=click.Choice(["auto", "cpu", "cuda", "tensorrt"]),
    default="auto",
    help="Where the model runs.",
)
threads_option = click.option(
    "--threads",
    type=click.IntRange(1, 256),
    default=4,
    show_default=True,
    help="Frames to analyse side by side, up to one for each core.",
)
