"""What has happened to one stream's frames."""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field

LATENCY_BUCKETS_S = (0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.5, 5.0, float("inf"))
_WINDOW_S = 5.0


@dataclass
class Counters:
    received: int = 0
    decoded: int = 0
    analysed: int = 0
    dropped: int = 0
    """Picked for analysis, but displaced while waiting for the model."""
    damaged: int = 0
    reconnects: int = 0
    latencies: list[int] = field(default_factory=lambda: [0] * len(LATENCY_BUCKETS_S))
    latency_sum_s: float = 0.0
    _history: deque[tuple[float, int, int, int]] = field(default_factory=deque)

    def count_analysis(self, latency_s: float) -> None:
        self.analysed += 1
        self.latencies[bisect_left(LATENCY_BUCKETS_S, latency_s)] += 1
        self.latency_sum_s += latency_s

    def rates(self, now_s: float) -> tuple[float, float, float]:
        """Frames received, analysed and dropped each second, over the last few seconds."""
        self._history.append((now_s, self.received, self.analysed, self.dropped))
        while len(self._history) > 2 and self._history[1][0] <= now_s - _WINDOW_S:
            self._history.popleft()
        then_s, received, analysed, dropped = self._history[0]
        span_s = max(now_s - then_s, 1.0)
        return (
            (self.received - received) / span_s,
            (self.analysed - analysed) / span_s,
            (self.dropped - dropped) / span_s,
        )
