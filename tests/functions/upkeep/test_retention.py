from gecko_core.api.base import Key
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Scene, Scores
from gecko_functions.scenes import KnownScenes
from gecko_functions.selection import scoring
from gecko_functions.upkeep import retention
from tests.harness import zoos


def test_retention_drops_outdone_models_and_old_frames_but_nothing_in_use(zoo, people, timid):
    record = zoos.add_expert(zoo, "mall", {"mall": 0.95})
    names = [f"m{number}" for number in range(retention.KEPT_NEWEST + 4)]
    for number, name in enumerate(names, 1):
        fields = {
            "name": name,
            "sha256": zoo.add_weights(bytes([number])),
            "created_s": record.created_s + number,
            "learned": zoos.learned(cost=0.2 if name == "m2" else 0.5),
        }
        zoo.write(layout.model(name), record.model_copy(update=fields))
    scoring.note(zoo, "default", {"mall": dict.fromkeys(names, 0.9)})
    zoos.mined(zoo, people, timid)
    retention.prune(zoo, KnownScenes(zoo), "default", ["m1"], record.created_s + 2 * 86400)
    assert [each.name for each in zoo.models()] == ["mall", "m1", "m2", *names[4:]]
    assert len(zoo.store.keys(layout.WEIGHTS)) == len(zoo.models())
    for days, left in (29, 12), (31, 0):
        retention.prune_frames(zoo, record.created_s + days * 86400)
        assert len(zoo.store.keys(layout.CAMERAS)) == left


def test_many_days_do_not_push_out_a_cameras_one_night(zoo, people):
    night, day = (zoos.features(clip, 1) for clip in ("night-yard", "mall"))
    for number, features in enumerate([night, *[day] * 5]):
        fields = {"classes": ("person",), "held_out": (), "camera": Key("default", "gate")}
        scene = Scene(id=str(number), created_s=number, features=features, **fields)
        zoo.write(layout.scene("default", scene.id), scene)
        zoo.add_example(layout.frames("default", scene.id, "labelled"), zoos.example(people[0], 0))
        scoring.note(zoo, "default", {scene.id: {"generic": 0.7}})
    retention.prune(zoo, scenes := KnownScenes(zoo), "default", [], 0)
    with_frames = [
        id_ for id_ in "012345" if zoo.store.keys(layout.frames("default", id_, "labelled"))
    ]
    scored = list(zoo.read(layout.scores("default"), Scores).f1)
    assert [each.id for each in scenes.of("default")] == with_frames == scored == list("0345")
