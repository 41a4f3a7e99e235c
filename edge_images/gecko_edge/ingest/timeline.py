"""Gives each packet a time that can be trusted, whatever its timestamp says.

A file's time starts at zero. A live stream's follows the clock, so that two connections to one
camera agree, but takes its fine spacing from the timestamps, so that network jitter does not count.
"""

MAX_GAP_S = 10.0
"""A longer step forward is a jump in the timestamps, unless a file's format vouches for them."""

_REORDERED_FRAMES = 16  # the most that H.264 and H.265 allow
_MAX_REORDER_S = 4.0
_JITTER_S = 2.0
_SLEW = 0.02


class Timeline:
    def __init__(
        self,
        period_s: float,
        first_s: float | None = None,
        segmented: bool = False,
        longest_pause_s: float = MAX_GAP_S,
    ) -> None:
        """`first_s` is a file's first timestamp. A segmented stream arrives seconds at a time."""
        self.first_jump: tuple[float, float] | None = None
        """When a file's timestamps first went forward by more than a pause, and by how much."""
        self._longest_pause_s = max(longest_pause_s, 3 * period_s)
        self._period_s = period_s
        self._first_s = first_s
        self._segmented = segmented
        self._time_s: float | None = None  # of the latest frame so far, in display order
        self._stamp_s: float | None = None  # its timestamp
        self._arrival_s: float | None = None

    def place(self, stamp_s: float | None, arrival_s: float | None = None) -> float:
        """The time of the next packet. `arrival_s` is None for a file."""
        if self._time_s is None:
            time_s = arrival_s if arrival_s is not None else self._start_of_file(stamp_s)
        else:
            step_s = None if stamp_s is None or self._stamp_s is None else stamp_s - self._stamp_s
            if step_s and -min(_REORDERED_FRAMES * self._period_s, _MAX_REORDER_S) <= step_s < 0:
                return self._time_s + step_s  # a B-frame
            time_s = self._advance(self._time_s, step_s, arrival_s)
        self._time_s, self._stamp_s, self._arrival_s = time_s, stamp_s, arrival_s
        return time_s

    def _start_of_file(self, stamp_s: float | None) -> float:
        return 0.0 if stamp_s is None or self._first_s is None else stamp_s - self._first_s

    def _step_in_file(self, time_s: float, step_s: float) -> float:
        if step_s > self._longest_pause_s:
            self.first_jump = self.first_jump or (time_s, step_s)
        return step_s if 0 < step_s <= self._longest_pause_s else self._period_s

    def _advance(self, time_s: float, step_s: float | None, arrival_s: float | None) -> float:
        if arrival_s is None or self._arrival_s is None:
            return time_s + self._step_in_file(time_s, step_s or 0)
        waited_s = arrival_s - self._arrival_s
        if step_s is None or not 0 < step_s <= waited_s + _JITTER_S:
            step_s = self._period_s if self._segmented else max(waited_s, 1e-3)
        late_s = arrival_s - (time_s + step_s)
        if late_s > MAX_GAP_S and not self._segmented:
            return arrival_s
        # No frame arrives before it is taken, so earliness is our error; lateness is mostly jitter.
        quickest = _SLEW if self._segmented else 0.9
        return time_s + step_s + min(max(late_s, -quickest * step_s), _SLEW * step_s)
