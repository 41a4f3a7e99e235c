import numpy as np
import pytest

from gecko_core.protocol.events import Claim
from gecko_edge.media.shots import Shots
from gecko_edge.runtime.clock import SteadyClock
from gecko_edge.runtime.ownership import HOLD_S, Ownership
from tests.harness.builders import assigned, query, thing
from tests.harness.engines import Collector
from tests.harness.scenes import CAMERA, GREY, observation

QUERIES = (
    query("present"),
    query("dwell", rule={"type": "Dwells", "seconds": 5}),
    query("line", rule={"type": "Crosses", "line": "middle"}),
)


def traffic(t):
    return [
        thing(0.05 + 0.11 * (t - start), y=0.6 + start / 50)
        for start in (0, 3, 6)
        if 0 <= t - start < 8
    ]


def watch(pod, start_s, end_s):
    for t in np.arange(start_s, end_s, 0.25):
        pod.observe(observation(t, traffic(t)), Shots.of_snapshot(GREY.copy))


def owner(published):
    pod = Ownership(assigned(CAMERA, *QUERIES), "test", published, SteadyClock())
    pod.take_over(Claim(binding_uid="gate", epoch=1, time_s=0), None)
    return pod


def gist(published):
    return [
        (e.data.query, e.transition, e.time.timestamp(), e.data.box) for e in published.events()
    ]


@pytest.fixture(scope="module")
def undisturbed():
    watch(owner(published := Collector()), 0, 25)
    assert len(published.events()) == 12
    return gist(published)


@pytest.mark.parametrize("cut_s", np.arange(2, 16, 0.75))
def test_a_handover_at_any_moment_loses_and_repeats_nothing(cut_s, undisturbed):
    source = owner(published := Collector())
    destination = Ownership(
        assigned(CAMERA, *QUERIES, epoch=None), "test", published, SteadyClock()
    )
    watch(source, 0, cut_s)
    source.configure(assigned(CAMERA, *QUERIES, cut="h"))
    watch(source, cut_s, cut_s + 2)
    watch(destination, cut_s - 1, cut_s + 2)
    _, checkpoint = source.cut
    destination.take_over(Claim(binding_uid="gate", epoch=2, time_s=checkpoint.time_s), checkpoint)
    watch(destination, cut_s + 2, 25)

    assert gist(published) == undisturbed
    assert len({event.data.track for event in published.events()}) == 3
    assert destination.takeover_gap_s == 0.25


@pytest.mark.parametrize("operator_answers", [True, False])
def test_held_events_come_out_after_a_rollback_or_a_silence(operator_answers, undisturbed):
    source = owner(published := Collector())
    watch(source, 0, 2)
    source.configure(assigned(CAMERA, *QUERIES, cut="h"))
    watch(source, 2, 2 + HOLD_S)
    assert len(published.events()) == 1
    if operator_answers:
        source.configure(assigned(CAMERA, *QUERIES))
    watch(source, 2 + HOLD_S, 25)
    assert gist(published) == undisturbed
    assert source.cut is None
