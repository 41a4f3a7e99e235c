import pytest

from gecko_core.api import KINDS
from gecko_core.api.crds import definition, generated_files
from tests.harness.data import ROOT


def test_generated_crds_are_fresh():
    assert [
        path for path, text in generated_files().items() if (ROOT / path).read_text() != text
    ] == [], "run `make generate`"


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_is_described(kind):
    def undescribed(schema, path):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            yield from [] if field.get("description") else [f"{path}.{name}"]
            yield from undescribed(field, f"{path}.{name}")

    # The API server allows no description on metadata.
    assert list(
        undescribed(definition(kind)["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "")
    ) == [".metadata"]
