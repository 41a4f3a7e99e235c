from tests.harness import data, media
from tests.harness.builders import query
from tests.harness.engines import run_file


def test_the_bag_in_aboda_is_unattended_once_and_only_after_its_owner_has_gone(detector):
    rule = {"type": "Unattended", "seconds": 5}
    (event,) = run_file(
        detector, data.clip("aboda-bag"), query("q", ["luggage"], rule=rule)
    ).events()
    assert 23 < event.data.seconds < 30  # he walks off at about 19 s
    x1, y1, x2, y2 = event.data.box
    assert x1 < 478 < x2
    assert y1 < 392 < y2
    assert event.data.evidence == "foreground"


def test_people_who_leave_nothing_behind_raise_nothing(detector, tmp_path):
    empty, visit = media.room()
    path = media.write(tmp_path / "a.mp4", visit + empty[:1] * 80 + visit + empty[:1] * 80)
    assert (
        run_file(
            detector, path, query("q", ["luggage"], rule={"type": "Unattended", "seconds": 2})
        ).events()
        == []
    )
