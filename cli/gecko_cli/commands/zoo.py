"""`gecko zoo`: lists the zoo's models, adds to them, and approves or rolls back one."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gecko_cli.commands.options import FILE, FOLDER
from gecko_core.errors import InvalidInputError

if TYPE_CHECKING:
    from gecko_core.zoo import Zoo


def _with_zoo(command: Callable[..., None]) -> Callable[..., None]:
    @click.option("--data-dir", type=FOLDER, help="The folder that `gecko learn` wrote.")
    @click.option(
        "--zoo",
        "uri",
        metavar="s3://BUCKET/PREFIX",
        help="A cluster's zoo, reached by the AWS_* variables.",
    )
    @wraps(command)
    def opened(*, data_dir: Path | None, uri: str | None, **options: Any) -> None:
        from gecko_core.zoo import Zoo

        if bool(data_dir) == bool(uri):
            raise InvalidInputError("give either --data-dir or --zoo")
        found = Zoo.under(data_dir) if data_dir else Zoo.at(str(uri))
        found.header()
        command(found, **options)

    return opened


@click.group()
def zoo() -> None:
    """The models that were learned or pushed."""


@zoo.command("list")
@_with_zoo
@click.option("--json", "as_json", is_flag=True, help="Print one record a line.")
def list_models(found: "Zoo", *, as_json: bool) -> None:
    """List the models, with their lineage and their scores on held-out frames."""
    from gecko_cli.display import print_table

    records = found.models()
    if as_json:
        click.echo("".join(f"{each.model_dump_json()}\n" for each in records), nl=False)
        return
    rows = [
        [
            each.name,
            each.stage,
            each.parent or "-",
            f"{learned.namespace}/{learned.camera}" if (learned := each.learned) else "-",
            ",".join(sorted({name for group in learned.checked for name in group}))
            if learned
            else "all",
            f"{learned.parent_f1:.2f} to {learned.f1:.2f}" if learned else "-",
            f"{datetime.fromtimestamp(each.created_s).astimezone():%Y-%m-%d %H:%M}",
        ]
        for each in records
    ]
    print_table(["Name", "Stage", "Parent", "Camera", "Classes", "F1", "Created"], rows)
    if embedding := found.header().embedding:
        click.echo(f"Embeddings are by {embedding.name}.", err=True)


@zoo.command()
@_with_zoo
@click.argument("model", type=FILE, required=False)
@click.option("--name", help="The EdgeModel's name. By default, the file's.")
@click.option(
    "--classes",
    metavar="LABEL[,LABEL...]",
    help="In the order of its outputs. By default, COCO's 80.",
)
@click.option(
    "--golden", metavar="NAME|FOLDER|FILE.onnx", help="A golden model, for a site with no internet."
)
@click.option(
    "--embedding", metavar="NAME|FOLDER", help="A timm model, for a site with no internet."
)
def push(
    found: "Zoo",
    *,
    model: Path | None,
    name: str | None,
    classes: str | None,
    golden: str | None,
    embedding: str | None,
) -> None:
    """Add an ONNX detector of your own, or the models that the functions would download."""
    from gecko_functions import pushing

    if not (model or golden or embedding):
        raise InvalidInputError("give a MODEL, --golden or --embedding")
    found.begin_writing()
    if model:
        labels = [word.strip() for word in (classes or "").split(",") if word.strip()]
        record = pushing.push_model(found, model, name, labels)
        weights = found.weights(record.sha256)
        click.echo(f"model {record.name} is at {weights.uri}")
    if golden:
        click.echo(f"golden model {pushing.push_golden(found, golden)} is in the zoo")
    if embedding:
        click.echo(f"embeddings are by {pushing.push_embedding(found, embedding).name}")


@zoo.command()
@_with_zoo
@click.argument("name")
def approve(found: "Zoo", *, name: str) -> None:
    """Let a Candidate, or a model that was rolled back, be selected."""
    found.set_stage(name, "Promoted", "")
    click.echo(f"{name} is Promoted")


@zoo.command()
@_with_zoo
@click.argument("name")
def rollback(found: "Zoo", *, name: str) -> None:
    """Take a model out of service. Its streams select another."""
    found.set_stage(name, "RolledBack", "by `gecko zoo rollback`")
    click.echo(f"{name} is RolledBack")
