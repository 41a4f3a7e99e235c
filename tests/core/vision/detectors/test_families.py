import json
import sys

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper

from gecko_core.errors import ModelError
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_core.vision.labels import COCO_CLASSES
from gecko_core.vision.model_formats import Stated
from gecko_core.vision.scores import REPORTED_SCORE, Tally, count_matches
from tests.harness import data, exports, media
from tests.harness.exports import one_hot, table

CELLS = 8 * 8 + 4 * 4 + 2 * 2
CENTRE, CORNERS, SHARES = [32, 24, 32, 16], [16, 16, 48, 32], [0.5, 0.375, 0.5, 0.25]
CAR, CAR_OF_91 = 2, 3
NAMES = {"names": str(dict(enumerate(COCO_CLASSES)))}
GREY = np.full((64, 64, 3), 100, np.uint8)
NEEDS_SIGNED_WEIGHTS = pytest.mark.skipif(
    sys.version_info < (3, 11), reason="Python 3.10's ONNX Runtime has no signed ConvInteger"
)


def people_f1(detector):
    reference = json.loads(data.clip("pets09-campus").with_suffix(".golden.json").read_text())
    theirs = np.array(reference["frames"]["0"]) / (768, 576, 768, 576)
    images = media.read("pets09-campus", 1, (detector.input_px, detector.input_px * 3 // 4))
    (found,) = detector.detect(images, ["person"])
    ours = found.boxes[found.scores >= REPORTED_SCORE]
    return Tally(count_matches(ours, theirs), len(ours), len(theirs)).f1


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("yolov5n_fp16", "YOLOv5"),
        ("yolo11n_int8", "YOLOv8"),
        pytest.param("yolo26n_int8", "YOLO26", marks=NEEDS_SIGNED_WEIGHTS),
        ("deimv2_atto", "DETR"),
    ],
)
def test_a_strangers_export_is_recognised_and_finds_people(name, family):
    detector = open_detector(data.other_model(name))
    assert (detector.family, detector.classes, detector.warning) == (family, COCO_CLASSES, None)
    assert people_f1(detector) >= 0.7


@pytest.mark.parametrize(
    "name", ["yolo11n_int8", pytest.param("yolo26n_int8", marks=NEEDS_SIGNED_WEIGHTS)]
)
def test_a_file_with_no_metadata_and_80_classes_has_cocos(name, tmp_path):
    bare = exports.edited(
        data.other_model(name), tmp_path / "a.onnx", lambda m: m.ClearField("metadata_props")
    )
    assert open_detector(bare).classes == COCO_CLASSES


def test_a_yolox_that_takes_bytes_with_their_colours_last_finds_the_same(tmp_path):
    def change(model):
        graph = model.graph
        graph.input[0].CopyFrom(
            helper.make_tensor_value_info("bytes", onnx.TensorProto.UINT8, (1, 416, 416, 3))
        )
        graph.node.insert(
            0, helper.make_node("Transpose", ["levels"], ["images"], perm=(0, 3, 1, 2))
        )
        graph.node.insert(0, helper.make_node("Cast", ["bytes"], ["levels"], to=1))

    detector = open_detector(exports.edited(data.model(), tmp_path / "a.onnx", change))
    assert (detector.family, detector.resizes) == ("YOLOX", False)
    assert people_f1(detector) >= 0.7


def logits(count, index, otherwise=None):
    return table(10, one_hot(count, index, 5, -9), one_hot(count, otherwise, 5, -9))


LAYOUTS = {
    "YOLOv5, with its raw heads": (
        {
            "out": table(3 * CELLS, [*CENTRE, 1, *one_hot(80, CAR)]),
            "raw": np.zeros((1, 3, 8, 8, 85), np.float32),
        },
        {},
        ("YOLOv5", "RGB"),
    ),
    "YOLOv6": (
        {"out": table(CELLS, [*CENTRE, 1, *one_hot(80, CAR)], [*CENTRE, 1, *[0] * 80])},
        {},
        ("YOLOv5", "RGB"),
    ),
    "YOLOX that decodes its boxes": (
        {"out": table(CELLS, [*CENTRE, 1, *one_hot(80, CAR)])},
        {},
        ("YOLOX", "BGR255"),
    ),
    "YOLOv8 in rows": ({"out": table(CELLS, [*CENTRE, *one_hot(80, CAR)])}, {}, ("YOLOv8", "RGB")),
    "YOLOv8 in shares": (
        {"out": table(CELLS, [*SHARES, *one_hot(3, CAR)]).transpose(0, 2, 1)},
        {"names": '["dog", "cat", "car"]'},
        ("YOLOv8", "RGB"),
    ),
    "YOLOv8 with masks": (
        {
            "out": table(CELLS, [*CENTRE, *one_hot(3, CAR), *[7] * 32]).transpose(0, 2, 1),
            "masks": np.zeros((1, 32, 16, 16), np.float32),
        },
        {"names": '{"0": "dog", "1": "cat", "2": "car"}', "task": "segment"},
        ("YOLOv8", "RGB"),
    ),
    "final boxes": ({"out": table(300, [*CORNERS, 0.9, CAR])}, NAMES, ("YOLO26", "RGB")),
    "RT-DETR in one table": (
        {"out": table(300, [*SHARES, *one_hot(80, CAR)])},
        {},
        ("DETR", "RGB"),
    ),
    "RT-DETR's final boxes": ({"out": table(300, [*SHARES, 0.9, CAR])}, NAMES, ("DETR", "RGB")),
    "RT-DETR from transformers": (
        {"logits": logits(80, CAR), "pred_boxes": table(10, SHARES)},
        {},
        ("DETR", "RGB"),
    ),
    "RF-DETR": (
        {"dets": table(10, SHARES), "labels": logits(91, CAR_OF_91)},
        {},
        ("DETR", "ImageNet"),
    ),
    "the first DETR": (
        {"logits": logits(92, CAR_OF_91, otherwise=91), "pred_boxes": table(10, SHARES)},
        {},
        ("DETR", "ImageNet"),
    ),
}


@pytest.mark.parametrize(("outputs", "metadata", "kind"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_box(outputs, metadata, kind, tmp_path):
    detector = open_detector(exports.write(tmp_path / "a.onnx", outputs, **metadata))
    (found,) = detector.detect([GREY], detector.classes)
    assert (detector.family, detector.pixels) == kind
    assert found.labels.tolist() == ["car"]
    np.testing.assert_allclose(found.boxes[0] * 64, CORNERS, atol=1e-3)


@pytest.mark.parametrize(
    ("row", "expected"),
    [([*CORNERS, 0.9, CAR], [0.25, 0, 0.75, 0.5]), ([*SHARES, 0.9, CAR], [0.25, 0.25, 0.75, 0.5])],
    ids=["letterboxed", "stretched"],
)
@pytest.mark.parametrize("batch", [1, 4])
def test_boxes_are_shares_of_a_wide_picture(row, expected, batch, tmp_path):
    outputs, inputs = (
        {"out": table(300, row).repeat(batch, 0)},
        {"x": (np.float16, (batch, 3, 64, 64))},
    )
    detector = open_detector(exports.write(tmp_path / "a.onnx", outputs, inputs, **NAMES))
    (found,) = detector.detect([cv2.resize(GREY, (128, 64))], ["car"])
    np.testing.assert_allclose(found.boxes[0], expected, atol=1e-3)


def test_a_stated_family_decides_how_a_model_with_final_boxes_gets_its_pictures(tmp_path):
    path = exports.write(tmp_path / "a.onnx", {"out": table(300, [*CORNERS, 0.9, CAR])}, **NAMES)
    detector = open_detector(path, Stated(family="YOLOX"))
    (found,) = detector.detect([GREY[:32]], ["car"])
    assert (detector.pixels, found.boxes.tolist()) == ("BGR255", [[0.25, 0.5, 0.75, 1]])


def test_a_free_size_comes_from_the_user_or_the_metadata(tmp_path):
    outputs, inputs = (
        {"out": table(300, [*CORNERS, 0.9, 0])},
        {"x": (np.float32, ("n", 3, "h", "w"))},
    )
    path = exports.write(tmp_path / "a.onnx", outputs, inputs, names="['a']", imgsz="[96, 128]")
    sizes = [open_detector(path, each).input_px for each in (Stated(), Stated(input_px=200))]
    assert sizes == [128, 224]


def test_a_model_that_cannot_score_has_a_warning_at_once():
    assert "finds nothing" in open_detector(data.other_model("silent_int8")).warning


@pytest.mark.parametrize(("score", "warns"), [(0, True), (0.001, False)])
def test_a_model_that_has_never_scored_gets_a_warning(score, warns, tmp_path):
    outputs = {"out": table(300, [*CORNERS, score, 1])}
    detector = open_detector(exports.write(tmp_path / "a.onnx", outputs, names="['a', 'b']"))
    assert not detector.warning
    detector.detect([GREY] * 10, ["a"])
    assert bool(detector.warning) == warns


HELMETS = {"out": table(CELLS, [*CENTRE, 0.9, 0, 0]).transpose(0, 2, 1)}
REFUSALS = {
    "a classifier": (
        {"out": np.zeros((1, 1000), np.float32)},
        {},
        Stated(),
        "1x1000.* a classifier",
    ),
    "a depth map": (
        {"out": np.ones((1, 1, 64, 64), np.float32)},
        {},
        Stated(),
        "1x1x64x64.* fits none of",
    ),
    "turned boxes": (HELMETS, {"task": "obb"}, Stated(), "task 'obb'"),
    "no names": (
        HELMETS,
        {},
        Stated(),
        "YOLOv8 detector with 3 classes, and does not name.*--classes",
    ),
    "too few names": (HELMETS, {}, Stated(["a"]), "with 3 classes, not 1"),
    "another family": (HELMETS, {}, Stated(family="DETR"), "stated to be a DETR.* as a YOLOv8"),
    "another size": (HELMETS, {}, Stated(input_px=128), "takes only 64x64"),
    "code as names": (HELMETS, {"names": "[exit(), 1, 2]"}, Stated(), "no list of names"),
    "a control character": (
        HELMETS,
        {"names": r"['a', 'b', '\x1b']"},
        Stated(),
        "no list of names",
    ),
    "two readings": (
        {"out": table(CELLS, [*CENTRE, 0.5, 0.5, 0.5])},
        {},
        Stated(),
        "YOLOX detector with 2 classes, or a YOLOv8 detector with 3",
    ),
}


@pytest.mark.parametrize(
    ("outputs", "metadata", "stated", "cause"), REFUSALS.values(), ids=REFUSALS
)
def test_what_cannot_be_read_is_refused_with_what_was_found(
    outputs, metadata, stated, cause, tmp_path
):
    with pytest.raises(ModelError, match=cause):
        open_detector(exports.write(tmp_path / "a.onnx", outputs, **metadata), stated)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"x": (np.float32, (1, 3, 50_000, 50_000))}, "limits are 2048"),
        ({"x": (np.float32, (1, 1, 64, 64))}, r"takes x \(1x1x64x64\)"),
        (exports.PICTURE | {"words": (np.int64, ("n", 16))}, r"words \(anyx16\)"),
    ],
)
def test_an_input_that_is_no_picture_is_refused(inputs, cause, tmp_path):
    with pytest.raises(ModelError, match=cause):
        open_detector(exports.write(tmp_path / "a.onnx", HELMETS, inputs))


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99])
def test_a_truncated_file_is_refused(share, tmp_path):
    whole = data.model().read_bytes()
    (path := tmp_path / "a.onnx").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ModelError, match="damaged or cut short"):
        open_detector(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "a.onnx").open("wb") as file:
        file.truncate(100 * 2**30)
    with pytest.raises(ModelError, match=r"100\.0 GiB, and the limit is 2 GiB"):
        open_detector(path)


@pytest.mark.parametrize("in_attribute", [False, True])
def test_a_file_that_points_at_outside_data_is_refused(in_attribute, tmp_path):
    def change(model):
        graph = model.graph
        tensor = graph.node[0].attribute[0].t if in_attribute else graph.initializer[0]
        tensor.data_location = tensor.EXTERNAL
        tensor.external_data.add(key="location", value="weights.bin")

    source = exports.write(tmp_path / "b.onnx", HELMETS) if in_attribute else data.model()
    with pytest.raises(ModelError, match="data outside itself"):
        open_detector(exports.edited(source, tmp_path / "a.onnx", change))
