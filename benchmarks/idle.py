"""What an idle camera costs, and how soon a visit to it is raised."""

from pathlib import Path

from benchmarks.report import table
from benchmarks.trial import Clip, Outcome, run_trial
from tests.harness import media

FPS = 10
WINDOW_S = 8, 38
VISITS_S = 40.1, 50.7, 61.3  # at different distances from a keyframe


def measure(folder: Path) -> str:
    ours = run_trial("gecko", _room(folder, VISITS_S), WINDOW_S, folder, until_s=VISITS_S[-1] + 4)
    theirs = run_trial("one_to_one", _room(folder, VISITS_S), WINDOW_S, folder)
    early_s = [each - 20 for each in VISITS_S]
    tight = run_trial(
        "gecko",
        _room(folder, early_s),
        (8, 18),
        folder,
        until_s=early_s[-1] + 4,
        rate={"wakeWithinSeconds": 0.2},
    )
    rows = [
        [
            name,
            f"{outcome.cpu_ms_per_camera_s:.1f}",
            f"1/{theirs.cpu_ms_per_camera_s / outcome.cpu_ms_per_camera_s:.1f}",
            _delays(outcome, visits_s),
        ]
        for name, outcome, visits_s in (
            ("Gecko", ours, VISITS_S),
            ("Gecko, `wakeWithinSeconds: 0.2`", tight, early_s),
            ("One-to-one", theirs, ()),
        )
    ]
    return table(
        ["System", "CPU ms a second", "Share of one-to-one", "Delay of each 3 s visit, s"], rows
    )


def _room(folder: Path, visits_s: tuple[float, ...] | list[float]) -> dict[str, Clip]:
    empty, visit = media.room()
    images = [(empty + empty[::-1])[n % 20] for n in range(round((visits_s[-1] + 8) * FPS))]
    for start in (round(each * FPS) for each in visits_s):
        images[start : start + len(visit)] = visit
    path = folder / f"room-{visits_s[0]:.0f}.mp4"
    return {
        "room": Clip(
            path
            if path.exists()
            else media.write(path, media.with_noise(images), gop=2 * FPS, crf=23),
            ["person"],
        )
    }


def _delays(outcome: Outcome, visits_s: tuple[float, ...] | list[float]) -> str:
    raised_s = [
        e["done_s"] - outcome.began_s
        for e in outcome.entries["room"]
        if e.get("events") and e["boxes"]
    ]
    return ", ".join(
        next((f"{at - start:.2f}" for at in raised_s if 0 <= at - start <= 3), "missed")
        for start in visits_s
    )
