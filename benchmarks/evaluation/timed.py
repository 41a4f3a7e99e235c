"""One timed run: cameras play over RTSP, a system warms up, and the workload's laps are measured."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from benchmarks.evaluation import capacity
from benchmarks.evaluation.footage import LAP_S
from benchmarks.evaluation.nodes import CORES, Node
from benchmarks.evaluation.workloads import Workload
from tests.harness.servers.cameras import CameraServer, Feed

_LEAD_S, _LAST_ANSWERS_S = 1.5, 1.5


class Sample(BaseModel):
    """Gecko's state, about once a second. Moves and CPU time count from the start."""

    time_s: float
    pods: int
    analysed_fps: float
    dropped_fps: float
    forked: int
    joined: int
    used_s: float


class Run(BaseModel):
    """What is known of a run beside its journals. Times are Unix times."""

    asked_s: float
    from_s: float
    """When every camera sent the first lap's first frame."""
    laps: int = 1
    cores: dict[str, float] = {}
    processes: int = 0
    uplink_bytes: int = 0
    cloud_s: float = 0
    counts: dict[str, float] = {}
    """Gecko's own: its moves, and CPU seconds by component."""
    samples: list[Sample] = []

    @property
    def until_s(self) -> float:
        return self.from_s + self.laps * LAP_S

    def lap(self, index: int) -> "Run":
        return self.model_copy(update={"from_s": self.from_s + index * LAP_S, "laps": 1})

    def covers(self, time_s: float) -> bool:
        return self.from_s <= time_s < self.until_s


@dataclass(frozen=True)
class Stage:
    workload: Workload
    folder: Path
    run: Run
    urls: dict[str, str] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)


@dataclass(frozen=True)
class System:
    start: Callable[[Stage], AbstractContextManager[object]]
    warm_up_s: float


def timed(prepare: Callable[[], System], workload: Workload, folder: Path) -> None:
    """Does nothing if the folder holds a finished run."""
    if (folder / "run.json").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    system = prepare()
    with _staged(workload, folder, system.warm_up_s) as stage, system.start(stage):
        _sleep_until(stage.run.from_s)
        before_s = {name: node.used_s for name, node in stage.nodes.items()}
        _sleep_until(stage.run.until_s)
        for name, node in stage.nodes.items():
            stage.run.cores[name] = (node.used_s - before_s[name]) / LAP_S / stage.run.laps
        time.sleep(_LAST_ANSWERS_S)
    (folder / "run.json").write_text(stage.run.model_dump_json())


@contextmanager
def _staged(workload: Workload, folder: Path, warm_up_s: float) -> Iterator[Stage]:
    leads = {each: round((_LEAD_S + warm_up_s) * each.fps) for each in workload.cameras}
    laps, share = len(workload.laps), capacity.share_for(workload)
    with CameraServer(folder) as server, ExitStack() as stack:
        played = Path(stack.enter_context(TemporaryDirectory()))
        paths = {
            each: each.write_run(played / each.path.name, lead, laps)
            for each, lead in leads.items()
        }
        asked_s = time.time() + _LEAD_S
        stage = Stage(workload, folder, Run(asked_s=asked_s, from_s=asked_s + warm_up_s, laps=laps))
        for camera, path in paths.items():
            url = stage.urls[camera.name] = server.url()
            stack.callback(Feed(path, url, stage.run.from_s - leads[camera] / camera.fps).stop)
        for name in CORES:
            stage.nodes[name] = stack.enter_context(closing(Node(name, share)))
        _sleep_until(asked_s)
        yield stage


def _sleep_until(unix_s: float) -> None:
    time.sleep(max(0, unix_s - time.time()))
