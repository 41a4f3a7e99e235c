from gecko_core.storage.zoo import layout
from gecko_functions.upkeep import retention
from tests.harness import zoos


def test_retention_drops_far_ancestors_and_old_frames_but_nothing_in_use(zoo, people, timid):
    record = zoos.add_expert(zoo, "mall", {})
    for number in range(1, 7):
        fields = {
            "name": f"m{number}",
            "parent": f"m{number - 1}",
            "sha256": zoo.add_weights(bytes([number])),
        }
        zoo.write(
            layout.model(f"m{number}"),
            record.model_copy(update=fields | {"created_s": record.created_s + number}),
        )
    zoos.mined(zoo, people, timid)
    retention.prune(zoo, "default", ["m1"], record.created_s + 2 * 86400)
    assert [each.name for each in zoo.models()] == ["mall", "m1", "m4", "m5", "m6"]
    assert len(zoo.store.keys(layout.WEIGHTS)) == 5
    for days, left in (29, 12), (31, 0):
        retention.prune_frames(zoo, record.created_s + days * 86400)
        assert len(zoo.store.keys(layout.CAMERAS)) == left
