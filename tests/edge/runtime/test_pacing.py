import numpy as np
import pytest

from gecko_core.api.query import Rate
from gecko_edge.ingest.timeline import Timeline
from gecko_edge.runtime.pacing import rest_until_s


def read(fps, rate, looks_every, backlog_s=0.0, seconds=60):
    """A reader that rests. Gives each packet's time, how long it lay unread, and how often it woke."""
    timeline, now_s, looked_s, packets, wakes = Timeline(1 / fps), backlog_s, 0.0, [], 0
    for number in range(seconds * fps):
        sent_s = number / fps
        waited_s = max(0, sent_s - now_s)
        wakes, now_s = wakes + (waited_s > 0), now_s + waited_s
        time_s = timeline.place(sent_s, now_s)
        packets.append((time_s, now_s - sent_s))
        looked_s = looked_s if number % looks_every else time_s
        until_s = rest_until_s(time_s, waited_s, looked_s, rate)
        wakes, now_s = wakes + (until_s > now_s), max(now_s, until_s)
    return *np.transpose(packets), wakes / seconds


@pytest.mark.parametrize(
    ("rate", "looks_every"),
    [(Rate(), 12), (Rate(), 75), (Rate(max_fps=2), 15), (Rate(max_fps=30), 1)],
)
def test_a_frame_that_is_looked_at_is_read_at_once_and_keeps_its_time(rate, looks_every):
    times_s, unread_s, _ = read(30, rate, looks_every)
    assert unread_s[::looks_every].max() < 1e-9 and unread_s.max() < 0.2
    assert times_s == pytest.approx(np.arange(len(times_s)) / 30, abs=0.004)


def test_a_backlog_is_read_without_rest():
    _, unread_s, _ = read(30, Rate(), 12, backlog_s=2)
    assert unread_s[60::12].max() < 1e-9


def test_the_reader_wakes_far_less_often_than_packets_arrive():
    assert read(30, Rate(), 12)[2] <= 10.1
