"""Decides when a stream needs a model selected: at its start, for new models, and after drift.

Departure from §III-D: eq. 1 has no one threshold. A lorry that fills a bare road moves the features
further than a cut between two streets does. So the threshold follows how much of the picture has
changed, and how much this camera's picture usually does.
"""

import math
import uuid
from collections import deque
from statistics import median

from gecko_core.api.learning import Drift
from gecko_core.protocol.sync import SelectionTrigger
from gecko_core.vision.detectors import Image
from gecko_edge.learning.look import Look, coarse, is_sudden_change

_RETRY_S = 2.0
_LOCAL_CHANGE, _OTHER_BACKDROP = 1.4, 0.85
"""The threshold's largest and smallest multiples of `Drift.distance`."""
_OWN_MARGIN, _LEAST_STEPS, _KEPT_STEPS = 1.3, 3, 20
_BRIEF_CHECKS = 10
"""A scene that gives way to the one before it within so many checks was only an interlude."""


class DriftMonitor:
    def __init__(self) -> None:
        self.ask: SelectionTrigger | None = None
        """The latest request. Its frame is the one that others are measured from."""
        self._choices: str | None = None
        self._checked_s = self._not_before_s = -math.inf
        self._large = 0
        self._cells: Image | None = None
        self._saw_cut = False
        self._reference: Look | None = None
        self._former: Look | None = None
        self._previous: Look | None = None
        self._steps: deque[float] = deque(maxlen=_KEPT_STEPS)
        """The distances between successive checks, which a slow change such as dusk does not add to."""
        self._checks = 0
        """Since the latest request."""
        self._interlude: Look | None = None

    def check_for_cut(self, image: Image) -> None:
        """Brings a check forward if most of the picture has just changed, as when a camera turns.

        Only the first of a row, so that a change must still last as long as the settings say.
        """
        cells = coarse(image)
        if self._cells is not None and not self._large:
            self._saw_cut |= is_sudden_change(self._cells, cells)
        self._cells = cells

    def due_s(self, settings: Drift, choices: str) -> float:
        wait_s = min(settings.period_seconds, _RETRY_S if self._saw_cut else math.inf)
        regular_s = self._checked_s + wait_s if choices == self._choices else -math.inf
        return max(regular_s, self._not_before_s)

    def skip(self, time_s: float, settings: Drift) -> None:
        """A frame that shows nothing is no evidence either way, so a later one is checked in its place."""
        self._not_before_s = time_s + min(settings.period_seconds, _RETRY_S)

    def check(self, time_s: float, look: Look, settings: Drift, choices: str) -> bool:
        """Whether this frame makes a new request."""
        self._checked_s, self._saw_cut = time_s, False
        previous, self._previous, features = self._previous, look, look.features
        if not self._reference or choices != self._choices:
            self.ask = SelectionTrigger(
                id=uuid.uuid4().hex, cause="NewModels" if self.ask else "Start", features=features
            )
        else:
            self._checks += 1
            self._large = self._large + 1 if self._differ(look, self._reference, settings) else 0
            if previous and not self._large:
                self._steps.append(features.distance(previous.features))
            if self._large < self._needed_in_a_row(look, settings):
                return False
            distance = features.distance(self._reference.features)
            self.ask = SelectionTrigger(
                id=uuid.uuid4().hex, cause="Drift", distance=distance, features=features
            )
            self._leave_scene(look, settings)
        self._reference, self._choices, self._large, self._checks = look, choices, 0, 0
        return True

    def _differ(self, look: Look, other: Look, settings: Drift) -> bool:
        most = settings.distance * _LOCAL_CHANGE
        if look.is_mostly_like(other):
            return look.features.is_far(other.features, most)
        least = settings.distance * (_OTHER_BACKDROP if look.has_other_backdrop(other) else 1)
        own = _OWN_MARGIN * median(self._steps) if len(self._steps) >= _LEAST_STEPS else 0
        return look.features.is_far(other.features, most) or (
            look.features.is_far(other.features, least)
            and look.features.distance(other.features) > own
        )

    def _needed_in_a_row(self, look: Look, settings: Drift) -> int:
        """What has come and gone before, such as a floodlight, must now last longer than that."""
        if self._large and self._interlude and not self._differ(look, self._interlude, settings):
            return settings.checks_in_a_row + _BRIEF_CHECKS
        return settings.checks_in_a_row

    def _leave_scene(self, look: Look, settings: Drift) -> None:
        returns = self._former and not self._differ(look, self._former, settings)
        if returns and self._checks <= _BRIEF_CHECKS:
            self._interlude = self._reference
        self._former = self._reference
        self._steps.clear()
