"""Turns a YAML or JSON file into plain JSON values, within limits.

The parser is libyaml, of which kubectl's is a port. Values are built here from its events, because
no library gives a bare word the meaning that kubectl does: `y` is true there, but `22:00` is text.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from gecko_core.errors import InvalidInputError

MAX_FILE_BYTES = 8 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 100_000
MAX_CHARACTERS = 32_000_000

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_TOO_MANY = "more than the limit of {:,} {} in one file, with aliases written out"
_NULLS = ("", "~", "null", "Null", "NULL")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_INTEGER = re.compile(r"[-+]?0([xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_OLD_OCTAL = re.compile(r"[-+]?0[0-7]+")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_JSON_OBJECT = re.compile(r'\s*(?=\{\s*")')
_STANDARD_TAG = "tag:yaml.org,2002:"
_TAGS = {None, "!"} | {
    _STANDARD_TAG + name for name in ("str", "int", "float", "bool", "null", "map", "seq", "merge")
}


def _spellings(*words: str) -> list[str]:
    return [form for word in words for form in (word, word.title(), word.upper())]


_BOOLEANS = dict.fromkeys(_spellings("true"), True) | dict.fromkeys(_spellings("false"), False)
_OLD_BOOLEANS = {
    **dict.fromkeys(_spellings("y", "yes", "on"), True),
    **dict.fromkeys(_spellings("n", "no", "off"), False),
}


def read_limited(file: Path) -> bytes:
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(error.strerror) from None
    if len(content) > MAX_FILE_BYTES:
        raise InvalidInputError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return content


def read_yaml(file: Path) -> list[Any]:
    """The file's documents, by YAML 1.2, in which `yes` is text and `010` is ten."""
    return _read(file, _Builder())


def read_as_kubectl(file: Path, warn: Callable[[str], None]) -> list[Any]:
    """The documents that kubectl would send. `warn` hears where that is hardly what was meant."""
    return _read(file, _KubectlBuilder(warn))


def _read(file: Path, builder: "_Builder") -> list[Any]:
    content = read_limited(file)
    try:
        try:
            _check_limits(content)
        except yaml.MarkedYAMLError:
            if not (converted := _json_as_yaml(content)):
                raise
            _check_limits(content := converted)
        return [each for each in builder.documents(_events(content)) if each is not None]
    except yaml.MarkedYAMLError as error:
        raise InvalidInputError(_explain(error, content)) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InvalidInputError(f"line {line}: not YAML in UTF-8: {error.reason}") from None


def _explain(error: Any, content: bytes) -> str:
    """Never quotes the line, which may hold a password."""
    mark, problem = error.problem_mark, error.problem
    text = content.decode(json.detect_encoding(content), "replace")
    near = text[max(0, mark.index - 160) : mark.index + 1]
    if near.endswith("\t"):
        problem = "a tab cannot indent YAML; use spaces"
    elif "\N{NO-BREAK SPACE}" in near:
        problem += "; there is a no-break space here or just above"
    elif "nesting depth" in problem:  # libyaml reads ahead, and has a limit of its own
        problem = _TOO_DEEP
    elif "cannot start any token" in problem:
        problem = "text that starts with @, % or ` needs quotes"
    return f"line {mark.line + 1}: {problem}"


def _events(content: bytes) -> Iterator[Any]:
    return iter(yaml.CSafeLoader(content).get_event, None)


def _refusal(event: Any, problem: str) -> InvalidInputError:
    return InvalidInputError(f"line {event.start_mark.line + 1}: {problem}")


def _check_limits(content: bytes) -> None:
    """Measures the file as if its aliases were written out, before anything is built."""
    values = characters = 0
    # Each anchor's values, characters and depth, or None until it has ended.
    anchors: dict[str, tuple[int, int, int] | None] = {}
    # Each open collection's anchor, and those three figures as they were before it.
    around: list[tuple[str | None, int, int, int]] = []
    deepest = 0  # within the innermost open collection
    for event in _events(content):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            values += 1
            characters += len(event.value)
            if event.anchor:
                anchors[event.anchor] = 1, len(event.value), 0
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            around.append((event.anchor, values, characters, deepest))
            values += 1
            deepest = len(around)
            if event.anchor:
                anchors[event.anchor] = None
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            anchor, values_before, characters_before, deepest_before = around.pop()
            if anchor and anchors[anchor] is None:
                depth = deepest - len(around)
                anchors[anchor] = values - values_before, characters - characters_before, depth
            deepest = max(deepest, deepest_before)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise _refusal(event, "an alias has no anchor; quote text that starts with *")
            if not (size := anchors[event.anchor]):
                raise _refusal(event, "an alias is inside the value that it stands for")
            values += size[0]
            characters += size[1]
            deepest = max(deepest, len(around) + size[2])
        else:  # between documents
            anchors.clear()
        if deepest > MAX_DEPTH:
            raise _refusal(event, _TOO_DEEP)
        if values > MAX_VALUES:
            raise _refusal(event, _TOO_MANY.format(MAX_VALUES, "values"))
        if characters > MAX_CHARACTERS:
            raise _refusal(event, _TOO_MANY.format(MAX_CHARACTERS, "characters"))


def _json_as_yaml(content: bytes) -> bytes | None:
    """For the JSON that is not YAML too: objects in a row, as jq prints them, and escaped emoji."""
    if sum(map(content.count, b",:[{")) > MAX_VALUES / 2:  # each is at most two values
        return None
    decoder, encoder = json.JSONDecoder(), json.JSONEncoder(ensure_ascii=False)
    try:
        text = content.decode(json.detect_encoding(content)).rstrip()
        documents, end = [], 0
        while start := _JSON_OBJECT.match(text, end):
            document, end = decoder.raw_decode(text, start.end())
            documents.append(encoder.encode(document))
        return "\n---\n".join(documents).encode() if end == len(text) else None
    except (ValueError, RecursionError):
        return None


class _Builder:
    """Builds documents that have passed `_check_limits`. An alias shares its anchor's value."""

    def __init__(self) -> None:
        self._events: Iterator[Any] = iter(())
        self._anchors: dict[str, Any] = {}
        self._in_flow = False

    def documents(self, events: Iterator[Any]) -> Iterator[Any]:
        self._events = events
        return (self._value(each) for each in events if isinstance(each, yaml.NodeEvent))

    def _value(self, event: Any) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._anchors[str(event.anchor)]
        if event.tag not in _TAGS:
            raise _refusal(event, "an unknown tag; quote text that starts with !")
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.tag in ("!", _STANDARD_TAG + "str") or (event.style and not event.tag)
            value = event.value if is_text else self._bare(event)
        else:
            outer, self._in_flow = self._in_flow, event.flow_style
            if isinstance(event, yaml.MappingStartEvent):
                value = self._mapping()
            else:
                value = [self._value(each) for each in self._children()]
            self._in_flow = outer
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        own: set[str] = set()
        for event in self._children():
            key, value = self._key(event), self._value(next(self._events))
            if key == "<<" and not getattr(event, "style", None):
                sources = value if isinstance(value, list) else [value]
                if not all(isinstance(each, dict) for each in sources):
                    raise _refusal(event, "<< takes a mapping, or a list of them")
                merged = {name: item for each in sources[::-1] for name, item in each.items()}
                self._merge(mapping, merged, event)
            elif key in own:
                raise _refusal(event, f"found duplicate key {key[:63]!r}")
            else:
                own.add(key)
                mapping[key] = value
        return mapping

    def _merge(self, mapping: dict[str, Any], merged: dict[str, Any], event: Any) -> None:
        mapping.update(merged | mapping)

    def _key(self, event: Any) -> str:
        key = self._value(event)
        if key is None or isinstance(key, dict | list):
            raise _refusal(event, "a key must be text; is this a template that is not filled in?")
        return str(getattr(event, "value", key))

    def _bare(self, event: Any) -> Any:
        """What a scalar with no quotes means."""
        text = event.value
        if text in _NULLS:
            return None
        if text in _BOOLEANS:
            return _BOOLEANS[text]
        if text[0] not in "+-.0123456789":
            return text
        if _NOT_FINITE.fullmatch(text):
            return float(text.replace(".", ""))
        digits = text.replace("_", "")
        if _INTEGER.fullmatch(digits) and (integer := int(digits, 0)).bit_length() <= 64:
            return integer
        if _DECIMAL.fullmatch(digits) and math.isfinite(number := float(digits)):
            return int(number) if number.is_integer() else number
        return text


class _KubectlBuilder(_Builder):
    """Where kubectl's YAML, which is mostly version 1.1, departs from 1.2."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        super().__init__()
        self._warn = warn

    def _doubt(self, event: Any, doubt: str) -> None:
        self._warn(str(_refusal(event, doubt)))

    def _merge(self, mapping: dict[str, Any], merged: dict[str, Any], event: Any) -> None:
        if lost := [key for key in mapping if key in merged and merged[key] != mapping[key]]:
            self._doubt(event, f"kubectl lets << override the {lost[0]!r} above it; put << first")
        mapping.update(merged)

    def _key(self, event: Any) -> str:
        written, meant = super()._key(event), self._value(event)
        if isinstance(meant, str) or not math.isfinite(meant):
            return written
        is_float = _DECIMAL.fullmatch(written) and not written.lstrip("+-").isdigit()
        key = f"{meant:g}" if is_float or abs(meant) >= 2**63 else json.dumps(meant)
        if key != written:
            self._doubt(event, f"kubectl reads the key {written} as {key}; put it in quotes")
        return key

    def _bare(self, event: Any) -> Any:
        text = event.value
        if self._in_flow and "?" in text:
            raise _refusal(event, "inside {} or [], kubectl needs quotes around text with a ?")
        if _OLD_OCTAL.fullmatch(digits := text.replace("_", "")) and text[0] != "_":
            if (number := int(digits, 8)).bit_length() > 64:
                return super()._bare(event)
            if abs(number) > 7:
                self._doubt(event, "kubectl reads a number that starts with 0 as octal")
            return number
        return _OLD_BOOLEANS[text] if text in _OLD_BOOLEANS else super()._bare(event)
