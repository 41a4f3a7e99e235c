"""What words alone can teach: first halves are learned from, and second halves are scored on public truth."""

import csv
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from benchmarks import scoring
from benchmarks.accuracy import gecko_run
from benchmarks.halves import Halves, write_frames
from benchmarks.learning import frame_cost
from benchmarks.report import table
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example, Findings, Scene
from gecko_core.vision.descriptions import Description
from gecko_functions.describing.calibration import Proposals
from gecko_functions.describing.opinions import crop, opinions
from gecko_functions.settings import TEACHER_MODEL, VERIFIER_MODEL
from tests.harness import data

HOME = data.ROOT / "build/words"
"""What is learned stays here. Delete it to start afresh."""
_MINUTE_OF_PETS09 = 600


class Case(NamedTuple):
    clip: str
    name: str
    words: str
    truth: str = ""
    """The ground truth's name for the class."""


PRESENT = (
    Case("pets09-campus", "pedestrian", "pedestrian", "person"),
    Case("tfl-blackfriars-pm", "lorry", "lorry", "truck"),
    Case("tfl-hydepark", "automobile", "automobile", "car"),
)
ABSENT = (
    Case("tfl-blackfriars-pm", "forklift", "forklift"),
    Case("pets09-campus", "mannequin", "mannequin"),
)


def measure(folder: Path) -> str:
    header = ["Clip", "Words", "Teacher's F1", "Student's F1", "Model", "Model's CPU ÷ stock"]
    learned = table(header, [student(each, folder) for each in PRESENT])
    refused = table(["Clip", "Words", "Models", "What Gecko says"], list(map(refusal, ABSENT)))
    return f"{learned}\n\n{refused}\n\nOn the forklift photographs, the teacher's F1 is {forklifts():.3f}."


def cost(folder: Path) -> str:
    case, began_s = PRESENT[0], time.monotonic()
    write_frames(data.clip(case.clip), folder / "minute.mp4", range(_MINUTE_OF_PETS09))
    _learn(folder / "minute.mp4", case, folder)
    return f"Learning from one minute of {case.clip} took {(time.monotonic() - began_s) / 60:.1f} minutes."


def student(case: Case, folder: Path) -> list:
    halves, home = _learned(case)
    zoo, truth, tracks = Zoo.under(home), _truth(case), folder / "tracks.csv"
    events = gecko_run(halves.second, "--find", case.name, "--data-dir", home, "--tracks", tracks)
    second = {n - halves.middle: boxes for n, boxes in truth.items() if n >= halves.middle}
    f1 = scoring.Golden([], second).f1(scoring.by_frame(scoring.read_tracks(tracks)))
    (model,) = {each["data"]["model"] for each in events}
    taught = _taught(zoo, case)
    teacher_f1 = scoring.Golden([], {n: truth[n] for n in taught}).f1(taught)
    name, share = model.rsplit("-", 1)[0], frame_cost(halves, model, home)
    return [case.clip, case.words, teacher_f1, f1, name, share]


def refusal(case: Case) -> list:
    zoo = Zoo.under(_learned(case)[1])
    (findings,) = zoo.read_all(layout.FINDINGS, Findings)
    return [case.clip, case.words, len(zoo.models()), findings.classes[0].message]


def forklifts() -> float:
    from gecko_functions.describing.teachers import Teacher, Verifier

    paths = sorted((data.DATA / "more-footage/forklifts").glob("*.jpg"))
    images, teacher = [cv2.imread(str(each)) for each in paths], Teacher(TEACHER_MODEL)
    frames = [teacher.propose(each, {"forklift": "forklift"}) for each in images]
    proposals = Proposals(frames, range(0, 60 * len(frames), 60))
    boxes, owners = proposals.found.boxes, proposals.frames
    crops = [crop(images[owners[each]], boxes[each]) for each in proposals.questions]
    answers = opinions(Verifier(VERIFIER_MODEL).fits, crops, Description.parse("forklift"))
    accepted, truth = proposals.judge(answers).accepted, {}
    for number, path in enumerate(paths):
        centres, sides = np.hsplit(np.loadtxt(path.with_suffix(".txt"), ndmin=2)[:, 1:], 2)
        truth[number] = np.hstack([centres - sides / 2, centres + sides / 2]).tolist()
    return scoring.Golden([], truth).f1({n: boxes[accepted[owners[accepted] == n]] for n in truth})


def _learned(case: Case) -> tuple[Halves, Path]:
    halves, home = Halves.of(data.clip(case.clip), HOME), HOME / f"{case.clip}-{case.name}"
    if not (note := home / "learned").exists():
        _learn(halves.first, case, home)
        note.touch()
    return halves, home


def _learn(source: Path, case: Case, home: Path) -> None:
    options = "--find", case.name, f"--describe={case.name}={case.words}", "--model", data.model()
    command = sys.executable, "-m", "gecko_cli", "learn", source, *options, "--data-dir", home
    subprocess.run(command, check=True)


def _truth(case: Case) -> dict[int, list]:
    with data.clip(case.clip).with_suffix(".gt.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file))
    truth = {int(row[0]) - 1: [] for row in rows}
    for row in rows:
        x, y, width, height = map(float, row[2:6])
        truth[int(row[0]) - 1] += [(x, y, x + width, y + height)] * (row[7] == case.truth)
    return truth


def _taught(zoo: Zoo, case: Case) -> dict[int, list]:
    """The teacher's labels, by frame."""
    scope = layout.scope_of("default", {case.name: case.words})
    (scene,) = zoo.read_all(layout.scenes(scope), Scene)
    examples = *zoo.read_all(layout.frames(scope, scene.id, "labelled"), Example), *scene.held_out
    with av.open(data.clip(case.clip)) as container:
        fps = container.streams.video[0].average_rate
    return {
        round(each.time_s * fps): (each.golden.detections.boxes * (each.size * 2)).tolist()
        for each in examples
    }
