import pytest

from gecko_core.backoff import Backoff, start_over


def test_waits_double_up_to_the_limit_and_start_over_after_a_good_connection():
    waits_s = []
    for attempt in Backoff(first_s=1, longest_s=4).attempts(OSError, sleep=waits_s.append):
        with attempt:
            if len(waits_s) == 4:
                start_over(attempt)
            if len(waits_s) < 6:
                raise OSError
    assert waits_s == [1, 2, 4, 4, 1, 2]


@pytest.mark.parametrize(("error", "within_s"), [(KeyError, 60), (OSError, 0)])
def test_another_error_or_the_deadline_ends_the_attempts(error, within_s):
    def fail():
        raise error

    waits_s = []
    with pytest.raises(error):
        Backoff(1, 4).attempts(OSError, waits_s.append, within_s)(fail)
    assert waits_s == []
