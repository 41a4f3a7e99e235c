from gecko_core.protocol import sync
from tests.harness.builders import camera, query


def test_only_a_pod_that_states_its_protocol_is_sent_fields_that_are_not_in_use(
    site, cameras, walk
):
    def ask(**stated):
        return client.get(sync.ASSIGNMENT_PATH, params={"boot": owner["bootId"], **stated})

    site.add_node("a")
    site.apply(camera("gate", cameras.play(walk)), query("people", priority=20))
    site.reaches("Streaming", "people")
    owner = site.binding("gate")["owner"]
    client = site.client(site.operator_url, (site.folder / owner["pod"] / "token").read_text())
    old, new = ask().json(), ask(protocol=sync.PROTOCOL_VERSION).json()
    old_spec, new_spec = (each["streams"][0]["queries"][0]["spec"] for each in (old, new))
    assert old_spec.keys() == {"objects", "cameraSelector", "priority"}
    assert new_spec.keys() > {"sinks", "learning", *old_spec}
    assert sync.Assignment.model_validate(old) == sync.Assignment.model_validate(new)
    assert ask(protocol="new").status_code == 400
