"""Options that name a model, say what its file does not, and choose where it runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from gecko_cli.options import FILE
from gecko_core.errors import InvalidInputError
from gecko_core.vision.labels import COCO_CLASSES, MAX_CLASSES, MAX_LABEL_LENGTH
from gecko_core.vision.model_formats import MAX_BATCH, MAX_INPUT_PX, ModelFamily, Pixels, Precision


class Classes(click.ParamType[tuple[str, ...]]):
    name = "classes"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, ...]:
        if value.lower() == "coco":
            return COCO_CLASSES
        words = value.split(",")
        if value.lower().endswith((".txt", ".names")):
            try:
                with Path(value).open(encoding="utf-8-sig") as file:
                    words = file.read(4 * MAX_CLASSES * MAX_LABEL_LENGTH).splitlines()
            except UnicodeDecodeError:
                self.fail(f"{value} is not UTF-8 text", param, ctx)
        names = tuple(word.strip() for word in words if word.strip())
        if len(names) > MAX_CLASSES or any(len(each) > MAX_LABEL_LENGTH for each in names):
            self.fail(
                f"give at most {MAX_CLASSES} names of at most {MAX_LABEL_LENGTH} characters",
                param,
                ctx,
            )
        return names


def format_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets `classes`, and `format_`, a `ModelFormat` or None."""

    @click.option(
        "--classes",
        type=Classes(),
        metavar="LABEL[,LABEL...]|FILE.txt|coco",
        help="The model's classes in the order of its outputs, if its file names none.",
    )
    @click.option(
        "--family",
        type=click.Choice(get_args(ModelFamily), case_sensitive=False),
        help="The model's family, if its outputs look like another's.",
    )
    @click.option(
        "--pixels",
        type=click.Choice(get_args(Pixels), case_sensitive=False),
        help="What the model was trained on, if that is unusual for its family.",
    )
    @click.option(
        "--input-size",
        type=click.IntRange(32, MAX_INPUT_PX),
        help="The longer side of the model's input, if its file takes any size.",
    )
    @wraps(command)
    def with_format(*arguments: Any, classes: tuple[str, ...] | None, **options: Any) -> Any:
        given = {name: options.pop(name) for name in ("family", "pixels", "input_size")}
        format_ = None
        if any(given.values()):
            from gecko_core.api.model import ModelFormat  # it is slow to import

            format_ = ModelFormat(**given)
        if (classes or format_) and not options["model"]:
            raise InvalidInputError(
                "--classes, --family, --pixels and --input-size describe a model's file, and none is given"
            )
        return command(*arguments, classes=classes or (), format_=format_, **options)

    return with_format


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets `choose`, which gives a `ModelChoice`. That is slow to import."""

    @click.option("--model", type=FILE, help="An ONNX detector to use in place of YOLOX-Nano.")
    @format_options
    @click.option(
        "--provider",
        type=click.Choice(["auto", "cpu", "cuda", "tensorrt"]),
        default="auto",
        help="Where the model runs.",
    )
    @click.option(
        "--precision",
        type=click.Choice(get_args(Precision)),
        default="fp16",
        show_default=True,
        help="What a GPU computes in.",
    )
    @click.option(
        "--batch",
        type=click.IntRange(1, MAX_BATCH),
        default=1,
        show_default=True,
        help="How many pictures a GPU takes at once.",
    )
    @click.option(
        "--threads",
        type=click.IntRange(1, 256),
        default=4,
        show_default=True,
        help="Frames to analyse side by side, up to one for each core.",
    )
    @wraps(command)
    def with_model(precision: Precision, batch: int, **options: Any) -> Any:
        given = [
            options.pop(name) for name in ("model", "provider", "threads", "classes", "format_")
        ]

        def choose() -> Any:
            from gecko_cli.local.models import ModelChoice
            from gecko_core.vision.detectors import GpuOptions

            return replace(ModelChoice(*given), gpu=GpuOptions(precision, batch))

        return command(choose=choose, **options)

    return with_model
