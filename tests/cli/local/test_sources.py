import pytest

from gecko_cli.local.sources import manifests_for
from gecko_core.errors import InvalidInputError


def cameras(*sources, **options):
    return list(manifests_for(sources, ["person"], **options).cameras.values())


def test_files_named_in_any_script_give_cameras_that_can_be_told_apart():
    names = [each.name for each in cameras("正門.mp4", "Двор.mp4", "a/Entrée 2.mp4")]
    assert names == ["zhengmen", "dvor", "entree-2"]


@pytest.mark.parametrize(
    "typed",
    [
        *(f"{each}://cam.example/a" for each in ("rtmp", "srt", "webrtc", "onvif", "ws", "rstp")),
        "rtsp:/cam.example/a",
        "rtsp//cam.example/a",
        "192.0.2.1/stream",
        "cam.example:554/a",
        "admin:secret@cam.example/a",
        "/dev/video99",
    ],
)
def test_an_address_that_cannot_work_is_refused_with_those_that_do(typed):
    with pytest.raises(InvalidInputError, match=r"rtsp:// and rtsps://.*folders of pictures"):
        cameras(typed)


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" rtsp://admin:secret@cam.example/a\n", "rtsp://cam.example/a"),
        ("file:///footage/a%20b.mp4", "/footage/a b.mp4"),
        ("rtsp/12:00@door.mp4", "rtsp/12:00@door.mp4"),
        ("12:00@door.mp4", "12:00@door.mp4"),
    ],
)
def test_what_is_pasted_is_taken_as_it_was_meant(typed, url):
    assert cameras(typed)[0].spec.url == url


def test_a_rate_can_be_stated():
    assert cameras("a.h264", fps=12.5)[0].spec.fps == 12.5
