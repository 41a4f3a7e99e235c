"""The paper's Figures 3, 5 and 6, as one picture."""

from collections.abc import Sequence
from statistics import mean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.evaluation.nodes import CORES
from benchmarks.evaluation.reporting import tables
from benchmarks.evaluation.reporting.results import Results
from benchmarks.evaluation.systems.pod import COMPONENTS
from benchmarks.report import FIGURES


def draw(results: Results, baselines: Sequence[str]) -> None:
    figure, systems = Figure(figsize=(11, 7), layout="constrained"), [*baselines, "Gecko"]
    (compute, costs), (gains, latency) = figure.subplots(2, 2)
    runs = {f"{name}, {n}": results[n, name] for n in (2, 3) for name in systems}
    _stack(
        compute,
        list(runs),
        {
            f"Node of {limit}": [mean(each.cores[node] for each in own) for own in runs.values()]
            for node, limit in CORES.items()
        },
    )
    compute.set(title="Compute by system and workload (Fig. 3)", xlabel="Cores")
    _stack(
        costs,
        [f"Workload {n}" for n in (1, 2, 3)],
        {
            part: [
                mean(tables.share(each, part) for each in results[n, "Gecko"]) for n in (1, 2, 3)
            ]
            for part in (*COMPONENTS, tables.REST)
        },
    )
    costs.set(title="Gecko's cost by component (Fig. 5)", xlabel="% of CPU")
    for index, name in enumerate(systems):
        own, plain = ([*results[2, each], *results[3, each]] for each in (name, "One-to-one"))
        style = {"label": name, "color": f"C{index}"}
        if name != "One-to-one":
            pairs = zip(own, plain, strict=True)
            gains.ecdf(
                [100 * gain for each, other in pairs for gain in each.gains_over(other)], **style
            )
        means_ms = [1000 * mean(each.latencies_s) for each in own]
        latency.scatter(means_ms, [100 * each.mean_f1 for each in own], **style)
    gains.set(title="Segments' F1 over one-to-one (Fig. 6a)", xlabel="Points", ylabel="Share up to")
    latency.set(
        title="Runs of workloads 2 and 3 (Fig. 6b)", xlabel="Mean latency, ms", ylabel="F1, %"
    )
    for axes in compute, costs, gains, latency:
        axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
    figure.savefig(FIGURES.with_name("evaluation.png"), dpi=90)


def _stack(axes: Axes, bars: Sequence[str], parts: dict[str, list[float]]) -> None:
    left = np.zeros(len(bars))
    for label, widths in parts.items():
        axes.barh(bars, widths, left=left, label=label)
        left += widths
    axes.invert_yaxis()
