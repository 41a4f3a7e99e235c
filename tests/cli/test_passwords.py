"""No output holds a password, however its URL is mistyped. Nothing here connects to anything."""

import io
import json
import logging
import sys
import threading
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gecko_cli.__main__ import run_command
from gecko_cli.local.sources import manifests_for
from gecko_core import urls
from gecko_core.api import Camera
from gecko_core.errors import FaultError, InvalidInputError, redact
from gecko_core.logs import log_as_json, log_as_text
from tests.harness.builders import camera, write_manifests

MARK = "zq"
"""Between all the marks of a password, so that any part of one is noticed."""
PUNCTUATION = st.text(" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~é1", max_size=3)
PASSWORDS = st.lists(PUNCTUATION, min_size=2, max_size=4).map(MARK.join)
STARTS = (
    "rtsp://| rtsp://|\trtsps://|RTSP://|http://|rtsp:/|rtsp:|rtsp//|rtsp:///|rtsp;//|rtsp:\\\\|"
    "rtsp ://|rstp://|rtmp://|://|//||'rtsp://|<rtsp://|url=rtsp://|rtsp://rtsp://|\ufeffrtsp://"
)
ADDRESSES = st.builds(
    "{}{}:{}@{}".format,
    st.sampled_from(STARTS.split("|")),
    st.sampled_from(["admin", "j.doe", "me@example.com", ""]),
    PASSWORDS,
    st.sampled_from(["cam.example/s", "cam:554/a/b?c=d", "[2001:db8::1]/s", "cam", "cam/a.mp4 "]),
)
KNOWN_SLIPS = (
    " rtsp://admin:zq@host/s",
    "admin:zq@host/s",
    "rtsp://admin:zq/zq@host/s",
    "rtsp://admin:12/zq@host/s",
    "rtsp://admin:zq2host/s",
    "rtsp://host@admin:zq/s",
)


def mistyped(test):
    for each in KNOWN_SLIPS:
        test = example(typed=each)(test)
    return given(typed=ADDRESSES)(test)


@contextmanager
def output():
    """Gives all that is printed, with logging as a new process has it."""
    with (
        redirect_stdout(io.StringIO()) as text,
        redirect_stderr(text),
        mock.patch.object(logging.root, "handlers", []),
        mock.patch.object(sys, "excepthook"),
        mock.patch.object(threading, "excepthook"),
        mock.patch.object(logging.Logger, "setLevel"),
        mock.patch.object(logging, "captureWarnings"),
    ):
        yield text


def printed_by(*arguments):
    with output() as text, mock.patch("sys.argv", ["gecko", *map(str, arguments)]):
        run_command()
    assert text.getvalue()
    return text.getvalue()


@settings(max_examples=200)
@mistyped
def test_no_address_error_or_status_shows_it(typed):
    error = FaultError("Unreadable", f"could not open {typed}, so it is left")
    assert MARK not in urls.printable(typed) + str(error) + error.fault.message


@settings(max_examples=200)
@mistyped
def test_a_source_is_refused_or_its_login_goes_into_a_secret(typed):
    try:
        said = json.dumps([x.to_json() for x in manifests_for([typed], ["car"]).cameras.values()])
    except InvalidInputError as error:
        said = str(error)
    assert MARK not in said


@settings(max_examples=200)
@given(ADDRESSES, st.booleans())
@example("rtsp://admin:pa/ss@host/s", False)
def test_no_camera_holds_it(typed, for_clips):
    body = camera("a", clips={"url": typed}) if for_clips else camera("a", typed)
    with pytest.raises(ValueError, match=r"credentials|must start with") as raised:
        Camera.model_validate(body)
    assert MARK not in str(raised.value)


def test_a_camera_that_was_stored_with_one_can_still_be_read():
    stored = camera("a", "rtsp://admin:pa/ss@host/s")
    stored["metadata"]["resourceVersion"] = "7"
    assert Camera.model_validate(stored).name == "a"


@mistyped
def test_no_log_line_or_traceback_shows_it(typed):
    for start_logging in log_as_json, lambda: log_as_text("gecko: "):
        with output() as text:
            start_logging()
            logging.getLogger("library").error("opening %r", typed, exc_info=OSError(typed))
            sys.excepthook(OSError, OSError(typed), None)
        assert text.getvalue().count("OSError") == 2 and MARK not in text.getvalue()


@settings(max_examples=25)
@mistyped
def test_no_command_prints_it(typed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")
    cell = '"{}"'.format(typed.replace('"', '""'))
    (folder / "url.csv").write_text(f"url\n{cell}\n")
    (folder / "others.csv").write_text(f"name,url,substream\n{cell},rtsp://cam/a,{cell}\n")
    said = [
        printed_by(typed),
        printed_by("validate", "-f", write_manifests(folder / "a.yaml", camera("a", typed))),
        printed_by("import", folder / "url.csv", "--secrets", folder / "secrets.yaml"),
        printed_by("import", folder / "others.csv"),
    ]
    assert MARK not in "".join(said)


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("http://cam/snap?user=me&password=zq%26!&n=1", "user=me&password={password}&n=1"),
        ("rtsp://cam/user=me_password=zq%26!_channel=1", "password={password}_channel=1"),
    ],
)
def test_import_moves_a_password_parameter_into_the_secret(tmp_path, url, kept):
    (tmp_path / "a.csv").write_text(f"url\n{url}\n")
    said = printed_by("import", tmp_path / "a.csv", "--secrets", tmp_path / "secrets.yaml")
    assert kept in said and MARK not in said + redact(url)
    assert "password: zq&!" in (tmp_path / "secrets.yaml").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://cam:554: nothing listens on this port",
        "no answer from http://[::1]:8080 (ConnectError)",
        "must start with rtsp://, rtsps://, http:// or https://",
        "user: bob@example.com may not list cameras",
        "cannot pull registry.example:5000/edge:1.0@sha256:0123",
        "cam@2x.mp4: no such file",
    ],
)
def test_ordinary_messages_stay_whole(text):
    assert redact(text) == text
