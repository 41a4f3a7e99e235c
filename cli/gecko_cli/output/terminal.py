"""Keeps text from manifests, models and cameras from acting on the terminal that shows it."""

import re
import sys
from typing import Any, TextIO, cast

# Control characters, those that reverse the direction of text, and bytes that are not text.
_ACTIVE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_IN_A_LINE = re.compile(_ACTIVE)
_IN_A_STREAM = re.compile(rf"(?![\t\n]|\r\n){_ACTIVE}")


def visible(line: str) -> str:
    """The text as one line, with each such character spelled out."""
    return _IN_A_LINE.sub(_spelled_out, line)


def guard_output() -> None:
    """Spells them out in all that the process prints from now on, but for line ends and tabs."""
    sys.stdout = cast(TextIO, _Guarded(sys.stdout))
    sys.stderr = cast(TextIO, _Guarded(sys.stderr))


def unguarded(stream: TextIO) -> TextIO:
    """For Gecko's own colours and progress bars. Other text must be made `visible` first."""
    return stream.inner if isinstance(stream, _Guarded) else stream


def _spelled_out(match: re.Match[str]) -> str:
    """As in JSON and quoted YAML, so that such output keeps its meaning."""
    return f"\\u{ord(match[0]):04x}"


class _Guarded:
    def __init__(self, inner: TextIO) -> None:
        self.inner = inner

    def write(self, text: str) -> int:
        self.inner.write(_IN_A_STREAM.sub(_spelled_out, text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)
