"""The operator with 1,000 cameras on 100 nodes, and the planner alone with up to 10,000."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import aiohttp
import psutil

from benchmarks.report import table
from gecko_core.drivers.simulator import SimulatedPod
from gecko_core.kube import Kube
from gecko_core.protocol import sync
from tests.harness import builders
from tests.harness.cluster.kubelet import PODS, admit
from tests.harness.cluster.site import Site, node
from tests.harness.worlds import World

API = "/apis/gecko.video/v1alpha1"
CAMERAS, NODES = 1000, 100
QUIET_S = 30


def _manifests(cameras: int) -> list[dict]:
    """A query for every ten cameras."""
    return [builders.camera(f"c{n}", labels={"area": f"a{n // 10}"}) for n in range(cameras)] + [
        builders.query(f"q{n}", select={"area": f"a{n}"}) for n in range(cameras // 10)
    ]


def planning(_: Path) -> str:
    rows = []
    for cameras in (1000, 2500, 5000, 10_000):
        world, times_s = World(**{f"n{n}": "orin" for n in range(cameras // 10)}), []
        world.warm_up_s = 0
        world.apply(*_manifests(cameras))
        for step in range(2):
            began_s = time.perf_counter()
            world.state.reconcile(world.now_s)
            times_s.append(time.perf_counter() - began_s)
            world.run(0 if step else 3)
        assert sum(world.spread().values()) == cameras
        rows.append(
            [
                cameras,
                cameras // 10,
                *(f"{each:.2f} ({each / cameras * 1e6:.0f})" for each in times_s),
            ]
        )
    return table(
        ["Cameras", "Nodes", "First plan, s (µs a camera)", "Steady plan, s (µs a camera)"], rows
    )


def cluster(folder: Path) -> str:
    with Site(folder, "https://models.example/unused.onnx", kubelet=False) as site:
        kube = Kube(str(site.kubeconfig))
        site.operator.kill()
        paths = {
            "Node": "/api/v1/nodes",
            "Camera": f"{API}/namespaces/default/cameras",
            "VideoQuery": f"{API}/namespaces/default/videoqueries",
        }
        with ThreadPoolExecutor(8) as pool:
            bodies = [node(f"n{n}", "cpu") for n in range(NODES)] + _manifests(CAMERAS)
            list(pool.map(lambda body: kube.call("POST", paths[body["kind"]], body), bodies))
        site.operator.start()
        return asyncio.run(_converge(site, kube))


async def _converge(site: Site, kube: Kube) -> str:
    began_s, operator = time.monotonic(), psutil.Process(site.operator.popen.pid)
    async with aiohttp.ClientSession(
        site.operator_url, connector=aiohttp.TCPConnector(limit=0, ssl=site.trust())
    ) as session:
        pods: dict[str, asyncio.Task[None]] = {}
        while True:
            for pod in (await asyncio.to_thread(kube.call, "GET", PODS))["items"]:
                if pod["metadata"]["name"] not in pods:
                    pods[pod["metadata"]["name"]] = asyncio.create_task(
                        _be_a_pod(session, await asyncio.to_thread(admit, kube, pod))
                    )
            if await asyncio.to_thread(_all_ready, kube):
                break
            assert time.monotonic() < began_s + 300
            await asyncio.sleep(2)
        converged_s = time.monotonic() - began_s
        await asyncio.sleep(40)  # the model's demand is learned, and written, once
        writes, cpu_s = await asyncio.to_thread(_writes, site), sum(operator.cpu_times()[:2])
        await asyncio.sleep(QUIET_S)
        writes, cpu_s = (
            await asyncio.to_thread(_writes, site) - writes,
            sum(operator.cpu_times()[:2]) - cpu_s,
        )
        for task in pods.values():
            task.cancel()
    peak_kib = next(
        int(line.split()[1])
        for line in Path(f"/proc/{operator.pid}/status").read_text().splitlines()
        if line.startswith("VmHWM")
    )
    header = [
        "Pods",
        "All Ready after, s",
        "Operator's peak memory, MB",
        f"Writes in a steady {QUIET_S} s",
        "Steady CPU, cores",
    ]
    return table(
        header,
        [
            [
                len(pods),
                f"{converged_s:.0f}",
                round(peak_kib * 1024 / 1e6),
                writes,
                f"{cpu_s / QUIET_S:.2f}",
            ]
        ],
    )


def _all_ready(kube: Kube) -> bool:
    return all(
        (each["status"].get("conditions") or [{}])[0].get("reason") == "Streaming"
        for plural in ("videoqueries", "cameras", "streambindings")
        for each in kube.call("GET", f"{API}/{plural}")["items"]
    )


def _writes(site: Site) -> int:
    """As the API server counts them, for the kinds that the operator can write."""
    lines = site.kubectl("get", "--raw", "/metrics").splitlines()
    ours = (
        line
        for line in lines
        if line.startswith("apiserver_request_total")
        and any(kind in line for kind in ("gecko.video", '"pods"', '"events"'))
    )
    return round(
        sum(
            float(line.split()[-1])
            for line in ours
            if not any(f'verb="{verb}"' in line for verb in ("GET", "LIST", "WATCH"))
        )
    )


async def _be_a_pod(session: aiohttp.ClientSession, token: str) -> None:
    pod, headers = SimulatedPod("boot", warm_at_s=0), {"Authorization": f"Bearer {token}"}

    async def report() -> None:
        while True:
            with suppress(aiohttp.ClientError):
                async with session.post(
                    sync.REPORT_PATH,
                    data=pod.report(time.time(), lambda _: 0.06).model_dump_json(),
                    headers=headers,
                ):
                    pass
            await asyncio.sleep(sync.REPORT_PERIOD_S)

    async def follow() -> None:
        while True:
            with suppress(aiohttp.ClientError):
                async with session.get(
                    sync.ASSIGNMENT_PATH,
                    params={
                        "revision": pod.assignment.revision,
                        "boot": "boot",
                        "protocol": sync.PROTOCOL_VERSION,
                    },
                    headers=headers,
                ) as response:
                    if response.status == 200:
                        pod.assignment = sync.Assignment.model_validate_json(await response.read())

    await asyncio.gather(report(), follow())
