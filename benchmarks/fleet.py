"""Gecko beside its peers on eight RTSP cameras and on three at 1080p, and its growth from 4 streams to 24."""

import json
import math
import shutil
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import av
import numpy as np

from benchmarks import learning, scoring
from benchmarks.accuracy import gecko_run
from benchmarks.report import table
from benchmarks.trial import Clip, Outcome, install_roboflow, run_trial
from tests.harness import builders, data

FLEET = (
    "pets09-campus",
    "intel-room",
    "intel-cars",
    "aboda-bag",
    "overhead-road",
    "cdnet-highway",
    "night-yard",
    "towncentre",
)
FULL_HD = "towncentre", "concourse", "night-yard"
"""The clips of 16:9 at 25-30 fps. Two cores could not decode many more."""
SYSTEMS = {
    "roboflow": "Roboflow's pipeline",
    "gecko": "Gecko",
    "learned": "Gecko, with learned models",
    "one_to_one": "One-to-one",
    "frigate_style": "Frigate-style",
    "floor": "Decode floor",
}
WINDOW_S = 34, 64  # Roboflow's pipeline opens its cameras one after another
GROWTH_WINDOW_S = 10, 26
PASSES = 3


def clips(names: tuple[str, ...] = FLEET, copies: int = 1) -> dict[str, Clip]:
    each = {name: Clip(data.clip(name), scoring.Golden.of(data.clip(name)).find) for name in names}
    return {f"{name}-{copy}": each[name] for name in names for copy in range(copies)}


def compare(folder: Path) -> str:
    fleet = clips()
    outcomes, markdown = _compared(fleet, folder)
    busy = [
        e
        for name in ("pets09-campus-0", "towncentre-0", "cdnet-highway-0")
        for e in within(outcomes["gecko"], name, fleet[name])
        if e["events"]
    ]
    latency_ms = 1000 * np.percentile([e["done_s"] - e["arrived_s"] for e in busy], 95)
    return (
        f"{markdown} On the three busiest cameras, with the stock model, p95 from a "
        f"frame's arrival to its events: {latency_ms:.0f} ms ({len(busy)} frames)."
    )


def compare_full_hd(folder: Path) -> str:
    fleet = {
        name: Clip(_enlarged(clip.path, folder / f"{name}-1080p.mp4"), clip.find, clip.path)
        for name, clip in clips(FULL_HD).items()
    }
    return _compared(fleet, folder)[1]


def _enlarged(clip: Path, path: Path) -> Path:
    """At 4 Mbit/s, with a keyframe every 2 s and no B-frames, as a camera would send it."""
    with av.open(clip) as source, av.open(path, "w") as out:
        rate = source.streams.video[0].average_rate
        options = {"b": "4M", "preset": "veryfast", "g": str(round(2 * rate)), "bf": "0"}
        stream = out.add_stream("h264", rate, options, width=1920, height=1080)
        for number, small in enumerate(source.decode(video=0)):
            frame = small.reformat(1920, 1080, interpolation="BICUBIC")
            frame.pts, frame.time_base = number, 1 / rate
            frame.pict_type = av.video.frame.PictureType.NONE
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    return path


def _trial(system: str, fleet: dict[str, Clip], folder: Path) -> Outcome:
    if system != "learned":
        return run_trial(system, fleet, WINDOW_S, folder)
    # Without the examples that wait there, which might start a retraining.
    waiting = shutil.ignore_patterns("cameras")
    shutil.copytree(learning.HOME / "zoo", folder / "data/zoo", ignore=waiting)
    return run_trial("gecko", fleet, WINDOW_S, folder, data_dir=folder / "data")


def _passes(fleet: dict[str, Clip], folder: Path) -> dict[str, list[Outcome]]:
    """By system, cheapest first. The systems take turns, as the machine's speed drifts."""
    runs: defaultdict[str, list[Outcome]] = defaultdict(list)
    for number in range(1, PASSES + 1):
        home = folder / f"pass-{number}"
        home.mkdir()
        for system in SYSTEMS:
            runs[system].append(_trial(system, fleet, home))
    return {
        system: sorted(own, key=lambda each: each.cpu_ms_per_camera_s)
        for system, own in runs.items()
    }


def _compared(fleet: dict[str, Clip], folder: Path) -> tuple[dict[str, Outcome], str]:
    install_roboflow()
    learning.learned()
    passes = _passes(fleet, folder)
    outcomes = {system: own[PASSES // 2] for system, own in passes.items()}
    visits = _visits_on_every_frame(fleet, folder)
    rows = []
    for system, outcome in outcomes.items():
        least, *_, most = (each.cpu_ms_per_camera_s for each in passes[system])
        cost = [
            SYSTEMS[system],
            f"{outcome.cpu_ms_per_camera_s:.0f} ({least:.0f}-{most:.0f})",
            *(
                f"{outcomes[ours].cpu_ms_per_camera_s / outcome.cpu_ms_per_camera_s:.2f}"
                for ours in ("gecko", "learned")
            ),
            round(outcome.memory_mb),
        ]
        rows.append(cost + (_quality(outcome, fleet, visits) if outcome.entries else [""] * 4))
    header = [
        "System",
        "CPU ms per camera-second",
        "Gecko ÷ this",
        "With learned models ÷ this",
        "Memory, MB",
        "Frames analysed a second",
        "F1",
        "Visits raised",
        "Median delay, s",
    ]
    served = sum(
        own[-1]["model"] != data.model().stem for own in outcomes["learned"].entries.values()
    )
    note = f"A learned model was selected for {served} of {len(fleet)} cameras."
    return outcomes, f"{table(header, rows)}\n\n{note}"


def growth(folder: Path) -> str:
    rows = []
    for fleets in (
        [clips(FLEET[:4]), clips(FLEET[4:])],
        [clips()],
        [clips(copies=2)],
        [clips(copies=3)],
    ):
        outcomes, streams = (
            [run_trial("gecko", each, GROWTH_WINDOW_S, folder) for each in fleets],
            len(fleets[0]),
        )
        fps = mean(
            len(within(o, name, clip, GROWTH_WINDOW_S))
            for o, each in zip(outcomes, fleets, strict=True)
            for name, clip in each.items()
        )
        rows.append(
            [
                streams,
                round(mean(o.cpu_ms_per_camera_s for o in outcomes)),
                f"{fps / np.ptp(GROWTH_WINDOW_S):.1f}",
                round(mean(o.memory_mb for o in outcomes)),
            ]
        )
    slope_mb = np.polyfit([row[0] for row in rows], [row[3] for row in rows], 1)[0]
    header = ["Streams", "CPU ms per camera-second", "Frames analysed a second", "Memory, MB"]
    return f"{table(header, rows)}\n\nEach added stream costs {slope_mb:.1f} MB."


def _frames(clip: Clip, window_s: tuple[int, int] = WINDOW_S) -> range:
    return range(*(math.ceil(each * clip.fps) for each in window_s))


def within(
    outcome: Outcome, name: str, clip: Clip, window_s: tuple[int, int] = WINDOW_S
) -> list[dict]:
    frames = _frames(clip, window_s)
    return [entry for entry in outcome.entries[name] if entry["frame"] in frames]


def f1(outcome: Outcome, name: str, clip: Clip, window_s: tuple[int, int] = WINDOW_S) -> float:
    entries, golden, length = outcome.entries[name], clip.golden, len(clip.keyframes)
    labelled = {
        n: golden.frames[n % length] for n in _frames(clip, window_s) if n % length in golden.frames
    }
    # A baseline's boxes stand until its next frame.
    held = {
        n: next((e["boxes"] for e in reversed(entries) if e["frame"] <= n), []) for n in labelled
    }
    return scoring.Golden(golden.find, labelled).f1(outcome.filled.get(name, held))


def _quality(
    outcome: Outcome, fleet: dict[str, Clip], visits: dict[str, scoring.Tracks]
) -> list[object]:
    scores, delays_s, analysed = [], [], 0
    for name, clip in fleet.items():
        scores.append(f1(outcome, name, clip))
        analysed += len(within(outcome, name, clip))
        for track, boxes in visits[name].items():
            hits = (
                e
                for e in outcome.entries[name]
                if e["frame"] in boxes
                and scoring.recalled({track: {0: boxes[e["frame"]]}}, {0: e["boxes"]})
            )
            if hit := next(hits, None):
                delays_s.append(hit["done_s"] - outcome.began_s - min(boxes) / clip.fps)
    total = sum(map(len, visits.values()))
    return [
        f"{analysed / len(fleet) / np.ptp(WINDOW_S):.1f}",
        mean(scores),
        f"{len(delays_s)} of {total} ({len(delays_s) / total:.0%})",
        f"{median(delays_s):.2f}",
    ]


def _visits_on_every_frame(fleet: dict[str, Clip], folder: Path) -> dict[str, scoring.Tracks]:
    """Two cores cannot do this live, so Gecko reads the frames of the window from files."""
    bodies, firsts = [], {}
    for name, clip in fleet.items():
        firsts[name] = _write_window(clip, folder / f"{name}.mp4")
        every_frame = {"minFps": 120, "maxFps": 120, "skipping": "AIMD"}
        bodies += [
            builders.camera(name, f"{name}.mp4", {"id": name}),
            builders.query(name, clip.find, {"id": name}, rate=every_frame),
        ]
    (folder / "every.yaml").write_text("\n---\n".join(map(json.dumps, bodies)))
    gecko_run("-f", folder / "every.yaml", "--tracks", folder / "every.csv")
    visits = {}
    for name, clip in fleet.items():
        tracks, window = scoring.read_tracks(folder / "every.csv", name), _frames(clip)
        shifted = {
            track: {firsts[name] + n: box for n, box in boxes.items() if firsts[name] + n in window}
            for track, boxes in tracks.items()
        }
        visits[name] = scoring.visits(shifted, clip.fps)
    return visits


def _write_window(clip: Clip, path: Path) -> int:
    """The looped clip's packets from the keyframe before the window. Gives that frame's number."""
    window, length = _frames(clip), len(clip.keyframes)
    first = next(n for n in range(window.start, -1, -1) if clip.keyframes[n % length])
    with av.open(clip.path) as source, av.open(path, "w") as out:
        video = source.streams.video[0]
        stream, contents = (
            out.add_stream_from_template(video),
            [bytes(each) for each in source.demux(video) if each.size],
        )
        for n in range(first, window.stop):
            packet = av.Packet(contents[n % length])
            packet.pts = packet.dts = n - first
            packet.time_base, packet.is_keyframe, packet.stream = (
                1 / video.guessed_rate,
                clip.keyframes[n % length],
                stream,
            )
            out.mux(packet)
    return first
