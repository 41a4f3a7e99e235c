import pytest

from gecko_core import urls


@pytest.mark.parametrize(
    ("typed", "url", "credentials"),
    [
        ("rtsp://cam:554/a?token=x", "rtsp://cam:554/a?token=x", None),
        ("rtsp://me:p@ss:w/rd@cam:554/a", "rtsp://cam:554/a", ("me", "p@ss:w/rd")),
        ("rtsp://me:a#b?c@cam:554", "rtsp://cam:554", ("me", "a#b?c")),
        ("rtsp://me:100%2540@cam:554/a", "rtsp://cam:554/a", ("me", "100%40")),
        ("rtsp://cam:554/a@b", "rtsp://cam:554/a@b", None),
    ],
)
def test_credentials_are_taken_out_of_a_typed_url_and_never_shown(typed, url, credentials):
    assert urls.split_credentials(typed) == (url, credentials)
    assert urls.printable(typed) == "rtsp://cam:554"
