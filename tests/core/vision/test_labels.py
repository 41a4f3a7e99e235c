import pytest

from gecko_core.vision.labels import COCO_CLASSES, resolve_labels


@pytest.mark.parametrize(
    ("word", "classes"),
    [
        ("Person", {"person"}),
        (" people", {"person"}),
        ("luggage", {"backpack", "handbag", "suitcase"}),
        ("buses", {"bus"}),
        ("Cell_Phones", {"cell phone"}),
    ],
)
def test_case_plurals_and_aliases_work(word, classes):
    assert resolve_labels([word], COCO_CLASSES) == classes
