"""Sinks with `from: Edge`: real receivers, a real outbox, and neither a console nor an operator."""

import base64
import hmac
import json
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from gecko_core.api.credentials import Credentials
from gecko_core.delivery.worker import DeliverySettings
from gecko_core.protocol.sinks import DeliveryAssignment
from gecko_core.security.egress import Egress
from gecko_edge.pod.backlogs import Backlogs
from gecko_edge.pod.edge_sinks import EdgeSinks
from tests.harness.events import batch, event, measured, transit
from tests.harness.processes import eventually
from tests.harness.servers.chat import Chat
from tests.harness.servers.receivers import Receiver
from tests.harness.sinks import LOGIN, assignment, grey, has_box, phone

KEY = "plain text"


class Pod(ExitStack):
    def __init__(self, folder, egress=None, max_bytes=2**24):
        super().__init__()
        self.shipped = []
        self.backlogs = self.enter_context(closing(Backlogs(folder, max_bytes)))
        retry = replace(DeliverySettings.retry, first_s=0.02, longest_s=0.1)
        settings = DeliverySettings(egress or Egress(), retry=retry)
        self.sinks = self.enter_context(closing(EdgeSinks(self, self.backlogs, settings)))

    def publish(self, batch):
        self.shipped += batch.events

    def follow(self, *sinks, **rest):
        self.sinks.follow(
            DeliveryAssignment(sinks={f"uid/{s.sink.name}": s for s in sinks}, **rest)
        )

    def raises(self, *numbers, **fields):
        self.sinks.publish(batch(*(event(n, **fields) for n in numbers), jpeg=grey()))

    def health(self, name="hook"):
        return self.sinks.report().sinks.get(f"uid/{name}")


def at_edge(sink):
    return sink.model_copy(update={"sink": sink.sink.model_copy(update={"origin": "Edge"})})


def hook(receiver, name="hook", **fields):
    return at_edge(assignment(name, webhook={"url": receiver.url}, **fields))


@pytest.fixture
def pod(tmp_path):
    with Pod(tmp_path / "sinks") as pod:
        yield pod


def test_a_webhook_gets_its_own_querys_events_signed_in_order_and_marked(pod, receiver):
    signed = hook(receiver, credentials=Credentials(username="", password="", signing_key=KEY))
    pod.raises(0)
    pod.follow(signed, console_url="http://console.example")
    pod.follow(signed)  # the console has gone
    pod.raises(900, query="cars")
    pod.raises(901, namespace="other")
    pod.raises(*range(1, 121), snapshot=True)
    eventually(lambda: not pod.health().backlog)
    assert receiver.numbers() == list(range(1, 121))
    headers, body = receiver.requests[0]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(KEY.encode(), signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    data = json.loads(body)["data"]
    assert data["eventUrl"] == f"http://console.example/#/events?event={1:032x}"
    assert "snapshotUrl" not in data
    assert [each.data.edge_sinks for each in pod.shipped] == [None] * 3 + [("hook",)] * 120


def test_a_host_that_is_not_allowed_gets_nothing(tmp_path, receiver):
    with Pod(tmp_path, Egress(allowed_hosts=["*.example"])) as pod:
        pod.follow(hook(receiver))
        pod.raises(1)
        assert eventually(lambda: pod.health().fault).reason == "HostNotAllowed"
    assert not receiver.requests


def test_a_backlog_is_finished_after_the_stream_has_left_and_then_forgotten(pod, receiver):
    receiver.status = 503
    pod.follow(hook(receiver))
    pod.raises(1, 2, 3)
    eventually(lambda: pod.health().fault)
    pod.sinks.follow(None)
    assert pod.health().backlog == 3
    receiver.status = 204
    eventually(lambda: not pod.health())
    assert (receiver.numbers(), pod.backlogs.all) == ([1, 2, 3], [])


def test_the_next_process_reports_a_backlog_and_no_secret_was_on_its_disk(tmp_path, receiver):
    sink = hook(receiver, credentials=Credentials(username="", password="", token="t0ken"))
    receiver.statuses = {2: 503}
    with Pod(tmp_path) as first:
        first.follow(sink)
        first.raises(1, 2, 3)
        eventually(lambda: first.health().fault)
        assert not any(b"t0ken" in each.read_bytes() for each in tmp_path.iterdir())
    receiver.statuses = {}
    with Pod(tmp_path) as second:
        second.sinks.follow(None)
        assert second.health().backlog == 2
        second.follow(sink)
        eventually(lambda: not second.health().backlog)
    assert receiver.numbers() == [1, 2, 3]


def test_a_stuck_sink_delays_no_other_and_its_backlog_goes_when_it_is_removed(pod, receiver):
    with Receiver() as stuck:
        stuck.flowing.clear()
        pod.follow(hook(receiver), hook(stuck, "stuck"))
        pod.raises(1, 2, 3)
        eventually(lambda: len(receiver.requests) == 3)
        pod.follow(hook(receiver), removed=["uid/stuck"])
        pod.raises(4)
        pod.sinks.report()
        stuck.flowing.set()
        eventually(lambda: not pod.health("stuck"))
    assert stuck.numbers() in ([], [1])
    assert [each.data.edge_sinks for each in pod.shipped[2:]] == [("hook", "stuck"), ("hook",)]


def test_a_sink_that_becomes_the_consoles_finishes_its_backlog_and_takes_no_more(pod, receiver):
    receiver.status = 503
    pod.follow(hook(receiver))
    pod.raises(1)
    pod.follow()
    pod.raises(2)
    receiver.status = 204
    eventually(lambda: not pod.health())
    assert (receiver.numbers(), pod.shipped[1].data.edge_sinks) == ([1], None)


def test_what_is_refused_or_overflows_shows_in_the_sinks_health(tmp_path, receiver):
    with Pod(tmp_path, max_bytes=10_000) as pod:
        receiver.status = 503
        pod.follow(hook(receiver))
        pod.raises(*range(100))
        assert pod.health().has_lost and len(pod.shipped) == 100
        receiver.statuses, receiver.status = {98: 422}, 204
        eventually(lambda: not pod.health().backlog)
        assert (pod.health().set_aside, receiver.numbers()[-2:]) == (1, [97, 99])


def test_a_phone_gets_the_picture_and_one_message_for_what_is_late(pod):
    with Chat() as chat:
        chat.answer = lambda _: 503
        pod.follow(at_edge(phone(f"ntfy://{chat.address}/door")))
        pod.raises(*range(40), time_s=time.time() - 3600, snapshot=True)
        pod.raises(40, snapshot=True)
        eventually(lambda: pod.health("phone").fault)
        pod.follow(at_edge(phone(f"ntfy://{chat.address}/mended")))
        chat.answer = lambda request: 200 if "mended" in request.path else 503
        eventually(lambda: not pod.health("phone").backlog)
    assert [each.title for each in chat.taken] == ["40 late alerts", "Person seen at gate"]
    assert all(has_box(each.body) for each in chat.taken)


def test_a_test_alert_is_sent_once(pod, receiver):
    for _ in range(2):
        pod.follow(hook(receiver), trials={"1": "uid/hook"})
        assert eventually(lambda: pod.sinks.report().trials) == {"1": None}
    assert [each["type"] for each in receiver.events] == ["video.gecko.test"]


def test_home_assistant_follows_a_camera_to_its_next_pod(tmp_path, pod, broker):
    def home(*cameras):
        mqtt = {"url": f"mqtt://127.0.0.1:{broker.port}", "homeAssistant": True}
        return at_edge(assignment(credentials=LOGIN, cameras=cameras, mqtt=mqtt))

    def retained(topic):
        return {each.topic: each.payload for each in seen if each.payload and topic in each.topic}

    def availability():
        return {json.loads(each)["availability_topic"] for each in retained("/config").values()}

    def watches(pod, occupants):
        pod.follow(home("gate"))
        pod.sinks.publish(measured(0, 5, transit(1), occupants=occupants))
        wanted = {"occupancy": occupants, "In": 1}
        eventually(lambda: wanted in map(json.loads, retained("/zones/door").values()))

    seen = broker.subscribe("#")
    watches(pod, 2)
    pod.raises(1, snapshot=True)
    assert has_box(eventually(lambda: retained("/snapshot")).popitem()[1])
    assert any(b"people door presence" in each for each in retained("/config").values())
    (before,) = availability()

    with Pod(tmp_path / "next") as following:
        watches(following, 0)
        pod.sinks.follow(None)
        eventually(lambda: not pod.health() and retained(before) == {before: b"offline"})
        (after,) = availability()
        assert retained(after) == {after: b"online"} and after != before
        assert all(each.payload for each in seen if each.topic.endswith("/config"))
