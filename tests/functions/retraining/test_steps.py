import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pytest

from gecko_core.api.base import Key
from gecko_core.errors import ModelError, StoreError
from gecko_core.protocol.calls import CatalogRequest
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example, Scene
from gecko_core.vision.detectors.model_file import ModelFile
from gecko_functions.retraining import teaching
from gecko_functions.retraining.state import RetrainingRun
from gecko_functions.selection import choice
from gecko_functions.training.network import Network
from tests.harness import data, media, zoos

QUICK_STUDENT = {"student_inputs": (0.3,), "student_steps": 1, "pruning_batches": 1}


def finish(functions, request):
    steps = [functions.answer(request)]
    while steps[-1].step != "Done":
        steps.append(functions.answer(request))
        assert len(steps) < 99
    return steps


def require_one_clean_promotion(zoo, request):
    (record,) = zoo.models()
    assert (record.parent, record.stage, record.learned.checked) == (
        "generic",
        "Promoted",
        (("person",),),
    )
    assert record.learned.f1 > record.learned.parent_f1
    assert record.input_px == 416
    assert zoo.store.get(layout.weights(record.sha256))
    assert (
        zoo.store.keys(layout.CAMERAS) == zoo.store.keys(layout.checkpoints(request.data_set)) == []
    )
    (scene,) = zoo.read_all(layout.scenes("default"), Scene)
    assert len(zoo.read_all(layout.frames("default", scene.id, "labelled"), Example)) == 9


class Mortal:
    """Fails at its n-th write, before it or just after it, as a killed process or an outage would."""

    def __init__(self, store, dies_at, after):
        self._store, self._writes, self._dies_at, self._after = (
            store,
            itertools.count(),
            dies_at,
            after,
        )

    def __getattr__(self, name):
        def call(*arguments):
            dying = name in ("put", "swap", "delete") and next(self._writes) in self._dies_at
            result = None if dying and not self._after else getattr(self._store, name)(*arguments)
            if dying:
                raise StoreError("killed", "Killed")
            return result

        return call


def test_a_retraining_takes_its_steps_in_order(zoo, functions_for, people, timid):
    request = zoos.mined(zoo, people, timid)
    steps = finish(functions_for(zoo, step_s=0), request)
    assert list(dict.fromkeys(each.step for each in steps)) == [
        "Labelling",
        "Scoring",
        "Training",
        "Checking",
        "Publishing",
        "Filing",
        "Done",
    ]
    assert (steps[-1].outcome.trained_frames, steps[-1].outcome.held_out_frames) == (9, 3)
    require_one_clean_promotion(zoo, request)
    assert functions_for(zoo).answer(request).outcome is None  # a repeated call starts nothing


@pytest.mark.parametrize(("learning_rate", "promoted"), [(1e-3, 1), (0, 0)])
def test_it_is_the_training_that_earns_a_promotion(
    zoo, functions_for, people, tmp_path, learning_rate, promoted
):
    """The quick recipe mends the parent by shifting its scores. This one does not."""
    recipe = {"objectness_shift": 0, "steps": 20, "crop_px": 192, "learning_rate": learning_rate}
    blind = zoos.reference("generic", zoos.timid_model(tmp_path / "blind.onnx", timidity=4))
    finish(functions_for(zoo, most_score_lift=0, **recipe), zoos.mined(zoo, people, blind))
    assert len(zoo.models()) == promoted


def test_a_calibrated_model_is_published_and_its_student_starts_from_the_scores_before(
    zoo, functions_for, people, timid
):
    functions = functions_for(zoo, objectness_shift=0, learning_rate=0, **QUICK_STUDENT)
    with patch.object(teaching, "prune", wraps=teaching.prune) as prune:
        finish(functions, zoos.mined(zoo, people, timid))
    large = next(each for each in zoo.models() if each.learned.role == "Large")
    parent, published = (
        Network.of(ModelFile.read(Path(each.uri)))
        for each in (timid.weights, zoo.weights(large.sha256))
    )
    before, after, taught = (
        network.heads[0][1].weights[1].item()
        for network in (parent, published, prune.call_args.args[0])
    )
    assert after >= before + 0.99
    assert taught == pytest.approx(before, abs=1e-4)


def test_training_in_pieces_gives_the_same_weights(tmp_path, functions_for, people, timid):
    hashes = []
    for step_s in (0, 20):
        zoo = Zoo.under(tmp_path / str(step_s))
        finish(functions_for(zoo, step_s, **QUICK_STUDENT), zoos.mined(zoo, people, timid))
        hashes.append(zoo.store.keys(layout.WEIGHTS))
    assert hashes[0] == hashes[1] and len(hashes[0]) == 2


@pytest.mark.parametrize("after", [False, True])
def test_a_death_at_every_write_of_every_step_loses_nothing(
    zoo, functions_for, people, timid, after
):
    request, step, died_in = zoos.mined(zoo, people, timid), "Labelling", set()
    functions = functions_for(zoo)
    sound = zoo.store
    while step != "Done":
        for lives in itertools.chain(range(3), range(3, 99, 3)):
            zoo.store = Mortal(sound, [lives], after)
            try:
                step = functions.answer(request).step
                break
            except StoreError:
                died_in.add(step)
                run = Zoo(sound).read(layout.run(request.data_set), type(request).answer)
                if run and run.step != step:  # its swap went through before it died
                    step = run.step
                    break
    zoo.store = sound
    assert died_in == {"Labelling", "Training", "Checking", "Publishing", "Scoring", "Filing"}
    require_one_clean_promotion(zoo, request)


def test_two_callers_at_once_on_s3_make_one_model(s3, monkeypatch, functions_for, people, timid):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    zoo = Zoo.at("s3://models/twice")
    request = zoos.mined(zoo, people, timid)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: finish(functions_for(Zoo.at("s3://models/twice")), request), "ab"))
    require_one_clean_promotion(zoo, request)


def test_a_corrupt_parent_keeps_the_examples_for_later(zoo, functions_for, people, tmp_path, timid):
    sound = Path(timid.weights.uri).read_bytes()
    (path := tmp_path / "parent.onnx").write_bytes(sound)
    request = zoos.mined(zoo, people, zoos.reference("generic", path))
    path.write_bytes(sound[:1000])
    with pytest.raises(ModelError, match="SHA-256"):
        finish(functions_for(zoo), request)
    path.write_bytes(sound)
    finish(functions_for(zoo), request)
    require_one_clean_promotion(zoo, request)


def test_a_damaged_example_and_checkpoint_are_passed_over(zoo, functions_for, people, timid):
    request, functions = zoos.mined(zoo, people, timid), functions_for(zoo, step_s=0)
    zoo.store.put(zoo.store.keys(layout.pending(request.camera))[0], b"{")
    while not zoo.store.keys(layout.checkpoints(request.data_set)):
        functions.answer(request)
    zoo.store.put(zoo.store.keys(layout.checkpoints(request.data_set))[0], b"junk")
    assert finish(functions, request)[-1].outcome.model


def test_a_model_that_is_no_better_is_not_kept(zoo, functions_for, people):
    request = zoos.mined(zoo, people, zoos.reference("generic", data.model()))
    outcome = finish(functions_for(zoo, objectness_shift=-3), request)[-1].outcome
    assert (outcome.model, zoo.models()) == (None, [])
    assert outcome.after == outcome.before and "no clear gain" in outcome.cameras[0].message


def test_a_candidate_waits_for_a_decision(zoo, functions_for, people, timid):
    functions = functions_for(zoo)
    name = finish(functions, zoos.mined(zoo, people, timid, require_approval=True))[
        -1
    ].outcome.model
    stages = [
        functions.answer(CatalogRequest(decisions=each)).models[0].record.stage
        for each in ({}, {name: "Promoted"})
    ]
    assert stages == ["Candidate", "Promoted"]


def test_cameras_learn_one_model_and_a_later_one_joins_their_data_set(
    zoo, functions_for, people, timid
):
    functions = functions_for(zoo, max_cost=1.2, teacher_inputs=(1, 0.75))
    mall = media.read("mall", 18, (416, 312))
    others = [
        zoos.mined(zoo, *each).camera for each in ((mall, timid, "mall"), (mall[:7], timid, "few"))
    ]
    outcome = finish(functions, zoos.mined(zoo, people, timid, others=others))[-1].outcome
    kept = zoo.models()
    sizes = [(each.learned.role, each.name.split("-")[2]) for each in kept]
    assert sizes == [("Large", "448"), ("Large", "416"), ("Large", "352"), ("General", "416")]
    assert kept[3].learned.f1 < kept[1].learned.f1  # it lacks the shift that mends the parent
    record, names = kept[0], {each.name for each in kept}
    assert [each.camera for each in record.learned.cameras] == ["default/gate", "default/mall"]
    assert all(each.f1 > each.parent_f1 for each in record.learned.cameras)
    assert [each.after.model in names for each in outcome.cameras] == [True, True]
    assert record.classes == ("person",) and record.learned.cost > 0
    assert len(zoo.store.keys(layout.CAMERAS)) == 7

    scene = zoo.read_all(layout.scenes("default"), Scene)
    (scene,) = (each for each in scene if each.camera.name == "mall")
    spare = zoo.read_all(layout.frames("default", scene.id, "unlabelled"), Example)
    assert spare and max(each.time_s for each in spare) < scene.held_out[0].time_s

    later = zoos.mined(zoo, [each[:, ::-1] for each in people], timid, "yard")
    outcome = finish(functions, later)[-1].outcome
    assert len(zoo.read(layout.run(later.data_set), RetrainingRun).scenes["Large"]) == 3
    assert [each.before.model in names for each in outcome.cameras] == [True]
    assert zoo.models() == kept  # the same training again is no gain


def test_one_namespaces_examples_never_train_anothers_model(zoo, functions_for, people, timid):
    ours = zoos.mined(zoo, people, timid)
    before = zoo.store.keys("")
    theirs = ours.model_copy(update={"camera": Key("rival", ours.camera.name), "scope": "rival"})
    for time_s, image in enumerate(people):
        zoo.add_example(layout.pending(theirs.camera), zoos.example(image, time_s))
    functions_for(zoo).answer(theirs.model_copy(update={"others": (ours.camera,)}))
    assert zoo.read(layout.run(theirs.data_set), RetrainingRun).cameras == (theirs.camera,)
    assert zoo.models() == [] and set(before) <= set(zoo.store.keys(""))


def test_a_class_that_the_golden_model_lacks_fails_with_its_name_and_spares_the_examples(
    zoo, functions_for, people, timid
):
    functions, request = functions_for(zoo), zoos.mined(zoo, people, timid)
    outcome = finish(functions, request.model_copy(update={"classes": ("helmet", "person")}))[
        -1
    ].outcome
    assert outcome.failed and outcome.message.endswith("knows no helmet")
    assert outcome.classes == ("helmet", "person")
    assert len(zoo.store.keys(layout.pending(request.camera))) == len(people)


def test_a_retraining_starts_afresh_when_its_classes_change(zoo, functions_for, people, timid):
    functions, request = functions_for(zoo), zoos.mined(zoo, people, timid)
    assert functions.answer(request.model_copy(update={"classes": ("car",)})).step == "Labelling"
    finish(functions, request)
    require_one_clean_promotion(zoo, request)


@pytest.mark.parametrize(("shift", "promoted"), [(0, True), (-9, False)])
def test_a_model_of_another_family_teaches_a_class_that_the_golden_model_lacks(
    zoo, functions_for, people, shift, promoted
):
    """Its people go by another name. The parent's objectness alone then finds them, unless it is lowered."""
    stock, heavy = (
        zoos.reference(*each)
        for each in (("stock", data.model()), ("heavy", data.other_model("yolov5n_fp16")))
    )
    heavy = heavy.model_copy(update={"classes": ("walker", *heavy.classes[1:])})
    request = zoos.mined(zoo, people, heavy, classes=("walker",), spare_parents=[stock])
    with patch.object(choice, "MIN_AGREEMENT", 0.4):
        outcome = finish(functions_for(zoo, objectness_shift=shift), request)[-1].outcome
    (served,) = outcome.cameras
    assert (served.before.model, served.before.tally.f1, served.gains) == ("heavy", 1, promoted)
    assert [(each.parent, each.classes) for each in zoo.models()] == [
        ("heavy", ("walker",))
    ] * promoted
