"""The console's view of the cluster, as tables."""

from collections.abc import Sequence

from gecko_cli.cluster.console_client import ConsoleClient
from gecko_cli.output.display import print_table
from gecko_core.protocol.console_api import SITE_PATH, SiteAnswer
from gecko_core.protocol.console_sync import Health, ModelView
from gecko_core.storage.zoo import Zoo


def site_in(client: ConsoleClient, namespace: str | None) -> SiteAnswer:
    site = SiteAnswer.model_validate_json(client.get(SITE_PATH).content, extra="ignore")
    own = {
        part: tuple(each for each in getattr(site, part) if namespace in (None, each.namespace))
        for part in ("cameras", "queries", "streams")
    }
    return site.model_copy(update=own)


def problems(site: SiteAnswer) -> list[str]:
    found = [] if site.fresh else ["the operator is away, so this is the last that was known"]
    for query in site.queries:
        name = f"query {query.namespace}/{query.name}"
        if query.health.reason not in ("Streaming", "Suspended"):
            found.append(f"{name}: {query.health.message}")
        found += [
            f"{name}: sink {each.name}: {each.message}"
            for each in query.sinks
            if each.healthy == "False"
        ]
    return found


def print_site(site: SiteAnswer) -> None:
    streams = {(each.namespace, each.camera): each for each in reversed(site.streams)}
    queries = [
        [
            f"{each.namespace}/{each.name}",
            each.health.reason,
            f"{each.streaming}/{each.cameras}",
            f"{each.accuracy.f1:.2f} ({each.accuracy.frames} frames)" if each.accuracy else "-",
            f"{sum(sink.healthy == 'True' for sink in each.sinks)}/{len(each.sinks)}"
            if each.sinks
            else "-",
        ]
        for each in site.queries
    ]
    cameras = []
    for camera in site.cameras:
        stream = streams.get((camera.namespace, camera.name))
        place = (
            [stream.node, stream.model, f"{stream.analysed_fps:.1f}"]
            if stream and stream.node
            else ["-"] * 3
        )
        cameras.append([f"{camera.namespace}/{camera.name}", camera.health.reason, *place])
    nodes = [
        [
            each.name,
            each.closed or "open",
            each.device_class,
            f"{each.streams}/{each.max_streams}",
            "-" if each.load is None else f"{each.load:.0%}",
        ]
        for each in site.nodes
    ]
    tables = (
        (["Query", "State", "Cameras", "F1", "Sinks"], queries),
        (["Camera", "State", "Node", "Model", "FPS"], cameras),
        (["Node", "State", "Class", "Streams", "Load"], nodes),
    )
    for header, rows in tables:
        print_table(header, rows)
        print()
    print("\n".join(problems(site)) or "Nothing is wrong.")


def models_in(zoo: Zoo) -> tuple[ModelView, ...]:
    return tuple(
        ModelView(
            name=each.name,
            parent=each.parent,
            stage=each.stage,
            learned=each.learned,
            health=Health(ready=True, reason=each.stage, message=each.note),
        )
        for each in zoo.models()
    )


def print_models(models: Sequence[ModelView]) -> None:
    rows = []
    for model in models:
        origin = ["-", "all", "-"]
        if learned := model.learned:
            classes = ",".join(sorted({name for group in learned.checked for name in group}))
            origin = [
                f"{learned.namespace}/{learned.camera}",
                classes,
                f"{learned.parent_f1:.2f} to {learned.f1:.2f}",
            ]
        rows.append([model.name, model.stage or "-", model.parent or "-", *origin])
    print_table(["Name", "Stage", "Parent", "Camera", "Classes", "F1"], rows)
