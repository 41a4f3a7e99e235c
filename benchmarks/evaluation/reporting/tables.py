"""The tables of docs/figures.md. A cell is the mean of the passes, ± half their range."""

from collections.abc import Callable, Iterable, Sequence
from statistics import mean

import numpy as np

from benchmarks.evaluation.footage import LAP_S
from benchmarks.evaluation.nodes import CORES
from benchmarks.evaluation.reporting.results import Result, Results
from benchmarks.evaluation.systems.pod import COMPONENTS
from benchmarks.evaluation.timed import Sample
from benchmarks.evaluation.workloads import WORKLOADS
from benchmarks.report import table

_PAPERS = {
    "One-to-one": ((65.9, 10.6), (68.5, 3.3), (63.4, 3.4)),
    "RECL": ((76.4, 11.8), (75.9, 6.8), (75.3, 6.9)),
    "SurveilEdge": ((81.1, 63.3), (78.8, 16.9), (79.4, 16.9)),
    "Scalable SurveilEdge": ((80.8, 64.2), (74.7, 16.4), (70.6, 16.2)),
    "Gecko": ((92.7, 12.4), (92.1, 6.2), (91.3, 4.0)),
}
"""Table II: for each workload, F1 in per cent and the response time in seconds."""


def end_to_end(results: Results, baselines: Sequence[str]) -> str:
    first, second = [], []
    for workload in 1, 2, 3:
        shared = max(workload, 2)
        for name in *baselines, "Gecko":
            if not (runs := results.get((workload, name))):
                continue
            paper_f1, paper_s = _PAPERS[name][workload - 1] if name in _PAPERS else ("", "")
            beaten = (
                100 * mean(gain > 0 for gain in each.gains_over(other))
                for each, other in zip(runs, results[shared, "One-to-one"], strict=True)
            )
            label = [workload, name]
            first.append(
                [
                    *label,
                    _f1(runs),
                    str(paper_f1),
                    _spread(beaten, 0),
                    *_cores(runs),
                    _ratio(results[workload, "Gecko"], runs),
                    _fps(runs),
                ]
            )
            second.append(
                [
                    *label,
                    _of(runs, lambda each: each.response_s, 1),
                    str(paper_s),
                    *_latencies(runs),
                    _of(runs, lambda each: each.uplink_bytes * 8 / 1000 / LAP_S, 0),
                    _of(runs, lambda each: each.cloud_s / LAP_S, 2),
                ]
            )
    accuracy = [
        "F1, %",
        "The paper's",
        "Segments above one-to-one, %",
        *_CORES,
        "Gecko ÷ this",
        _FPS,
    ]
    speed = ["Response, s", "The paper's", *_LATENCIES, "Uplink, kbit/s", "Cloud, busy share"]
    return "\n\n".join(
        table(["Workload", "System", *header], rows)
        for header, rows in ((accuracy, first), (speed, second))
    )


def together(results: Results) -> str:
    rows = [
        [
            workload,
            name,
            _f1(runs),
            _cores(runs)[0],
            _ratio(results[workload, "Gecko"], runs),
            _fps(runs),
        ]
        for (workload, name), runs in results.items()
    ]
    return table(["Workload", "At the same time", "F1, %", "Cores", "Gecko ÷ this", _FPS], rows)


def ablations(results: Results, names: Sequence[str]) -> str:
    rows = [
        [
            name,
            _f1(runs := results[2, name]),
            _of(
                runs,
                lambda each: 100 * mean(f1 for camera, f1 in each.f1.items() if "." in camera),
                1,
            ),
            _cores(runs)[0],
            _fps(runs),
            _latencies(runs)[1],
            _of(runs, lambda each: each.processes, 0),
            ", ".join(_count(runs, kind) for kind in ("Fork", "Join", "Transfer", "Reused")),
        ]
        for name in ("Gecko", *names)
    ]
    moves = "Streams forked, joined, transferred, and of those to a loaded model"
    header = [
        "Workload 2",
        "F1, %",
        "Where the scene changes",
        "Cores",
        _FPS,
        _LATENCIES[1],
        "Pods",
        moves,
    ]
    return table(header, rows)


def balancing(results: Results, names: Sequence[str]) -> str:
    rows = []
    for name in names:
        for index, phase in enumerate(WORKLOADS[4].laps):
            runs = results[4, name]
            laps = [_samples(each, index) for each in runs]
            rows.append(
                [
                    name,
                    f"{index * LAP_S}-{(index + 1) * LAP_S}",
                    phase.name,
                    _spread((100 * each.f1_by_lap[index] for each in runs), 1),
                    _spread((100 * _dropped_share(each) for each in laps), 0),
                    _spread((_gain(each, "used_s") / _gain(each, "time_s") for each in laps), 2),
                    " to ".join(_spread((each[at].pods for each in laps), 0) for at in (0, -1)),
                    *(_spread((_gain(each, move) for each in laps), 0) for move in _MOVES),
                ]
            )
    header = ["Seconds", "Load", "F1, %", "Due frames dropped, %", "Cores", "Pods"]
    return table(["Workload 4", *header, *(f"Streams {move}" for move in _MOVES)], rows)


def summary(results: Results) -> str:
    """Any runs, with nothing that needs another to compare with."""
    rows = [
        [
            workload,
            name,
            _f1(runs),
            *_cores(runs),
            _fps(runs),
            _of(runs, lambda each: each.processes, 0),
            ", ".join(_count(runs, kind) for kind in ("Fork", "Join", "Transfer")),
        ]
        for (workload, name), runs in results.items()
    ]
    moves = "Streams forked, joined, transferred"
    return table(["Workload", "System", "F1, %", *_CORES, _FPS, "Processes", moves], rows)


def components(results: Results) -> str:
    rows = [
        [
            name,
            *(
                _of(results[n, "Gecko"], lambda each, name=name: share(each, name), 0)
                for n in (1, 2, 3)
            ),
        ]
        for name in (*COMPONENTS, REST)
    ]
    return table(["% of the nodes' CPU", *(f"Workload {n}" for n in (1, 2, 3))], rows)


REST = "Reading cameras, reports, loading models"
_CORES = "Cores", f"On the nodes of {', '.join(map(str, CORES.values()))}"
_MOVES = "forked", "joined"
_FPS = "Frames analysed a second"
_LATENCIES = "Median latency, ms", "p95 latency, ms"


def share(result: Result, component: str) -> float:
    if component == REST:
        return 100 - sum(share(result, each) for each in COMPONENTS)
    return 100 * result.counts.get(component, 0) / LAP_S / result.all_cores


def _samples(result: Result, lap: int) -> list[Sample]:
    """With the last one before the lap, so that nothing falls between two laps."""
    span = result.lap(lap)
    before = [each for each in result.samples if each.time_s < span.from_s]
    return before[-1:] + [each for each in result.samples if span.covers(each.time_s)]


def _gain(samples: Sequence[Sample], counter: str) -> float:
    return getattr(samples[-1], counter) - getattr(samples[0], counter)


def _dropped_share(samples: Sequence[Sample]) -> float:
    due = sum(each.dropped_fps + each.analysed_fps for each in samples)
    return sum(each.dropped_fps for each in samples) / due if due else 0.0


def _f1(runs: Sequence[Result]) -> str:
    return _of(runs, lambda each: 100 * each.mean_f1, 1)


def _cores(runs: Sequence[Result]) -> list[str]:
    nodes = (f"{mean(each.cores[node] for each in runs):.2f}" for node in CORES)
    return [_of(runs, lambda each: each.all_cores, 2), ", ".join(nodes)]


def _ratio(ours: Sequence[Result], theirs: Sequence[Result]) -> str:
    """Of the cores, pass by pass."""
    return _spread((a.all_cores / b.all_cores for a, b in zip(ours, theirs, strict=True)), 2)


def _fps(runs: Sequence[Result]) -> str:
    return _of(runs, lambda each: len(each.latencies_s) / LAP_S / each.laps / len(each.f1), 1)


def _latencies(runs: Sequence[Result]) -> list[str]:
    return [
        _spread((1000 * np.percentile(each.latencies_s, p) for each in runs), 0) for p in (50, 95)
    ]


def _count(runs: Sequence[Result], kind: str) -> str:
    return f"{round(mean(each.counts.get(kind, 0) for each in runs), 1):g}"


def _of(runs: Sequence[Result], figure: Callable[[Result], float], digits: int) -> str:
    return _spread(map(figure, runs), digits)


def _spread(figures: Iterable[float], digits: int) -> str:
    values = np.array(list(figures))
    middle, reach = (f"{each:.{digits}f}" for each in (values.mean(), np.ptp(values) / 2))
    return f"{middle} ± {reach}" if float(reach) else middle
