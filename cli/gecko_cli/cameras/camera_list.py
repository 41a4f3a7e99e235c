"""Reads a camera list as spreadsheets and people save one."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from gecko_core.api.manifests import read_limited
from gecko_core.errors import InvalidInputError

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 20
_HEADINGS = {
    "name": ("name", "camera", "cameraname"),
    "url": ("url", "rtsp", "rtspurl", "stream", "streamurl", "uri", "cameraurl"),
    "username": ("username", "user", "login"),
    "password": ("password", "pass", "passwd", "pwd"),
    "clips url": ("clipsurl", "clipurl"),
}
_FIELDS = {heading: field for field, headings in _HEADINGS.items() for heading in headings}


@dataclass(frozen=True)
class Entry:
    line: int
    fields: dict[str, str]
    """By the keys of `_HEADINGS`."""
    others: dict[str, str]
    """By the heading as written."""


def read_camera_list(path: Path) -> list[Entry]:
    try:
        return _entries(read_limited(path).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidInputError(f'{path}: not text in UTF-8; save it as "CSV UTF-8"') from None
    except (InvalidInputError, csv.Error) as error:
        raise InvalidInputError(f"{path}: {error}") from None


def _entries(text: str) -> list[Entry]:
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter, headings = _header(lines)
    fields = [_FIELDS.get(_plain(each)) for each in headings]
    if twice := next((each for each in fields if each and fields.count(each) > 1), None):
        raise InvalidInputError(f"line {start + 1}: two columns give the {twice}")
    entries, rows = (
        [],
        csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True),
    )
    try:
        for cells in rows:
            line = start + 1 + rows.line_num
            if any(map(str.strip, cells[len(headings) :])):
                raise InvalidInputError(
                    f"line {line}: more cells than headings; a cell that holds {delimiter!r} needs quotes"
                )
            named = [
                (field, heading, cell.strip())
                for field, heading, cell in zip(fields, headings, cells, strict=False)
                if cell.strip()
            ]
            if named:
                known = {field: cell for field, _, cell in named if field}
                entries.append(
                    Entry(
                        line,
                        known,
                        {heading.strip(): cell for field, heading, cell in named if not field},
                    )
                )
    except csv.Error as error:
        raise InvalidInputError(
            f"line {start + 1 + rows.line_num}: a quote is out of place ({error})"
        ) from None
    if not entries:
        raise InvalidInputError("it lists no camera")
    return entries


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first row that has a url among its headings. What is above it is a title."""
    for index, line in enumerate(lines[:_MAX_TITLE_ROWS]):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            headings = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if any(_FIELDS.get(_plain(each)) == "url" for each in headings):
                return index, delimiter, headings
    raise InvalidInputError("no row of headings has a column named url")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())
