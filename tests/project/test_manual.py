import ast
import re
from pathlib import Path

import pytest

from tests.harness.data import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
WORD = re.compile(r"([A-Z][a-z]+)+")
MAKERS = {
    "Fault",
    "FaultError",
    "SourceError",
    "Readiness",
    "SinkStatus",
    "Notice",
    "notify_model",
    "notify_stream",
}


def reasons_in(tree):
    """Words that go into a fault, a condition or an Event, directly or by a variable or a table."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in MAKERS:
                places = [
                    *node.args,
                    *(each.value for each in node.keywords if each.arg == "reason"),
                ]
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                places = [node.value] if node.value and re.fullmatch("reason|_BY_.*", name) else []
            case _:
                places = []
        for each in (inner for place in places for inner in ast.walk(place)):
            if isinstance(getattr(each, "value", None), str) and WORD.fullmatch(each.value):
                yield each.value


def test_troubleshooting_lists_every_reason():
    sources = (path for package in ROOT.glob("*/gecko_*") for path in package.rglob("*.py"))
    reasons = {each for path in sources for each in reasons_in(ast.parse(path.read_text()))}
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/troubleshooting.md").read_text()))
    assert reasons > {
        "NoCapacity",
        "PathNotFound",
        "PodRefused",
        "StoreFull",
        "OwnerLost",
        "TimedOut",
    }
    assert reasons - listed <= {"True", "False", "Unknown"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / Path(file or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"
