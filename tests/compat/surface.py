"""The names that outside programs, and older parts during an upgrade, depend on, one to a line."""

from types import SimpleNamespace

import click
from ruamel.yaml import YAML

from gecko_cli.__main__ import gecko
from gecko_console.access import LocalAccess
from gecko_console.api import reading_app
from gecko_core.protocol import calls, console_sync, events, sync
from gecko_core.protocol.pod_settings import PodSettings
from gecko_core.storage.zoo import records
from gecko_functions.retraining.state import RetrainingRun
from tests.harness.data import ROOT

CALLS = calls.CatalogRequest, calls.SelectRequest, calls.RetrainRequest, calls.AuditRequest
MESSAGES = {
    f"to {sync.REPORT_PATH}": sync.Report,
    f"from {sync.REPORT_PATH}": sync.Receipt,
    f"from {sync.ASSIGNMENT_PATH}": sync.Assignment,
    f"to {console_sync.CONSOLE_SYNC_PATH}": console_sync.ConsoleReport,
    f"from {console_sync.CONSOLE_SYNC_PATH}": console_sync.ConsoleView,
    f"to {events.BATCH_PATH}": events.Batch,
    f"to {events.CLAIM_PATH}": events.Takeover,
    **{f"to {each.path}": each for each in CALLS},
    **{f"from {each.path}": each.answer for each in CALLS},
    "pod settings": PodSettings,
    "zoo run": RetrainingRun,
    "zoo scene": records.Scene,
    "zoo audits": records.AuditLog,
}


def surface():
    api = reading_app(SimpleNamespace(options=SimpleNamespace(url=None)), LocalAccess()).openapi()
    lines = {*commands(gecko, "command gecko"), *routes(api)}
    for file in (ROOT / "crds").glob("*.yaml"):
        spec = YAML(typ="safe").load(file)["spec"]
        for version in spec["versions"]:
            schema = version["schema"]["openAPIV3Schema"]
            lines |= {*fields(schema, f"resource {spec['names']['kind']}/{version['name']}")}
    for name, schema in api["components"]["schemas"].items():
        lines |= {*fields(schema, f"body {name}")}
    for name, message in MESSAGES.items():
        schema = message.model_json_schema(mode="serialization")
        lines |= {*fields(inlined(schema, schema.get("$defs")), f"message {name} ")}
    return lines


def inlined(schema, definitions):
    """Without references and unions, so that no line depends on the name of a class."""
    if "anyOf" in schema:
        return inlined(schema["anyOf"][0], definitions)
    if "$ref" in schema:
        return inlined(definitions[schema["$ref"].rsplit("/", 1)[1]], definitions)
    if isinstance(inner := schema.get("items") or schema.get("additionalProperties"), dict):
        return {"items": inlined(inner, definitions)}
    properties = schema.get("properties", {}).items()
    return schema | {"properties": {key: inlined(each, definitions) for key, each in properties}}


def commands(command, name):
    options = (each for each in command.params if isinstance(each, click.Option))
    yield name
    yield from (f"{name} {flag}" for each in options for flag in each.opts)
    for verb, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {verb}")


def routes(api):
    for path, verbs in api["paths"].items():
        for verb, route in verbs.items():
            yield (name := f"route {verb.upper()} {path}")
            yield from (f"{name} {each['name']}" for each in route.get("parameters", ()))


def fields(schema, name):
    yield from (f"{name}={value}" for value in schema.get("enum", ()))
    if isinstance(items := schema.get("items"), dict):
        yield from fields(items, name)
    for key, inner in schema.get("properties", {}).items():
        yield f"{name}.{key}"
        yield from fields(inner, f"{name}.{key}")
