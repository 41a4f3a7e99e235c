import time
from types import SimpleNamespace

import pytest

from gecko_core.protocol.events import Claim
from gecko_edge.media.shots import Shots
from gecko_edge.runtime.clock import SteadyClock
from gecko_edge.runtime.ownership import Ownership
from tests.harness.builders import assigned, query, thing
from tests.harness.engines import Collector
from tests.harness.scenes import CAMERA, GREY, observation

DAY_S = 1.7e9


@pytest.mark.parametrize("skew_s", [5, -5])
def test_the_clock_follows_the_operator_and_ignores_a_slow_answer(skew_s):
    clock, now_s = SteadyClock(), time.monotonic()
    clock.adjust(now_s - 0.001, 1000 + skew_s, now_s + 0.001)
    clock.adjust(now_s, 1000 + skew_s, now_s + 1.9)
    assert clock() - (time.monotonic() - now_s) == pytest.approx(1000 + skew_s, abs=0.05)


class Pod:
    """One stream's owner, on a monotonic clock that the test moves. A person stands in view."""

    def __init__(self, now, published, jumped_s=0):
        self.now, self.clock = now, SteadyClock()
        dwell = query("dwell", rule={"type": "Dwells", "seconds": 60})
        self.ownership = Ownership(assigned(CAMERA, dwell), "test", published, self.clock)
        self.hear(jumped_s)

    def hear(self, jumped_s):
        self.clock.adjust(self.now.s, DAY_S + self.now.s + jumped_s, self.now.s)

    def take_over(self, checkpoint=None):
        epoch, time_s = 2 if checkpoint else 1, self.clock() + self.clock.offset_s
        self.ownership.take_over(Claim(binding_uid="gate", epoch=epoch, time_s=time_s), checkpoint)
        return self

    def watch(self, seconds):
        for _ in range(seconds):
            self.ownership.observe(
                observation(self.clock(), [thing(0.5)]), Shots.of_snapshot(GREY.copy)
            )
            self.now.s += 1


@pytest.fixture
def now(monkeypatch):
    now = SimpleNamespace(s=0.0)
    monkeypatch.setattr(
        "gecko_edge.runtime.clock.time",
        SimpleNamespace(monotonic=lambda: now.s, time=lambda: DAY_S),
    )
    return now


@pytest.mark.parametrize("jump_s", [600, -600])
@pytest.mark.parametrize("heir", [None, "was running", "starts later"])
def test_a_timer_survives_a_jump_of_the_operators_clock(now, jump_s, heir):
    published = Collector()
    owner, other = Pod(now, published).take_over(), Pod(now, published)
    owner.watch(21)
    if heir == "starts later":  # so it learns of the jump only from the checkpoint
        owner.hear(jump_s)
        owner.watch(5)
        other = Pod(now, published, jumped_s=jump_s)
    (other if heir else owner).hear(jump_s)
    if heir:
        owner = other.take_over(
            [each.checkpoint for each in published.batches if each.checkpoint][-1]
        )
    owner.watch(50)
    (event,) = published.events()
    assert event.data.duration_seconds == pytest.approx(60)
    assert event.time.timestamp() == pytest.approx(DAY_S + 60 + jump_s)


def test_a_checkpoint_from_the_future_delays_nothing(now):
    Pod(now, published := Collector()).take_over().watch(21)
    checkpoint = [each.checkpoint for each in published.batches if each.checkpoint][-1]
    Pod(now, published, jumped_s=-600).take_over(checkpoint).watch(45)
    assert [each.time.timestamp() for each in published.events()] == [DAY_S + 61 - 600]
