"""The table that ends a `gecko learn`."""

from collections.abc import Mapping

from gecko_cli.output.tables import print_table
from gecko_core.api import EdgeModel, VideoQuery
from gecko_core.api.base import Key
from gecko_core.messages import Fault
from gecko_core.planner.described import covers
from gecko_core.protocol.calls import CameraOutcome


def summarise(
    outcomes: Mapping[Key, CameraOutcome | str],
    query: VideoQuery,
    models: Mapping[str, EdgeModel],
    *,
    described: bool,
) -> None:
    """A source with no outcome has the cause in its place.

    Nothing found a described class before, so there is then no before.
    """
    both = ["F1 before", "F1 after", "CPU before", "CPU after"]
    scores = ["Agreement with the teacher", "CPU"] if described else both
    parts = covers(query, models)
    fit = () if isinstance(parts, Fault) else [name for each in parts for name in each.labels]

    def result(outcome: CameraOutcome) -> str:
        if not outcome.gains:
            return "no new model agrees well enough" if described else "no clear gain"
        if (model := outcome.after.model) in fit:
            return f"promoted {model}"
        return f"promoted {model}, but not for --find {','.join(query.spec.objects)}"

    print_table(
        ["Source", "Trained on", "Held out", *scores, "Result"],
        [
            [key.name, 0, 0, *"-" * len(scores), each]
            if isinstance(each, str)
            else [key.name, *_figures(each, described=described), result(each)]
            for key, each in outcomes.items()
        ],
    )


def _figures(outcome: CameraOutcome, *, described: bool) -> list[object]:
    shown = (outcome.after,) if described else (outcome.before, outcome.after)
    return [
        outcome.trained_frames,
        outcome.held_out_frames,
        *(f"{each.tally.f1:.3f}" for each in shown),
        *(f"{each.cost:.0%}" for each in shown),
    ]
