import time

import pytest

from gecko_edge.pod.clock import SharedClock


@pytest.mark.parametrize("skew_s", [5, -5])
def test_the_clock_follows_the_operator_and_ignores_a_slow_answer(skew_s):
    clock, now_s = SharedClock(), time.monotonic()
    clock.adjust(now_s - 0.001, 1000 + skew_s, now_s + 0.001)
    clock.adjust(now_s, 1000 + skew_s, now_s + 1.9)
    assert clock() - (time.monotonic() - now_s) == pytest.approx(1000 + skew_s, abs=0.05)
