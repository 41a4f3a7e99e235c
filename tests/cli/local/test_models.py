import json

import cv2

from gecko_core.storage.zoo import Zoo
from tests.harness import data, exports, media


def sightings(result):
    events = [json.loads(line)["data"] for line in result.stdout.splitlines()]
    return {(each["label"], each["model"]) for each in events}


def workers(tmp_path):
    capture = cv2.VideoCapture(data.more_footage("helmets"))
    return media.write(tmp_path / "site.mp4", [capture.read()[1] for _ in range(12)])


def test_a_model_with_other_classes_runs_beside_the_generic_one(gecko, tmp_path):
    model = data.other_model("helmets_int8")
    result = gecko("run", workers(tmp_path), "--find=helmet,person", "--model", model, "--json")
    assert sightings(result) == {("helmet", "helmets_int8"), ("person", "yolox-nano")}


def test_a_pushed_model_keeps_what_was_stated_and_serves_its_classes(gecko, tmp_path):
    bare = exports.edited(
        data.other_model("helmets_int8"),
        tmp_path / "safety.onnx",
        lambda model: model.ClearField("metadata_props"),
    )
    (tmp_path / "names.txt").write_bytes(b"\xef\xbb\xbfhead\r\nhard hat \r\nshirt\r\nvest\r\n\r\n")
    gecko("zoo", "push", bare, "--data-dir=d", "--classes=names.txt", "--family=yolov8")
    (record,) = Zoo.under(tmp_path / "d").models()
    assert (record.classes, record.format.family) == (
        ("head", "hard hat", "shirt", "vest"),
        "YOLOv8",
    )
    result = gecko("run", workers(tmp_path), "--find=hard hats", "--data-dir=d", "--json")
    assert sightings(result) == {("hard hat", "safety")}


def test_a_silent_model_runs_with_one_warning(gecko, tmp_path):
    model = data.other_model("silent_int8")
    result = gecko("run", workers(tmp_path), "--find=hardhat", "--model", model)
    assert result.stderr.count("finds nothing") == 1


def test_inspect_describes_a_model_and_draws_its_boxes(gecko, tmp_path):
    (image,) = media.read("pets09-campus", 1)
    cv2.imwrite(tmp_path / "in.png", image)
    shown = gecko("inspect", data.other_model("deimv2_atto"), "in.png", "-o", "out.jpg").stdout
    assert "DETR" in shown and "320x320, stretched" in shown and "COCO's 80" in shown
    _, _, x1, y1, _, y2 = next(line for line in shown.splitlines() if "person" in line).split()
    change = cv2.absdiff(cv2.imread(tmp_path / "out.jpg"), image)
    assert change[int(y1) : int(y2), int(x1)].mean() > 5 * change.mean()
