import pytest

from gecko_core.api.credentials import Credentials
from gecko_core.backoff import Backoff
from gecko_core.protocol.sync import Assignment
from gecko_edge.ingest.faults import SourceError
from gecko_edge.ingest.logins import LoginGuard
from gecko_edge.runtime import capture
from tests.harness.builders import assigned, camera
from tests.harness.engines import Rig
from tests.harness.processes import eventually
from tests.harness.servers.cameras import refusing_camera
from tests.harness.sources import Reading

WRONG = Credentials(username="admin", password="wrong")
BASIC, MD5 = 'Basic realm="a"', 'Digest realm="a", nonce="1"'
SHA_256 = f'{MD5}, algorithm="SHA-256"'


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(capture, "RECONNECT", Backoff(0.01, 0.01))


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_wrong_password_is_tried_twice_and_a_changed_one_at_once(detector, scheme):
    with refusing_camera(MD5) as (host, logins):
        body = camera("gate", f"{scheme}://{host}/a", clips={"url": f"{scheme}://{host}/b"})
        with Rig(detector, assigned(body, credentials=WRONG), keeps_clips=True) as rig:
            eventually(lambda: rig.counters().reconnects >= 8)
            tried = len(logins)
            assert 2 <= tried <= 3
            assert "every 30 minutes" in rig.report().fault.message

            rig.engine.apply(Assignment(streams=[assigned(body, credentials=WRONG, epoch=2)]))
            eventually(lambda: rig.counters().reconnects >= 16)
            assert len(logins) == tried

            changed = Credentials(username="admin", password="other")
            rig.engine.apply(Assignment(streams=[assigned(body, credentials=changed, epoch=2)]))
            eventually(lambda: len(logins) > tried)


def test_the_channels_of_one_recorder_share_their_tries(detector):
    with refusing_camera(BASIC) as (host, logins):
        streams = [
            assigned(camera(f"c{n}", f"rtsp://{host}/{n}"), credentials=WRONG) for n in range(8)
        ]
        with Rig(detector, *streams) as rig:
            eventually(lambda: all(rig.counters(f"c{n}").reconnects >= 3 for n in range(8)))
    assert 2 <= len(logins) <= 3


def connects(guard, path, refused=True):
    connected = False
    try:
        with guard.attempt(f"rtsp://recorder.example/{path}", WRONG):
            connected = True
            if refused:
                raise SourceError("Unauthorized", "refused")
    except SourceError:
        pass
    return connected


def test_after_the_pause_there_is_one_more_try():
    now = [0]
    guard = LoginGuard(lambda: now[0])
    assert [connects(guard, "a") for _ in range(3)] == [True, True, False]
    now[0] = 1700
    assert not connects(guard, "a")
    now[0] = 1801
    assert [connects(guard, "a") for _ in range(2)] == [True, False]


def test_channels_that_are_forbidden_do_not_hold_up_one_that_works():
    guard = LoginGuard()
    assert connects(guard, "mine", refused=False)
    assert [connects(guard, path) for path in "aabbab"] == [True] * 4 + [False] * 2
    assert connects(guard, "mine", refused=False)


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
@pytest.mark.parametrize(
    ("challenges", "is_sent"),
    [
        ([SHA_256], False),
        ([MD5, SHA_256], False),
        ([SHA_256, BASIC], False),
        (["Negotiate"], False),
        ([SHA_256, MD5], True),
        ([BASIC], True),
    ],
)
def test_the_password_is_blamed_only_if_it_was_sent(scheme, challenges, is_sent):
    with refusing_camera(*challenges) as (host, logins), pytest.raises(SourceError) as raised:
        Reading(f"{scheme}://{host}/a", WRONG)
    assert len(logins) == is_sent
    assert raised.value.fault.reason == ("Unauthorized" if is_sent else "UnsupportedAuthentication")
    assert is_sent or "MD5" in str(raised.value)
