"""Markdown tables, and their places in docs/figures.md."""

import os
import re
import subprocess
from collections.abc import Sequence

from tests.harness.data import ROOT

FIGURES = ROOT / "docs/figures.md"


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [
        header,
        ["---"] * len(header),
        *([f"{c:.3f}" if isinstance(c, float) else str(c) for c in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def machine() -> str:
    about = subprocess.check_output(["lscpu"], env=os.environ | {"LC_ALL": "C"}, text=True)
    processor = re.sub(r"[(](R|TM)[)]", "", re.findall(r"Model name: +(.+)", about)[0])
    # A virtual machine gives one name to generations that differ twofold in speed.
    family = re.search(r"CPU family: +(.+)", about)
    return f"{os.cpu_count()} cores ({processor}{f', family {family[1]}' if family else ''})"


def publish(name: str, markdown: str) -> None:
    markdown += f"\n\nThis was measured on {machine()}."
    place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, count = place.subn(
        lambda match: f"{match[1]}{markdown}\n{match[2]}", FIGURES.read_text(encoding="utf-8")
    )
    assert count == 1, f"{FIGURES} has no place for {name}"
    FIGURES.write_text(text, encoding="utf-8")
