import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecko_edge.ingest.timeline import Timeline

FAULTS = {
    "sound": lambda t: t,
    "a jump of 60 s": lambda t: t + 60 * (t > 4),
    "5 s back": lambda t: t - 5 * (t > 6),
    "a wrap": lambda t: (t + 47715) % (2**32 / 90000),
    "absent": lambda t: None,
    "stuck": lambda t: 7.0,
}


@pytest.mark.parametrize("live", [True, False])
@pytest.mark.parametrize("fault", FAULTS)
def test_ten_seconds_last_ten_seconds_whatever_the_timestamps_say(fault, live):
    timeline = Timeline(period_s=0.1)
    times = [
        timeline.place(FAULTS[fault](n / 10), 1000 + n / 10 if live else None) for n in range(101)
    ]
    assert times[-1] - times[0] == pytest.approx(10, abs=0.01)
    assert times == sorted(set(times))


def test_b_frames_and_variable_rates_keep_their_own_times():
    stamps = [0, 0.3, 0.1, 0.2, 2.0, 2.04, 5]
    timeline = Timeline(period_s=0.1)
    assert [timeline.place(stamp) for stamp in stamps] == pytest.approx(stamps)


def test_a_burst_after_a_pause_keeps_its_spacing():
    timeline = Timeline(period_s=0.04)
    times = [timeline.place(n / 25, 5.0 if 25 < n <= 125 else n / 25) for n in range(200)]
    assert times == pytest.approx([n / 25 for n in range(200)], abs=0.09)


@given(st.lists(st.floats(0, 0.3), min_size=50, max_size=200))
def test_live_time_rises_and_stays_near_the_clock_under_jitter(delays):
    timeline, arrival_s, times = Timeline(period_s=0.1), 0, []
    for n, delay in enumerate(delays):
        arrival_s = max(arrival_s, n / 10 + delay)
        times.append(timeline.place(n / 10, arrival_s))
        assert abs(times[-1] - n / 10) <= 0.301
    assert times == sorted(set(times))
