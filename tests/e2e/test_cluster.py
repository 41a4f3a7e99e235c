"""Times are printed for docs/figures.md. What is asserted is order and counts, within loose time-outs."""

import json
import re
import sys
import time
from itertools import pairwise
from statistics import median

import pytest

from gecko_core.planner.scheduling.demand import WARMING_S
from gecko_core.storage.hub import model_files, model_folder
from gecko_core.vision.detectors import GOLDEN_MODEL
from gecko_functions.settings import TEACHER_MODEL, VERIFIER_MODEL
from gecko_functions.training.recipe import Recipe
from gecko_functions.upkeep.embedding import STAND_IN
from gecko_operator.leadership import LEADER_LABEL
from tests.e2e.servers import S3_PORT
from tests.harness import parade
from tests.harness.builders import camera, query
from tests.harness.processes import Process, eventually
from tests.harness.servers import s3

pytestmark = pytest.mark.e2e


def wait_until_ready(cluster):
    cluster.kubectl("wait", "--for=condition=Ready", "videoquery", "--all", "--timeout=180s")


def nodes_in_use(cluster):
    return {node for node, _ in cluster.owners().values()}


def settled(cluster):
    return not any("handover" in each["status"] for each in cluster.get("sb"))


def frames(lab):
    """Analysed and dropped so far, by all model pods."""
    paths = [
        f"/api/v1/namespaces/gecko/pods/{pod['metadata']['name']}:9090/proxy/metrics"
        for pod in lab.model_pods()
    ]
    text = "".join(lab.kubectl("get", "--raw", path) for path in paths)
    return [
        sum(map(float, re.findall(rf"gecko_stream_frames_{name}_total{{.*}} (\S+)", text)))
        for name in ("analysed", "dropped")
    ]


def dropped_share(lab, seconds):
    before = frames(lab)
    time.sleep(seconds)
    analysed, dropped = (now - then for now, then in zip(frames(lab), before, strict=True))
    return dropped / (analysed + dropped)


def overload(lab):
    """Raises the rate until frames are dropped, as CPUs differ in speed. Gives the share dropped."""
    for fps in 5, 7, parade.FPS:
        lab.apply(query("people", rate={"minFps": fps, "maxFps": fps}))
        if (share := dropped_share(lab, 7)) > 0.15:
            return share
    pytest.fail("this CPU is too fast for three cameras to overload the small node")


def seconds_until_taken_over(lab, name, upset):
    _, epoch = lab.owners()[name]
    upset()
    began_s = time.monotonic()
    eventually(
        lambda: (
            (s := lab.get("sb", f"{name}-0")["status"])["epoch"] > epoch
            and "takeoverGapSeconds" in s
        ),
        240,
        0.2,
    )
    return round(time.monotonic() - began_s, 1)


def operator_nodes(lab, selector="app.kubernetes.io/component=operator"):
    """By pod."""
    pods = lab.get("pods", "-n", "gecko", "-l", selector)
    return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in pods}


def restart_operators(lab, names, on):
    others = [each for each in lab.NODES if each != on]
    lab.kubectl("cordon", *others)
    lab.kubectl("delete", "pod", "-n", "gecko", *names)
    lab.kubectl("rollout", "status", "-n", "gecko", "deploy/gecko-operator")
    lab.kubectl("uncordon", *others)


def move_operator(lab, node):
    """The leader goes to `node`, and the standby to n1."""
    restart_operators(lab, operator_nodes(lab), node)
    leader = eventually(lambda: operator_nodes(lab, f"{LEADER_LABEL}=true"), 30, 0.5)
    if node != "n1":
        restart_operators(lab, operator_nodes(lab).keys() - leader.keys(), "n1")


def start_parade(lab, name, node):
    """On `node`, but free to go to the other of n2 and n3."""
    lab.label(**{node: "cpu"})
    lab.apply(camera(name, lab.url("parade"), lines=[parade.LINE]), *parade.queries())
    wait_until_ready(lab)
    lab.label(n2="cpu", n3="cpu")
    time.sleep(14)


def test_two_queries_on_two_cameras_share_one_pod_and_find_people(gecko):
    began_s = time.monotonic()
    gecko.apply(
        camera("campus", gecko.url("pets09-campus")),
        camera("street", gecko.url("towncentre")),
        query("people"),
        query("cars", ["vehicle"]),
    )
    wait_until_ready(gecko)
    print(
        f"\nReady {time.monotonic() - began_s:.1f} s after a cold apply\n{gecko.kubectl('get', 'gecko')}"
    )
    assert (len(gecko.model_pods()), len(gecko.get("sb"))) == (1, 2)
    eventually(
        lambda: {e.data.camera for e in gecko.events("--label=person")} == {"campus", "street"}
    )
    gecko.kubectl("delete", "videoqueries", "--all")
    eventually(lambda: not gecko.get("sb") and not gecko.model_pods(), 60, 0.5)


def test_the_commands_work_with_a_kubeconfig_that_holds_only_a_client_certificate(gecko):
    (user,) = json.loads(gecko.kubectl("config", "view", "--minify", "-o", "json"))["users"]
    assert all(key.startswith("client-") for key in user["user"])
    gecko.apply(camera("shown", gecko.url("pets09-campus")), query("people"))
    wait_until_ready(gecko)
    assert eventually(lambda: "default/shown" in gecko.gecko("status", check=False), 30, 1)
    assert "yolox-nano" in gecko.gecko("zoo") and "/#token=gecko." in gecko.gecko(
        "console", "--share"
    )

    command = [*gecko.prefix, sys.executable, "-m", "gecko_cli"]
    follow = Process(
        [*command, "events", "--follow", "--limit=0", "--camera=shown"],
        gecko.folder / "follow.log",
        env=gecko.env,
    )
    console = Process(
        [*command, "console", "--port=0"], gecko.folder / "console.log", env=gecko.env
    )
    try:
        eventually(lambda: "person" in follow.log.read_text(), 60)
        link = eventually(lambda: re.search(r"http://\S+", console.log.read_text()))[0]
        gecko.run(sys.executable, "-m", "tests.e2e.visit", link)
    finally:
        for process in follow, console:
            process.kill_tree()

    before = {each.id for each in gecko.events("--camera=shown")}
    assert "snapshots" in gecko.gecko("erase", "shown", "--since=1h", "--yes")
    assert before and not before & {each.id for each in gecko.events("--camera=shown")}


def test_the_stream_limit_forks_and_deleting_queries_joins(lab):
    lab.label(n1="pair", n2="pair", n3="pair")
    for name in "abc":
        lab.apply(camera(name, lab.url("parade"), {"id": name}), query(name, select={"id": name}))
    wait_until_ready(lab)
    owners = lab.owners()
    assert len(nodes_in_use(lab)) == 2
    assert "2 of 2 streams" in lab.notices("Fork")[0]
    lab.kubectl(
        "delete", "videoquery", next(name for name in "ab" if owners[name][0] != owners["c"][0])
    )
    eventually(lambda: len(lab.model_pods()) == 1, 150, 1)
    print("", *lab.notices("Fork"), *lab.notices("Join"), sep="\n")
    assert (len(nodes_in_use(lab)), len(lab.notices("Join"))) == (1, 1)


def test_a_rise_in_load_forks_and_then_nothing_moves(lab):
    lab.label(n1="small")
    lab.apply(
        *(camera(name, lab.url("parade")) for name in "abc"), query("people", rate={"maxFps": 0.5})
    )
    wait_until_ready(lab)
    lab.label(n1="small", n2="medium", n3="large")
    time.sleep(15)
    assert nodes_in_use(lab) == {"n1"}

    before = overload(lab)
    eventually(lambda: len(nodes_in_use(lab)) > 1 and settled(lab), 120, 1)
    owners = lab.owners()
    after = dropped_share(lab, 120)
    print(
        "",
        *lab.notices("Fork"),
        f"dropped: {before:.0%} before the fork, {after:.0%} after",
        sep="\n",
    )
    assert after < before / 2
    assert (lab.owners(), len(lab.notices("Fork"))) == (owners, 1)

    # Any two cameras must fit on one node, and the rate that overloaded this CPU may be too high for that.
    lab.apply(query("people", rate={"maxFps": 0.5}))
    lab.kubectl(
        "delete", "camera", next(name for name, (node, _) in owners.items() if node != "n1")
    )
    eventually(lambda: len(lab.model_pods()) == 1, 180, 1)
    print(*lab.notices("Join"))


def test_draining_a_node_loses_no_event(lab):
    move_operator(lab, "n1")
    start_parade(lab, "drained", "n2")
    lab.kubectl("drain", "n2", "--delete-emptydir-data", "--timeout=90s")
    time.sleep(20)
    assert (lab.owners()["drained"], len(lab.notices("HandedOver"))) == (("n3", 2), 1)
    assert (
        len(parade.require_every_visit_once(lab.events("--camera=drained"), time.time() - 12)) >= 3
    )

    def totals_agree():
        line = "--camera=drained", "--query=parade-line"
        rows = map(json.loads, lab.gecko("report", "counts", "--json", *line).splitlines())
        return sum(row["count"] or 0 for row in rows) == len(lab.events(*line))

    eventually(totals_agree, 60, 1)


def test_streams_recover_from_a_dead_pod_a_partition_and_dead_nodes(lab):
    def delete_pod():
        lab.kubectl(
            "delete",
            "pod",
            "-n",
            "gecko",
            "-l",
            "gecko.video/model",
            "--grace-period=0",
            "--force",
            "--wait=false",
        )

    def owner():
        return lab.owners()["hardy"][0]

    move_operator(lab, "n1")
    start_parade(lab, "hardy", "n2")
    print("\nafter a pod's death:", seconds_until_taken_over(lab, "hardy", delete_pod), "s")

    node = owner()
    print(
        "after a partition:",
        seconds_until_taken_over(lab, "hardy", lambda: lab.lab("partition", node)),
        "s",
    )
    lab.lab("heal", node)
    eventually(lambda: len(lab.model_pods()) == 1, 120, 1)
    crossings_s = [e.time.timestamp() for e in lab.events("--camera=hardy", "--query=parade-line")]
    assert min(later - earlier for earlier, later in pairwise(crossings_s)) > 4

    node = owner()
    print(
        "after a node's death:",
        seconds_until_taken_over(lab, "hardy", lambda: lab.lab("kill", node)),
        "s",
    )
    lab.lab("start", node)
    eventually(lambda: len(lab.model_pods()) == 1, 120, 1)

    move_operator(lab, node := owner())
    time.sleep(5)
    print(
        "after the death of the operator's node:",
        seconds_until_taken_over(lab, "hardy", lambda: lab.lab("kill", node)),
        "s",
    )
    assert list(operator_nodes(lab, f"{LEADER_LABEL}=true").values()) == ["n1"]
    lab.lab("start", node)


def load_ratio(lab, node, control, readings=30):
    """Each reading is of both nodes at once, as other work on the machine can double them."""
    sites = (json.loads(lab.gecko("status", "--json")) for _ in range(readings))
    loads = [{each["name"]: each["load"] for each in site["nodes"]} for site in sites]
    print("\nloads:", *(f"{median(each[name] for each in loads):.3f}" for name in (node, control)))
    return median(each[node] / each[control] for each in loads)


def start_learning(lab, recipe, **models):
    """The models are pushed, as the lab has no route out."""
    lab.load_functions()
    model_folder(STAND_IN), *map(model_files, models.values())
    aws = s3.KEYS | {
        "AWS_ENDPOINT_URL_S3": f"http://{lab.address}:{S3_PORT}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "HF_HUB_OFFLINE": "1",
    }
    zoo, given = f"s3://{s3.BUCKET}/zoo", (f"--{kind}={name}" for kind, name in models.items())
    push = "zoo", "push", f"--zoo={zoo}", f"--embedding={STAND_IN}", *given
    lab.run("env", *(f"{k}={v}" for k, v in aws.items()), sys.executable, "-m", "gecko_cli", *push)
    functions = {
        "nodeSelector": {"kubernetes.io/hostname": "n3"},
        "retrain": {"recipe": recipe},
    }
    lab.upgrade({"zoo": {"uri": zoo}, "functions": functions})


def test_a_description_goes_unattended_to_its_first_event(lab):
    def status():
        return lab.get("vq", "walkers").get("status", {})

    start_learning(
        lab, {"labelled_frames": 16, "steps": 80}, teacher=TEACHER_MODEL, verifier=VERIFIER_MODEL
    )
    settings = {"mining": {"examplesPerHour": 3600}, "retraining": {"afterExamples": 16}}
    began_s, words = time.monotonic(), {"walker": "pedestrian"}
    lab.apply(
        camera("campus", lab.url("pets09-campus")),
        query("walkers", ["walker"], descriptions=words, learning=settings),
    )
    eventually(
        lambda: "Learning" in {each["reason"] for each in status().get("conditions", ())}, 120, 1
    )
    assert not lab.events("--query=walkers")
    first = eventually(lambda: lab.events("--query=walkers"), 900, 10)[0]
    print(f"\nthe first event after {time.monotonic() - began_s:.0f} s: {status()['descriptions']}")
    assert first.data.label == "walker" and first.data.model.startswith("walker-")
    wait_until_ready(lab)
    assert [each["state"] for each in status()["descriptions"]] == ["Learned"]
    assert json.loads(lab.gecko("status", "--json"))["queries"][0]["sheet"]
    search = "search", "dark coat", "--query=walkers", "--json"
    found = eventually(lambda: lab.gecko(*search, check=False), 300, 5)
    assert json.loads(found.splitlines()[0])["data"]["label"] == "walker"


@pytest.mark.timeout(3000)
def test_two_cameras_learn_one_model_unattended_and_their_load_falls(lab):
    """The clips loop, so the gain is on frames like those that were learned from.

    Load is read beside a control: another node that watches the same cameras with the stock model.
    Training has its default length, as a short one gives the pruned student little chance.
    No group is trained, as one road may rightly win a model of its own, and this tests the shared one.
    """
    roads = "am", "pm"

    def cameras(prefix, node):
        own = {"labels": {"node": node}, "nodeSelector": {"kubernetes.io/hostname": node}}
        return [camera(prefix + each, lab.url(f"tfl-blackfriars-{each}"), **own) for each in roads]

    def traffic(name, node, **spec):
        return query(name, ["car", "truck", "bus"], {"node": node}, rate={"minFps": 5}, **spec)

    def watch(examples=0, audits=0, retrain_after=400):
        learning = {
            "mining": {"examplesPerHour": examples, "auditsPerHour": audits},
            "retraining": {"afterExamples": retrain_after},
        }
        lab.apply(traffic("traffic", "n1", learning=learning))

    def load_beside_stock():
        watch()
        lab.apply(traffic("control", "n2", model="yolox-nano", learning={"enabled": False}))
        wait_until_ready(lab)
        time.sleep(WARMING_S)
        ratio = load_ratio(lab, "n1", "n2")
        lab.kubectl("delete", "videoquery", "control")
        return ratio

    def models():
        return [lab.get("sb", f"{name}-0")["status"]["owner"]["model"] for name in roads]

    def accuracy():
        return lab.get("vq", "traffic")["status"].get("accuracy")

    recipe = Recipe(group_steps=0).model_dump(include={"labelled_frames", "steps", "group_steps"})
    start_learning(lab, recipe, golden=GOLDEN_MODEL)
    lab.apply(*cameras("", "n1"), *cameras("control-", "n2"))
    load_before, began_s = load_beside_stock(), time.monotonic()
    watch(examples=2000, audits=400, retrain_after=24)
    eventually(lambda: set(models()) != {"yolox-nano"}, 2100, 2)
    before = accuracy()  # no frame of a learned model has been audited yet
    eventually(lambda: "yolox-nano" not in models(), 120, 2)
    took_s, served = time.monotonic() - began_s, models()
    watch(audits=400)
    after = eventually(lambda: (now := accuracy())["f1"] > before["f1"] + 0.05 and now, 400, 2)
    load_after = load_beside_stock()
    print(f"\non {served} after {took_s:.0f} s; F1 in status from {before} to {after}")
    print(f"load, as a share of the control's, from {load_before:.2f} to {load_after:.2f}")
    assert len({name.rsplit("-", 1)[1] for name in served}) == 1  # the id of their retraining
    for road, name in zip(roads, served, strict=True):
        learned = lab.get("em", name)["spec"]["learned"]
        assert {each["camera"].split("/")[1] for each in learned["cameras"]} == set(roads)
        assert learned["f1"] > learned["parentF1"]
        assert name in {each.data.model for each in lab.events(f"--camera={road}")}
    assert load_after < load_before and not lab.notices("OwnerLost")


def test_uninstalling_under_a_running_query_leaves_no_pod(gecko):
    gecko.apply(camera("campus", gecko.url("pets09-campus")), query("people"))
    wait_until_ready(gecko)
    gecko.uninstall()
    eventually(lambda: not gecko.get("pods", "-n", "gecko"), 120, 1)
