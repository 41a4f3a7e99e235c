"""Every Python package that the images hold is permissively licensed, or named in the manual."""

import re
from fnmatch import fnmatch
from importlib.metadata import distribution

from packaging.requirements import Requirement

from tests.harness.data import ROOT

PERMISSIVE = re.compile(r"\b(Apache|0?BSD|BSL|CC0|ISC|MIT|PSF|Python|Zlib)\b")


def closure(requirement, found):
    key = requirement.name, frozenset(requirement.extras)
    if key not in found:
        found[key] = package = distribution(requirement.name)
        for need in map(Requirement, package.requires or ()):
            extras = requirement.extras or [""]
            if not need.marker or any(need.marker.evaluate({"extra": each}) for each in extras):
                closure(need, found)
    return found


def licence(metadata):
    classifiers = (
        each for each in metadata.get_all("Classifier", ()) if each.startswith("License")
    )
    return (
        metadata.get("License-Expression")
        or " OR ".join(classifiers)
        or metadata.get("License", "")
    )


def test_each_dependency_is_permissive_or_a_listed_exception():
    section = (ROOT / "docs/development.md").read_text().partition("## Licences")[2]
    listed = re.findall(r"`([\w*-]+)`", "".join(re.findall(r"^\| [^|]*", section, re.MULTILINE)))
    others = {
        package.name
        for package in closure(Requirement("gecko-video[all]"), {}).values()
        if not all(map(PERMISSIVE.search, licence(package.metadata).split(" AND ")))
    }
    assert "psycopg" in others
    assert [name for name in others if not any(fnmatch(name, each) for each in listed)] == []
