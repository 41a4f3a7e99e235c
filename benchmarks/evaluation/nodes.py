"""Three unequal devices, as cgroups with CPU limits. Like the lab, they need root and cgroup v1."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.harness.data import ROOT

CORES = {"small": 0.25, "medium": 0.5, "large": 0.75}
_PERIOD_US = 100_000
_AS_IN_THE_IMAGE = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
_JOIN_AND_RUN = 'echo $$ > "$1/cgroup.procs" && echo $$ > "$2/cgroup.procs" && shift 2 && exec "$@"'


class Node:
    def __init__(self, name: str, share: float = 1) -> None:
        """`share` is of the limit that CORES gives it."""
        self.cores = CORES[name] * share
        group = f"gecko-evaluation-{os.getpid()}-{name}"
        self._limit, self._usage = (
            Path("/sys/fs/cgroup", each, group) for each in ("cpu", "cpuacct")
        )
        self._processes: list[subprocess.Popen[bytes]] = []
        for folder in self._limit, self._usage:
            folder.mkdir(exist_ok=True)  # the two are often one hierarchy
        (self._limit / "cpu.cfs_period_us").write_text(str(_PERIOD_US))
        (self._limit / "cpu.cfs_quota_us").write_text(str(round(self.cores * _PERIOD_US)))

    @property
    def used_s(self) -> float:
        return int((self._usage / "cpuacct.usage").read_text()) / 1e9

    def start(
        self, output: Path, module: str, *arguments: object, **env: str
    ) -> subprocess.Popen[bytes]:
        command = [self._limit, self._usage, sys.executable, "-m", module, *map(str, arguments)]
        with output.open("wb") as out, output.with_suffix(".log").open("wb") as log:
            process = subprocess.Popen(
                ["sh", "-c", _JOIN_AND_RUN, "sh", *command],
                stdout=out,
                stderr=log,
                cwd=ROOT,
                env=os.environ | _AS_IN_THE_IMAGE | env,
            )
        self._processes.append(process)
        return process

    def lift_limit(self) -> None:
        (self._limit / "cpu.cfs_quota_us").write_text("-1")

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        for folder in self._limit, self._usage:
            with suppress(FileNotFoundError):
                folder.rmdir()
