"""Classes that a user defines in words, such as `van: white delivery van, not a car`."""

import re
from collections.abc import Mapping
from typing import NamedTuple

MAX_DESCRIPTIONS = 8
MAX_DESCRIPTION_LENGTH = 200

Identity = tuple[tuple[str, str], ...]
"""What tells sets of descriptions apart. Their order, and the case and spacing of their words, do not."""

_NOT = re.compile(r"[,;]\s*(?:but |and )?(?:not|nor) ", re.IGNORECASE)
_ARTICLE = re.compile(r"^(?:an?|the) ")


class Description(NamedTuple):
    phrase: str
    lookalikes: tuple[str, ...]
    """What it is not."""

    @classmethod
    def parse(cls, words: str) -> "Description":
        phrase, *others = (_ARTICLE.sub("", _plain(each)) for each in _NOT.split(words))
        return cls(phrase, tuple(filter(None, others)))


def identity(descriptions: Mapping[str, str]) -> Identity:
    return tuple(sorted((name, _plain(words)) for name, words in descriptions.items()))


def _plain(words: str) -> str:
    return " ".join(words.lower().split()).rstrip(".")
