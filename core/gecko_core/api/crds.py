"""Generates the CustomResourceDefinitions: `python -m gecko_core.api.crds`, from the repository.

Kubernetes wants a structural schema, which is JSON Schema with no references, unions or nulls.
"""

import io
from pathlib import Path
from typing import Any

from gecko_core.api import KINDS, AnyResource
from gecko_core.api.base import Column
from gecko_core.api.flaws import cel_rules
from gecko_core.names import GROUP, VERSION

Schema = dict[str, Any]

_HEADER = "# Generated from gecko_core.api by `make generate`.\n"
_READY = '.status.conditions[?(@.type=="Ready")]'


def generated_files() -> dict[Path, str]:
    files = {}
    for kind in KINDS:
        crd = definition(kind)
        files[Path("crds", f"{kind.plural}.yaml")] = _to_yaml(crd)
        # Helm never upgrades a chart's crds/ folder, so these are templates that outlive it.
        crd["metadata"]["annotations"] = {
            "helm.sh/resource-policy": "keep",
            "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        }
        files[Path("charts/gecko/templates/crds", f"{kind.plural}.yaml")] = _to_yaml(crd)
    return files


def structural_schema(kind: type[AnyResource]) -> Schema:
    source = kind.model_json_schema()
    return _structural(source, source["$defs"])


def definition(kind: type[AnyResource]) -> Schema:
    schema = structural_schema(kind)
    if rules := list(cel_rules(kind)):
        schema["x-kubernetes-validations"] = rules
    schema["required"] = ["spec"]
    schema["properties"] |= {
        "apiVersion": {"type": "string", "description": "The API group and version."},
        "kind": {"type": "string", "description": "The kind of resource."},
        "metadata": {"type": "object"},
    }
    columns = [
        Column("Ready", f"{_READY}.status"),
        Column("Reason", f"{_READY}.reason"),
        *kind.columns,
        Column("Age", ".metadata.creationTimestamp", "date"),
        Column("Message", f"{_READY}.message"),
    ]
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            {"name": name, "type": type_, "jsonPath": path} for name, path, type_ in columns
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    names = {
        "kind": kind.__name__,
        "plural": kind.plural,
        "singular": kind.__name__.lower(),
        "shortNames": [kind.short_name],
        "categories": ["gecko"],
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced" if kind.namespaced else "Cluster",
            "names": names,
            "versions": [version],
        },
    }


def _structural(node: Schema, definitions: Schema) -> Schema:
    node = dict(node)
    if "anyOf" in node:  # every union here is `X | None`
        node = node.pop("anyOf")[0] | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rsplit("/", 1)[1]] | node
    for unwanted in ("title", "$defs"):
        node.pop(unwanted, None)
    if node.get("default", ...) is None:
        del node["default"]
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    if "exclusiveMinimum" in node:
        node |= {"minimum": node["exclusiveMinimum"], "exclusiveMinimum": True}
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
    if "items" in node:
        node["items"] = _structural(node["items"], definitions)
    if "properties" in node:
        fields = node["properties"].items()
        node["properties"] = {name: _structural(field, definitions) for name, field in fields}
        if "default" in node:  # the API server fills in the fields' own defaults
            node["default"] = {
                name: field["default"]
                for name, field in node["properties"].items()
                if "default" in field
            }
    return node


def _to_yaml(document: Schema) -> str:
    from ruamel.yaml import YAML  # reading manifests needs only the schemas

    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = None
    yaml.width = 100
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(document, text)
    return _HEADER + "".join(line.rstrip() + "\n" for line in text.getvalue().splitlines())


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
