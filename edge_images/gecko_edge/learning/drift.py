"""Decides when a stream needs a model selected: at its start, for new models, and after drift."""

import math
import uuid

from gecko_core.api.learning import Drift
from gecko_core.features import Features
from gecko_core.sync import Ask

_RETRY_S = 2.0


class DriftWatch:
    def __init__(self) -> None:
        self.ask: Ask | None = None
        """The latest request. Its features are the frame that others are measured from."""
        self._choices: str | None = None
        self._checked_s = self._not_before_s = -math.inf
        self._large = 0

    def due_s(self, settings: Drift, choices: str) -> float:
        regular_s = (
            self._checked_s + settings.period_seconds if choices == self._choices else -math.inf
        )
        return max(regular_s, self._not_before_s)

    def pass_over(self, time_s: float, settings: Drift) -> None:
        """A frame that shows nothing is no evidence either way, so a later one is checked in its place."""
        self._not_before_s = time_s + min(settings.period_seconds, _RETRY_S)

    def check(self, time_s: float, features: Features, settings: Drift, choices: str) -> bool:
        """Whether this frame makes a new request."""
        self._checked_s = time_s
        if not self.ask or not self.ask.features or choices != self._choices:
            ask = Ask(
                id=uuid.uuid4().hex, cause="NewModels" if self.ask else "Start", features=features
            )
        else:
            self._large = (
                self._large + 1 if features.is_far(self.ask.features, settings.distance) else 0
            )
            if self._large < settings.checks_in_a_row:
                return False
            distance = features.distance(self.ask.features)
            ask = Ask(id=uuid.uuid4().hex, cause="Drift", distance=distance, features=features)
        self.ask, self._choices, self._large = ask, choices, 0
        return True
