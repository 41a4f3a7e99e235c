import json
import signal
import subprocess
import sys

import pytest

from benchmarks import scoring
from benchmarks.halves import Halves
from gecko_cli.local.zoo_view import ZooView
from gecko_core.storage.zoo import Zoo, layout
from tests.harness import builders, data, media, zoos


def models_of(result):
    return list(
        dict.fromkeys(json.loads(line)["data"]["model"] for line in result.stdout.splitlines())
    )


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_learning_with_the_real_golden_model_resumes_gains_and_is_then_selected(gecko, tmp_path):
    halves, find = Halves.of(data.clip("tfl-blackfriars-am"), tmp_path), ("--find", "car,truck,bus")
    learn = (
        "learn",
        halves.first,
        *find,
        "--data-dir",
        "d",
        "--frames=12",
        "--steps=25",
        "--model",
        data.model(),
    )
    command = [sys.executable, "-m", "gecko_cli", *learn]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as first:
        assert any("training" in line for line in first.stderr)
        first.send_signal(signal.SIGKILL)
    resumed = gecko(*learn)
    assert "mining" not in resumed.stderr and "labelling" not in resumed.stderr
    header, row = (line.split() for line in resumed.stdout.splitlines())
    assert "BEFORE" in header and float(row[3]) < float(row[4]) and row[7] == "promoted"
    assert Zoo.under(tmp_path / "d").header().embedding.name.startswith("timm/")
    shown = ZooView(Zoo.under(tmp_path / "d")).models()
    assert {each.name: each.parent for each in shown if each.selected_for} == {
        row[8]: shown[0].name
    }

    f1 = []
    for options, model in ((), "yolox-nano"), (("--data-dir", "d"), row[8]):
        assert models_of(
            gecko("run", halves.second, *find, "--json", "--tracks", "t.csv", *options)
        ) == [model]
        f1.append(halves.golden.f1(scoring.by_frame(scoring.read_tracks(tmp_path / "t.csv"))))
    assert f1[1] > f1[0] + 0.05


@pytest.fixture
def cut(tmp_path):
    """Manifests for a file that cuts from one known scene to another."""
    frames = [each for name in ("mall", "concourse") for each in media.read(name, 30, (512, 320))]
    clip = media.write(tmp_path / "cut.mp4", frames)
    bodies = (
        builders.camera("cut", clip),
        builders.query("people", learning={"drift": {"periodSeconds": 0.5}}),
    )
    builders.write_manifests(tmp_path / "cut.yaml", *bodies)
    for own, other in ("mall", "concourse"), ("concourse", "mall"):
        zoos.add_expert(Zoo.under(tmp_path / "d"), own, {own: 0.9, other: 0.5, "yolox-nano": 0.7})
    return "run", "-f", "cut.yaml", "--data-dir", "d", "--json"


def test_a_file_follows_a_cut_to_the_other_model_and_loses_no_frame(gecko, cut, tmp_path):
    result = gecko(*cut, "--tracks", "t.csv")
    assert models_of(result) == ["mall", "concourse"] and "the scene has changed" in result.stderr
    assert sorted(scoring.by_frame(scoring.read_tracks(tmp_path / "t.csv"))) == list(range(60))
    assert not Zoo.under(tmp_path / "d").store.keys(layout.CAMERAS)


def test_a_corrupt_or_rolled_back_model_does_not_stop_a_run(gecko, cut, tmp_path):
    zoo = Zoo.under(tmp_path / "d")
    zoo.store.put(layout.weights(zoo.model("mall").sha256), b"junk")
    gecko("zoo", "rollback", "concourse", "--data-dir", "d")
    result = gecko(*cut)
    assert models_of(result) == ["yolox-nano"] and "model mall: weights" in result.stderr
    assert "RolledBack" in gecko("zoo", "list", "--data-dir", "d").stdout


def test_push_checks_a_model_before_it_stores_it(gecko, tmp_path):
    (tmp_path / "bad.onnx").write_text("junk")
    push = "zoo", "push", "--data-dir", "d"
    assert "not an ONNX file" in gecko(*push, "bad.onnx", status=1).stderr
    assert "80 classes, not 2" in gecko(*push, data.model(), "--classes", "a,b", status=1).stderr
    gecko(*push, data.model(), "--golden", data.model())
    zoo = Zoo.under(tmp_path / "d")
    assert (
        [each.name for each in zoo.models()],
        len(zoo.store.keys(layout.golden("yolox_nano.onnx"))),
    ) == (["yolox-nano"], 1)


def test_learn_names_what_is_wrong_before_it_starts(gecko, walk):
    options = "--data-dir", "d", "--find"
    assert "no such file" in gecko("learn", "absent.mp4", *options, "person", status=1).stderr
    assert "nearest is 'person'" in gecko("learn", walk, *options, "persn", status=2).stderr
