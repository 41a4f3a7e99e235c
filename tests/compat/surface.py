"""The names that programs outside the project can depend on, one to a line."""

from types import SimpleNamespace

import click
from ruamel.yaml import YAML

from gecko_cli.__main__ import gecko
from gecko_console.access import OwnMachine
from gecko_console.api import reading_app
from tests.harness.data import ROOT


def surface():
    api = reading_app(SimpleNamespace(options=SimpleNamespace(url=None)), OwnMachine()).openapi()
    lines = {*commands(gecko, "command gecko"), *routes(api)}
    for file in (ROOT / "crds").glob("*.yaml"):
        spec = YAML(typ="safe").load(file)["spec"]
        for version in spec["versions"]:
            schema = version["schema"]["openAPIV3Schema"]
            lines |= {*fields(schema, f"resource {spec['names']['kind']}/{version['name']}")}
    for name, schema in api["components"]["schemas"].items():
        lines |= {*fields(schema, f"body {name}")}
    return lines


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
