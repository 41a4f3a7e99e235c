"""Labels a run's frames for described classes: the teacher proposes, and the verifier checks."""

import time
from collections.abc import Iterator, Mapping

import numpy as np

from gecko_core.names import digest
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Example, Finding, Findings
from gecko_core.vision.descriptions import Description
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats
from gecko_functions.describing import contact_sheet
from gecko_functions.describing.calibration import Indices, Judgement, Proposals
from gecko_functions.describing.contact_sheet import COLUMNS, Section
from gecko_functions.describing.opinions import crop, opinions
from gecko_functions.model_cache import ModelCache, picture
from gecko_functions.retraining.dataset import spread
from gecko_functions.retraining.state import RetrainingRun

_BATCH = 8


def propose(models: ModelCache, example: Example, descriptions: Mapping[str, str]) -> Detections:
    from gecko_functions.describing.teachers import Teacher

    phrases = {name: Description.parse(words).phrase for name, words in descriptions.items()}
    teacher: Teacher = models.pretrained(models.settings.teacher_model, Teacher)
    return teacher.propose(picture(example), phrases)


class Verification:
    def __init__(self, models: ModelCache, run: RetrainingRun) -> None:
        self._models, self._run = models, run
        frames = {key: each.detections for key, each in run.labels.items() if each}
        self._keys, times_s = list(frames), list(map(layout.example_time_s, frames))
        self._proposals = {
            name: Proposals([each[each.labels == name] for each in frames.values()], times_s)
            for name in run.classes
        }

    def more_opinions(self, deadline_s: float) -> dict[str, tuple[float, ...]] | None:
        """The run's opinions, with those that there was time for. None if it lacks none."""
        from gecko_functions.describing.teachers import Verifier

        known = dict(self._run.opinions)
        for name, proposals in self._proposals.items():
            description = Description.parse(self._run.descriptions[name])
            while len(batch := proposals.questions[len(known.get(name, ())) :][:_BATCH]):
                verifier = self._models.pretrained(self._models.settings.verifier_model, Verifier)
                crops = [crop(*each) for each in self._sights(name, batch)]
                known[name] = (*known.get(name, ()), *opinions(verifier.fits, crops, description))
                if time.monotonic() > deadline_s:
                    return known
        return None if known == self._run.opinions else known

    def conclude(self, scope: str) -> tuple[dict[str, Boxes | None], tuple[Finding, ...]]:
        """Gives the frames' labels, and stores the findings with their contact sheet."""
        judgements = {
            name: each.judge(self._run.opinions.get(name, ()))
            for name, each in self._proposals.items()
        }
        findings = tuple(
            Finding(
                name=name,
                verdict=each.verdict,
                frames=len(self._keys),
                objects=len(each.accepted),
                message=each.message,
            )
            for name, each in judgements.items()
        )
        sheet = contact_sheet.draw(
            [section for each in judgements.items() for section in self._sections(*each)]
        )
        name = f"{digest(scope, sheet, length=32)}.jpg"
        record = Findings(scope=scope, classes=findings, sheet_name=name, sheet=sheet)
        self._models.zoo.write(layout.findings(scope), record)
        labels = {key: self._labels(frame, judgements) for frame, key in enumerate(self._keys)}
        return self._run.labels | labels, findings

    def _labels(self, frame: int, judgements: Mapping[str, Judgement]) -> Boxes:
        parts = []
        for name, proposals in self._proposals.items():
            accepted = judgements[name].accepted
            parts.append(proposals.found[accepted[proposals.frames[accepted] == frame]])
        return Boxes.of(Detections.joined(parts))

    def _sections(self, name: str, judgement: Judgement) -> Iterator[Section]:
        def tiles(indices: Indices) -> list[Image]:
            return [contact_sheet.tile(*each) for each in self._sights(name, indices)]

        shown = np.array(spread(judgement.accepted.tolist(), 2 * COLUMNS), np.intp)
        order = ", from the surest to the least sure" if len(shown) else ""
        yield Section(f"{name}: {judgement.message}{order}", tiles(shown))
        others = np.setdiff1d(np.arange(len(self._proposals[name].found)), judgement.accepted)
        if len(others):
            yield Section(f"Its best guesses that are not taken as {name}", tiles(others[:COLUMNS]))

    def _sights(self, name: str, indices: Indices) -> Iterator[tuple[Image, Floats]]:
        """Each proposal's frame and box. A frame that has been deleted meanwhile is blank."""
        proposals = self._proposals[name]
        for index in indices:
            example = self._models.zoo.read(self._keys[proposals.frames[index]], Example)
            image = picture(example) if example else np.zeros((2, 2, 3), np.uint8)
            yield image, proposals.found.boxes[index]
