"""Object classes, and the words that people use for them."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from gecko_core.errors import InvalidInputError

PERSON = "person"
MAX_CLASSES = 1280
MAX_LABEL_LENGTH = 63

COCO_CLASSES = (
    "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat",
    "traffic light", "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog",
    "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "backpack", "umbrella",
    "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard", "sports ball", "kite",
    "baseball bat", "baseball glove", "skateboard", "surfboard", "tennis racket", "bottle",
    "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple", "sandwich", "orange",
    "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch", "potted plant",
    "bed", "dining table", "toilet", "tv", "laptop", "mouse", "remote", "keyboard", "cell phone",
    "microwave", "oven", "toaster", "sink", "refrigerator", "book", "clock", "vase", "scissors",
    "teddy bear", "hair drier", "toothbrush",
)  # fmt: skip

_LUGGAGE = ("backpack", "handbag", "suitcase")
_FOUR_WHEELERS = ("car", "truck", "bus")

ALIASES = {
    "people": (PERSON,),
    "pedestrian": (PERSON,),
    "luggage": _LUGGAGE,
    "bag": _LUGGAGE,
    "vehicle": (*_FOUR_WHEELERS, "motorcycle"),
    "bike": ("bicycle", "motorcycle"),
    "animal": ("bird", "cat", "dog", "horse", "sheep", "cow", "bear"),
}

_FAMILIES = {label: group[0] for group in (_LUGGAGE, _FOUR_WHEELERS) for label in group}


def family(label: str) -> str:
    """One name for the classes that detectors mistake for each other from frame to frame."""
    return _FAMILIES.get(label, label)


def has_lookalikes(label: str) -> bool:
    return label in _FAMILIES


def whole_families(labels: Iterable[str], classes: Iterable[str]) -> frozenset[str]:
    """`labels`, and those of `classes` that may be mistaken for them."""
    families = set(map(family, labels))
    return frozenset(label for label in classes if family(label) in families)


def resolve_labels(words: Iterable[str], classes: Collection[str]) -> frozenset[str]:
    """The classes that `words` mean. Case, plurals and aliases work; a typo names the nearest."""
    meanings = _meanings(tuple(classes))
    return frozenset(label for word in words for label in _meaning(word, meanings))


@lru_cache(maxsize=64)
def _meanings(classes: tuple[str, ...]) -> dict[str, list[str]]:
    """The planner asks this of each model for each query, every second."""
    return {
        alias: known
        for alias, members in ALIASES.items()
        if (known := [member for member in members if member in classes])
    } | {plain_name(name): [name] for name in classes}


def blurred_labels(words: Iterable[str], classes: Collection[str]) -> frozenset[str] | None:
    """The classes to blur for a Camera's `blur`, or None if a model of these cannot find them all."""
    try:
        return whole_families(resolve_labels(words, classes), classes)
    except InvalidInputError:
        return None


def is_known(word: str, classes: Collection[str]) -> bool:
    try:
        return bool(resolve_labels([word], classes))
    except InvalidInputError:
        return False


def class_named(word: str, classes: Iterable[str]) -> str | None:
    """The class that has this word as its own name. Case and plurals work, but no alias."""
    names = {plain_name(name): name for name in classes}
    return next((names[form] for form in _forms(word) if form in names), None)


def plain_meanings(word: str) -> set[str]:
    """The plain name of each class that the word may mean, whatever the model."""
    forms = _forms(word)
    return {*forms, *(member for form in forms for member in ALIASES.get(form, ()))}


def _forms(word: str) -> tuple[str, ...]:
    plain = plain_name(word)
    return plain, plain.removesuffix("s"), plain.removesuffix("es")


def _meaning(word: str, meanings: dict[str, list[str]]) -> list[str]:
    for form in _forms(word):
        if form in meanings:
            return meanings[form]
    nearest = difflib.get_close_matches(plain_name(word), meanings, n=1, cutoff=0)
    hint = f"; the nearest is {nearest[0]!r}" if nearest else ""
    raise InvalidInputError(f"unknown label {word!r}{hint}")


def plain_name(word: str) -> str:
    """The same for all spellings, such as `Hard_Hat` and `hard hat`."""
    return " ".join(word.casefold().replace("_", " ").replace("-", " ").split())


def by_family(classes: Sequence[str]) -> list[tuple[str, ...]]:
    members = defaultdict(list)
    for name in classes:
        members[family(name)].append(name)
    return [tuple(each) for each in members.values()]
