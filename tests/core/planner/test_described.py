"""Classes that are defined in words, from the query to a student in service."""

import pytest

from gecko_core.planner.reporting.console_view import ConsoleViewBuilder
from gecko_core.protocol.calls import RetrainRequest
from gecko_core.protocol.console_sync import ConsoleReport
from gecko_core.storage.zoo.layout import scope_of
from gecko_core.storage.zoo.records import Finding, Findings
from tests.harness import builders
from tests.harness.schools import School
from tests.harness.worlds import World, key

CONE = {"cone": "orange traffic cone"}


def asking(objects, descriptions=CONE, **spec):
    return builders.query("works", objects, descriptions=descriptions, **spec)


def teach(school, name, descriptions=CONE, **fields):
    classes = list(descriptions)
    checked = [[each] for each in classes]
    school.teach(name, classes=classes, checked=checked, descriptions=descriptions, **fields)


def find(school, verdict, message, namespace="default"):
    finding = Finding(name="cone", verdict=verdict, frames=48, objects=31, message=message)
    scope = scope_of(namespace, CONE)
    school.findings[scope] = Findings(scope=scope, classes=[finding], sheet_name="a", sheet=b"jpeg")


def served(school):
    return {
        (stream.slot, stream.learned.name if stream.learned else "generic", query.labels)
        for pod in school.pods.values()
        for stream in pod.assignment.streams
        for query in stream.queries
    }


def described(school):
    (only,) = school.state.queries[key("works")].status.descriptions
    return only


@pytest.fixture
def school():
    school = School()
    school.apply(builders.camera("gate"))
    return school


def test_other_classes_are_served_while_a_described_one_is_learned_and_then_it_is_too(school):
    school.examples["gate"] = 12
    school.apply(asking(["person", "cones"]))
    school.run(30)
    assert served(school) == {(0, "generic", ("person",)), (1, "generic", ("cone",))}
    ready = school.ready("works")
    assert (ready.status, ready.reason) == ("True", "Learning")
    assert ready.message == "learning cone: 12 of 48 frames are collected"
    assert (described(school).state, described(school).frames) == ("Learning", 12)

    teach(school, "student")
    school.run(630)
    assert served(school) == {(0, "generic", ("person",)), (1, "student", ("cone",))}
    assert school.ready("works").reason == "Streaming"
    assert school.state.bindings[key("gate-1")].status.selected.model == "student"
    assert (described(school).state, described(school).agreement) == ("Learned", 0.9)
    assert school.run(60) == 0


def test_its_retraining_stays_in_its_namespace_even_where_models_are_shared(school):
    school.caller = type(school.caller)(school._answer, lambda: None, shared=True)
    school.examples["gate"] = 48
    school.apply(asking(["cone"]))
    school.run(30)
    request = next(each for _, each in school.called if isinstance(each, RetrainRequest))
    assert (request.classes, request.descriptions) == (("cone",), CONE)
    assert request.scope == scope_of("default", CONE) != scope_of("other", CONE)
    assert school.ready("works").status == "False"


@pytest.mark.parametrize(
    ("words", "fields", "model"),
    [
        (" Orange  traffic cone.", {}, "student"),
        ("blue traffic cone", {}, "generic"),
        (CONE["cone"], {"namespace": "other"}, "generic"),
        (CONE["cone"], {"stage": "Candidate"}, "generic"),
    ],
)
def test_a_student_serves_only_its_own_words_and_namespace(school, words, fields, model):
    teach(school, "student", **fields)
    school.apply(asking(["cone"], {"cone": words}))
    school.run(30)
    assert served(school) == {(0, model, ("cone",))}


def test_a_changed_description_takes_its_student_out_of_service(school):
    teach(school, "student")
    school.apply(asking(["cone"]))
    school.run(30)
    school.apply(asking(["cone"], {"cone": "ice cream cone"}))
    school.run(30)
    assert served(school) == {(0, "generic", ("cone",))}
    assert described(school).state == "Learning"


def test_a_bare_name_means_the_description_that_was_learned_last(school):
    teach(school, "new", {"pedestrian": "person walking"}, unix_seconds=2)
    teach(school, "old", {"pedestrian": "person"}, unix_seconds=1)
    school.apply(asking(["pedestrians", "people"], {}))
    school.run(30)
    assert served(school) == {(0, "generic", ("person",)), (1, "new", ("pedestrian",))}


@pytest.mark.parametrize("verdict", ["NothingFound", "Unsure"])
def test_status_gives_the_teachers_doubt(school, verdict):
    find(school, verdict, "why")
    school.apply(asking(["cone"]))
    school.run(30)
    ready = school.ready("works")
    assert (ready.status, ready.reason, ready.message) == ("False", verdict, "cone: why")
    assert (described(school).state, described(school).frames) == (verdict, 48)


@pytest.mark.parametrize(("namespace", "sheet"), [("default", "a"), ("other", None)])
def test_the_console_is_sent_its_querys_contact_sheet_once(school, namespace, sheet):
    find(school, "Found", "31", namespace)
    school.apply(asking(["cone"]))
    school.run(5)
    first, second = (
        ConsoleViewBuilder().build(
            school.state.snapshot(), ConsoleReport(wants_site=True, sheets=held)
        )
        for held in ((), ("a",))
    )
    assert (first.site.queries[0].sheet, first.sheets.get("a")) == (sheet, sheet and b"jpeg")
    assert not second.sheets


def test_without_a_zoo_status_says_that_it_cannot_be_learned():
    world = World(a="orin")
    world.apply(builders.camera("gate"), asking(["cone"]))
    world.run(30)
    assert world.ready("works").reason == "LearningDisabled"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (asking(["person"]), "is not among the objects"),
        (asking(["Trucks"], {"trucks": "lorry"}), "is a class of generic already"),
        (asking(["cone"], model="generic"), "a pinned model"),
        (asking(["cone"], learning={"enabled": False}), "disabled learning"),
        (asking(["cone", "car"], rule={"type": "CountAbove", "count": 1}), "together with other"),
        (asking(["cone"], rule={"type": "Unattended", "seconds": 1}), "together with other"),
    ],
)
def test_a_description_that_cannot_work_is_refused_with_its_cause(school, query, cause):
    school.apply(query)
    school.run(2)
    assert school.ready("works").reason == "InvalidSpec" and cause in school.ready("works").message


@pytest.mark.parametrize(
    "descriptions", [{"cone": " "}, {"cone": "x" * 201}, {f"cone{n}": "cone" for n in range(9)}]
)
def test_descriptions_are_limited(school, descriptions):
    with pytest.raises(ValueError, match="descriptions"):
        school.apply(asking(list(descriptions), descriptions))
