import csv
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.harness import data, parade


def test_the_tutorial_works_as_written_up_to_the_cluster(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (data.ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    parade.write(tmp_path / "street.mp4")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(
        ["bash", "-ec", "".join(each for each in blocks if "kubectl" not in each)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "GECKO_MODELS": str(data.model().parent)},
        check=True,
    )
    with (tmp_path / "crossings.csv").open(encoding="utf-8-sig") as file:
        directions = [row["direction"] for row in csv.DictReader(file)]
    assert directions == ["LeftToRight"] * (parade.LAP // parade.EVERY)
