import pytest

from gecko_core.planner import Memory
from gecko_core.planner.snapshot import Answer
from gecko_core.protocol.calls import Audit, AuditRequest
from gecko_core.vision.scores import Tally
from tests.harness.builders import camera, query
from tests.harness.selections import SelectingWorld
from tests.harness.worlds import key


def watched(*targets, **f1):
    world = SelectingWorld(a="orin")
    for name, each in f1.items():
        world.offer(name, 0.5, each)
    world.apply(camera("gate"))
    world.apply(*(query(f"q{n}", targetAccuracy=each) for n, each in enumerate(targets)))
    world.run(15)
    return world


def audited(world, frames, tally):
    audit = Audit(frames={"q0": frames}, tallies={"q0": tally})
    world.answers[AuditRequest.subject_of(key("gate"))] = Answer(audit)
    world.run(2)


def spare(world):
    ((stream,),) = (pod.assignment.streams for pod in world.pods.values())
    return stream.spare_f1


@pytest.mark.parametrize(
    ("targets", "asked", "model", "left"),
    [
        ([0.7], 0.7, "small", 0.1),
        ([0.7, 0.85], 0.85, "large", 0.05),
        ([0.7, None], None, "large", 0),
    ],
)
def test_a_stream_follows_its_most_demanding_query(targets, asked, model, left):
    world = watched(*targets, small=0.8, large=0.9)
    assert [each.target_accuracy for each in world.requests] == [asked]
    assert (world.binding("gate").owner.model, spare(world)) == (model, left)
    assert world.binding("gate").selected.f1 == world.f1[model]
    assert (world.ready("q0").reason, world.told("AccuracyUnknown")) == ("Streaming", [])


def test_a_changed_target_makes_a_new_selection():
    world = watched(0.7, small=0.8, large=0.9)
    world.apply(query("q0", targetAccuracy=0.85))
    world.run(10)
    assert (world.binding("gate").owner.model, world.told("BelowTarget")) == ("large", [])


def test_a_target_that_no_model_meets_is_told_once_and_the_query_stays_ready():
    world = watched(0.95, small=0.8, large=0.9)
    ready, cause = world.ready("q0"), "no model meets the target of 0.95; large has an F1 of 0.9"
    assert (ready.status, ready.reason) == ("True", "BelowTarget")
    assert ready.message == f"camera gate: {cause}"
    assert (world.told("BelowTarget"), spare(world)) == ([f"query q0: {cause}"], 0)
    world.state.memory = Memory()
    assert world.run(10) == 0


@pytest.mark.parametrize("models", [{}, {"shared": None}])
def test_accuracy_is_unknown_until_enough_has_been_audited(models):
    world = watched(0.7, **models)
    audited(world, 3, Tally(20, 20, 20))
    audited(world, 50, Tally(0, 0, 0))
    assert (world.ready("q0").status, world.ready("q0").reason) == ("True", "AccuracyUnknown")
    assert (len(world.told("AccuracyUnknown")), spare(world)) == (1, 0)
    audited(world, 50, Tally(80, 100, 100))
    assert (world.ready("q0").reason, spare(world)) == ("Streaming", 0.1)


def test_audits_below_the_target_outweigh_the_selections_hopes():
    world = watched(0.7, small=0.8)
    (pod,) = world.pods.values()
    revision = pod.assignment.revision
    audited(world, 50, Tally(60, 100, 100))
    assert (world.ready("q0").reason, spare(world)) == ("BelowTarget", 0)
    assert "audits measure an F1 of 0.6" in world.ready("q0").message
    assert pod.assignment.revision != revision


def test_a_model_that_is_not_running_lends_no_accuracy():
    world = watched(0.7, small=0.8)
    world.state.memory.postponed_until_s[key("gate-0"), "small"] = 1000
    world.run(5)
    assert (world.ready("q0").reason, spare(world)) == ("AccuracyUnknown", 0)
