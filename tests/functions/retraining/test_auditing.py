import pytest

from gecko_core.api.base import Key
from gecko_core.protocol.calls import AuditRequest
from gecko_core.storage.zoo import layout
from tests.harness import data, zoos


@pytest.mark.parametrize(
    ("serving", "cameras", "stage", "withdrawn"),
    [
        ("timid", [], "RolledBack", ()),
        ("timid", ["gate", "yard"], "Promoted", ("default/gate",)),
        ("stock", [], "Promoted", ()),
    ],
)
def test_audits_give_an_f1_and_roll_back_a_model_that_does_worse(
    zoo, functions_for, people, timid, serving, cameras, stage, withdrawn
):
    functions, camera = functions_for(zoo), Key("default", "gate")
    trained_on = [{"camera": f"default/{each}", "f1": 1, "parentF1": 1} for each in cameras]
    name = zoos.add_expert(zoo, "towncentre", {}, cameras=trained_on).name
    stock = zoos.reference("stock", data.model())
    own, parent = (timid, stock) if serving == "timid" else (stock, timid)
    for time_s, image in enumerate(people):
        found = functions._models.detector(own).detect([image], ["person"])[0]
        zoo.add_example(layout.audits(camera), zoos.example(image, time_s, name, "Audit", found))
    request = AuditRequest(
        camera=camera, queries={"people": ("person",), "cars": ("car",)}, parents={name: parent}
    )
    audit = functions.answer(request)
    assert (audit.frames, zoo.model(name).stage) == ({"people": 12}, stage)
    assert zoo.model(name).withdrawn_from == withdrawn
    assert (audit.tallies["people"].f1 > 0.9) == (serving == "stock")
    assert functions.answer(request).tallies == audit.tallies
    assert not zoo.store.keys(layout.audits(camera))


def test_accuracy_is_that_of_the_cameras_latest_model(zoo, functions_for, people, detector):
    camera, (found,) = Key("default", "gate"), detector.detect(people[:1], ["person"])
    for time_s, (model, own) in enumerate([("old", None), ("old", None), ("new", found)]):
        example = zoos.example(people[0], time_s, model, "Audit", own)
        zoo.add_example(layout.audits(camera), example)
    audit = functions_for(zoo).answer(AuditRequest(camera=camera, queries={"people": ("person",)}))
    assert audit.frames == {"people": 1} and audit.tallies["people"].f1 > 0.8
