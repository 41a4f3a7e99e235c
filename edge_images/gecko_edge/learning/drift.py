"""Decides when a stream needs a model selected: at its start, for new models, and after drift."""

import math
import uuid

import cv2
import numpy as np

from gecko_core.api.learning import Drift
from gecko_core.protocol.sync import SelectionTrigger
from gecko_core.vision.detectors import Image
from gecko_core.vision.features import Features

_RETRY_S = 2.0
_CELLS, _SUDDEN_LEVELS, _SUDDEN_SHARE = (16, 12), 20, 0.5


class DriftMonitor:
    def __init__(self) -> None:
        self.ask: SelectionTrigger | None = None
        """The latest request. Its features are the frame that others are measured from."""
        self._choices: str | None = None
        self._checked_s = self._not_before_s = -math.inf
        self._large = 0
        self._cells: Image | None = None
        self._saw_cut = False

    def check_for_cut(self, image: Image) -> None:
        """Brings a check forward if most of the picture has just changed, as when a camera turns.

        Only the first of a row, so that a change must still last as long as the settings say.
        """
        small = cv2.resize(image[::4, ::4], _CELLS, interpolation=cv2.INTER_AREA)
        cells = np.asarray(small, np.uint8)
        if self._cells is not None and not self._large:
            changed = cv2.absdiff(cells, self._cells).max(axis=2) > _SUDDEN_LEVELS
            self._saw_cut |= bool(changed.mean() > _SUDDEN_SHARE)
        self._cells = cells

    def due_s(self, settings: Drift, choices: str) -> float:
        wait_s = min(settings.period_seconds, _RETRY_S if self._saw_cut else math.inf)
        regular_s = self._checked_s + wait_s if choices == self._choices else -math.inf
        return max(regular_s, self._not_before_s)

    def skip(self, time_s: float, settings: Drift) -> None:
        """A frame that shows nothing is no evidence either way, so a later one is checked in its place."""
        self._not_before_s = time_s + min(settings.period_seconds, _RETRY_S)

    def check(self, time_s: float, features: Features, settings: Drift, choices: str) -> bool:
        """Whether this frame makes a new request."""
        self._checked_s, self._saw_cut = time_s, False
        if not self.ask or not self.ask.features or choices != self._choices:
            ask = SelectionTrigger(
                id=uuid.uuid4().hex, cause="NewModels" if self.ask else "Start", features=features
            )
        else:
            self._large = (
                self._large + 1 if features.is_far(self.ask.features, settings.distance) else 0
            )
            if self._large < settings.checks_in_a_row:
                return False
            distance = features.distance(self.ask.features)
            ask = SelectionTrigger(
                id=uuid.uuid4().hex, cause="Drift", distance=distance, features=features
            )
        self.ask, self._choices, self._large = ask, choices, 0
        return True
