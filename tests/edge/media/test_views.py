from functools import partial

import cv2
import numpy as np
import pytest

from gecko_core.protocol.events import Claim
from gecko_edge.media.shots import Shots
from gecko_edge.media.views import WAIT_S
from gecko_edge.pod.outbox import Outbox
from gecko_edge.runtime.clock import SteadyClock
from gecko_edge.runtime.ownership import Ownership
from tests.harness import events, views
from tests.harness.builders import assigned, query, thing
from tests.harness.engines import Collector
from tests.harness.scenes import CAMERA, observation


class Pod:
    """Each frame is as bright as ten times its time, so that a crop shows which one it is from."""

    def __init__(self, published=None, checkpoint=None, **spec):
        self.published, self.asked_s, self._query = (
            published or Collector(),
            [],
            query("q", **spec),
        )
        stream = assigned(CAMERA, self._query)
        self.owner = Ownership(stream, "test", self.published, SteadyClock())
        claim = Claim(binding_uid="gate", epoch=2 if checkpoint else 1, time_s=0)
        self.owner.take_over(claim, checkpoint)

    def watch(self, script, start_s, end_s):
        for t in np.arange(start_s, end_s, 0.25):
            self.owner.observe(
                observation(t, script(t)), Shots(partial(self._picture, t), partial(self._view, t))
            )
        return self

    def cut(self):
        self.owner.configure(assigned(CAMERA, self._query, cut="h"))

    @property
    def views(self):
        return [view for batch in self.published.batches for view in batch.views]

    def _view(self, t, sighting):
        return Shots.of_snapshot(partial(self._picture, t)).view(sighting)

    def _picture(self, t):
        self.asked_s.append(t)
        return np.full((900, 1600, 3), min(255, round(10 * t)), np.uint8)


def pixels(view):
    return cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_COLOR)


def approaching(t):
    """It is largest from 5 s to 6 s, and then gone."""
    size = 1 + min(t, 5) / 4
    return [thing(0.5, 0.8, width=0.04 * size, height=0.12 * size)] if t < 6 else []


def test_a_track_gives_one_view_when_it_ends_which_is_among_its_largest():
    pod = Pod().watch(approaching, 0, 20)
    (view,) = pod.views
    _, top, _, bottom = view.sighting.box
    assert view.track == pod.published.events()[0].data.track
    assert 3.5 <= view.time_s < 6 and bottom - top > 0.27 * 900 / 1.2
    assert pixels(view).mean() == pytest.approx(10 * view.time_s, abs=2)
    assert max(pixels(view).shape) <= 224


def test_an_object_that_stays_is_searchable_before_it_leaves_and_costs_one_picture():
    pod = Pod().watch(lambda t: [thing(0.5)], 0, WAIT_S + 1)
    assert len(pod.views) == 1
    pod.watch(lambda t: [thing(0.5)], WAIT_S + 1, 60)
    assert len(pod.views) == 1
    assert len(pod.asked_s) == 2  # the other is its event's snapshot


@pytest.mark.parametrize("flaw", ["cut off", "overlapped"])
def test_a_whole_and_clear_view_beats_a_larger_one_with_a_flaw(flaw):
    def script(t):
        if flaw == "cut off":
            return [thing(0.5, min(1, 1.1 - t / 20), height=0.25 if t <= 2 else 0.2)]
        beside = [thing(0.52, 0.75, score=0.8)] if t <= 2 else []
        return [thing(0.5, height=0.22 if t <= 2 else 0.2), *beside]

    pod = Pod().watch(script, 0, 4)
    pod.owner.ship_views()
    first = pod.published.events()[0].data.track
    assert [view.time_s > 2 for view in pod.views if view.track == first] == [True]


def test_a_track_with_no_event_gives_no_view_and_counting_alone_converts_no_frame():
    assert Pod(rule={"type": "Crosses", "line": "middle"}).watch(approaching, 0, 20).views == []
    assert Pod(events=False).watch(approaching, 0, 20).asked_s == []


def test_both_owners_give_their_best_view_of_a_track_that_is_handed_over():
    source = Pod().watch(approaching, 0, 1)
    source.cut()
    source.watch(approaching, 1, 3)
    Pod(source.published, source.owner.cut[1]).watch(approaching, 1.25, 20)
    early, late = source.views
    assert early.track == late.track and early.quality < late.quality
    assert early.time_s <= 1 and late.time_s >= 3.5


def test_in_a_full_outbox_views_give_way_to_events(tmp_path):
    outbox = Outbox(tmp_path / "o.db", 30_000)
    for number in range(20):
        event = events.event(number)
        outbox.put(events.batch(event))
        outbox.put(views.batch_of(event, jpeg=bytes(4000)))
    assert (outbox.events, outbox.lost_events) == (20, 0)
    assert 1 < outbox.oldest()[1].count('"quality"') < 5
