import pytest

from gecko_cli.local.learn_summary import summarise
from gecko_cli.local.models import GENERIC_MODEL
from gecko_core.api import EdgeModel, VideoQuery
from gecko_core.api.base import Key
from gecko_core.protocol.calls import CameraOutcome, Service
from gecko_core.vision.scores import Tally
from tests.harness import builders, zoos

VEHICLES = "bus", "car", "truck"


@pytest.mark.parametrize(
    ("find", "checked", "result"),
    [
        (VEHICLES, [VEHICLES], "promoted student"),
        (["car"], [VEHICLES, ("car",)], "promoted student"),
        (["car"], [VEHICLES], "promoted student, but not for --find car"),
    ],
)
def test_it_tells_when_a_run_would_pass_the_new_model_over(capsys, find, checked, result):
    learned = zoos.learned(checked=checked).model_dump()
    student = builders.model("student", classes=VEHICLES, parent="yolox-nano", learned=learned)
    models = {"yolox-nano": GENERIC_MODEL, "student": EdgeModel.model_validate(student)}
    before, after = (Service(model=name, tally=Tally(), cost=1) for name in models)
    gate = Key("default", "gate")
    outcome = CameraOutcome(
        camera=gate, trained_frames=36, held_out_frames=12, before=before, after=after
    )
    query = VideoQuery.model_validate(builders.query("cars", find))
    summarise({gate: outcome}, query, models, described=False)
    assert capsys.readouterr().out.rstrip().endswith(result)
