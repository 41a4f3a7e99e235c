"""Gecko's Kubernetes labels, and names for the objects that it derives from users' objects."""

import hashlib
import re

from anyascii import anyascii

GROUP = "gecko.video"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

DEVICE_CLASS_LABEL = f"{GROUP}/device-class"
CREDENTIALS_LABEL = f"{GROUP}/credentials"
CAMERA_LABEL = f"{GROUP}/camera"
MODEL_LABEL = f"{GROUP}/model"
ZOO_LABEL = f"{GROUP}/zoo"

_LABEL_LENGTH = 63
_DIGEST_LENGTH = 10


def digest(*parts: object, length: int = _DIGEST_LENGTH) -> str:
    """A short, stable fingerprint of values whose `repr` is stable."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


def shorten(name: str, suffix: str = "") -> str:
    """`name + suffix` as a DNS label, which is also a valid label value.

    A name that has to change gains a digest of the original, so distinct names stay distinct.
    """
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    if plain == name and len(name + suffix) <= _LABEL_LENGTH:
        return name + suffix
    stem = plain[: _LABEL_LENGTH - len(suffix) - _DIGEST_LENGTH - 1].rstrip("-")
    return f"{stem}-{digest(name)}{suffix}".lstrip("-")


def slug(text: str) -> str:
    """A resource name for something that has none, such as a file. Any script is spelt in ASCII."""
    return re.sub(r"[^a-z0-9]+", "-", anyascii(text).lower())[:200].strip("-") or "camera"


def binding_name(camera: str, slot: int) -> str:
    return shorten(camera, f"-{slot}")
