import json

from tests.harness.builders import camera, query, secret, write_manifests
from tests.harness.servers.chat import Chat


def test_the_same_manifests_send_a_test_alert_and_a_runs_alerts(gecko, tmp_path, walk, receiver):
    sinks = [
        {"name": "phone", "notify": {}, "from": "Edge", "secretRef": {"name": "phone"}},
        {"name": "hook", "webhook": {"url": receiver.url}},
    ]
    with Chat() as chat:
        file = write_manifests(
            tmp_path / "site.yaml",
            secret("phone", url=f"ntfy://{chat.address}/hunter2\n"),
            camera("campus", str(walk)),
            query("callers", sinks=sinks, cooldownSeconds=60, clips=False),
        )
        chat.answer = lambda _: 401
        assert gecko("alert", "test", "-f", file, status=1).stdout.splitlines() == [
            "default/callers: sink phone: failed: the receiver answered HTTP 401 (Unauthorized)",
            "default/callers: sink hook: sent",
        ]
        assert [each["type"] for each in receiver.events] == ["video.gecko.test"]
        assert (
            "no sink named x"
            in gecko("alert", "test", "callers", "--sink=x", "-f", file, status=2).stderr
        )

        chat.answer = lambda _: 200
        events = map(json.loads, gecko("run", "-f", file, "--json").stdout.splitlines())
        assert [each["type"].split(".")[-1] for each in events] == ["appeared", "disappeared"]
        (sent,) = chat.taken
        assert sent.title == "Person seen at campus" and sent.body.startswith(b"\xff\xd8")
