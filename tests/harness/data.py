"""Finds the footage, weights and programs that tests need. What is missing is a skip, or in CI a failure."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("GECKO_TEST_DATA", ROOT.parent / "shared")).resolve()
FROM_DEBIAN = "gst-", "mosquitto", "initdb", "postgres", "chromium", "lua"
DEBIANS = os.pathsep.join(
    map(str, [*Path("/usr/lib/postgresql").glob("*/bin"), "/usr/sbin", *os.get_exec_path()])
)


def lacking(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"lacks {what}")
    pytest.skip(f"lacks {what}")


def _existing(path):
    if not path.exists():
        lacking(f"{path}; see docs/development.md")
    return path


def model():
    return _existing(DATA / "models/yolox_nano.onnx")


def other_model(name):
    """A detector as someone else exported it."""
    return _existing(DATA / f"models/others/{name}.onnx")


def clip(name):
    return _existing(DATA / f"footage/{name}.mp4")


def more_footage(name):
    """A clip with no labels."""
    return _existing(DATA / f"more-footage/{name}.mp4")


def fault(name):
    """A clip that once gave a wrong answer."""
    return _existing(DATA / f"faults/{name}.mp4")


def tool(name):
    folder = ROOT / ".tools/servers/bin"
    found = shutil.which(name, path=DEBIANS if name.startswith(FROM_DEBIAN) else folder)
    return found or lacking(f"the program {name}; see `make tools`")
