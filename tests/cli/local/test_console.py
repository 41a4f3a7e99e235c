import csv
import io
import json

from tests.harness.builders import camera, query, secret, write_manifests


def test_a_run_delivers_to_its_sinks_and_events_exports_what_it_stored(
    gecko, walk, receiver, tmp_path
):
    sinks = [{"name": "hook", "webhook": {"url": receiver.url}, "secretRef": {"name": "hook"}}]
    write_manifests(
        tmp_path / "a.yaml",
        camera("gate", walk),
        query("people", sinks=sinks),
        secret("hook", signingKey="k"),
    )
    printed = [
        json.loads(line)
        for line in gecko("run", "-f", "a.yaml", "--json", "--data-dir", "d").stdout.splitlines()
    ]
    assert receiver.events == printed != [] and "webhook-signature" in receiver.requests[0][0]
    rows = list(
        csv.DictReader(
            io.StringIO(
                gecko("events", "--data-dir", "d", "--csv", "--type=appeared", "--since=1h").stdout
            )
        )
    )
    assert [row["id"] for row in rows] == [
        each["id"] for each in printed if each["type"].endswith(".appeared")
    ]
    assert list((tmp_path / "d/clips").rglob(rows[0]["clip"]))
