import os
import sys
from contextlib import ExitStack

from gecko_core.names import DEVICE_CLASS_LABEL
from gecko_core.protocol.events import Event
from gecko_core.storage.weights import sha256_of
from tests.e2e import images
from tests.e2e.servers import RTSP_PORT, S3_PORT
from tests.harness import data, parade
from tests.harness.cluster.kubectl import CHART, Kubectl
from tests.harness.processes import Process, eventually
from tests.harness.servers import s3

DEVICE_CLASSES = {
    "small": {"maxStreams": 4, "cpuLimit": 0.25},
    "medium": {"maxStreams": 4, "cpuLimit": 0.5},
    "large": {"maxStreams": 4, "cpuLimit": 0.75},
    "pair": {"maxStreams": 2},
}


class Cluster(Kubectl):
    def __init__(self, folder, address, prefix=(), env=None):
        super().__init__(prefix, env)
        self.folder, self.address = folder, address
        self.values = {}
        self._cleanup = ExitStack()
        self._installed = False

    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self._cleanup)
            self._prepare()
            self._start_servers()
            undo.pop_all()
        return self

    def __exit__(self, failure, *_):
        with self._cleanup:
            if failure:
                self.describe()

    def describe(self):
        """For a failure, as the cluster is about to go."""
        logs = "logs", "-ngecko", "-lapp.kubernetes.io/name=gecko", "--prefix", "--tail=15"
        for question in ("get", "pods,gecko,events", "-A"), logs:
            print(self.kubectl(*question, check=False))

    def url(self, clip):
        return f"rtsp://{self.address}:{RTSP_PORT}/{clip}"

    def install(self, chart=CHART, more=None):
        if self._installed:
            return
        self.add_restricted_namespace()
        self.apply(
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": "s3"},
                "stringData": s3.KEYS,
            },
            namespace="gecko",
        )
        values = {
            "genericModel": {
                "uri": f"s3://{s3.BUCKET}/yolox_nano.onnx",
                "sha256": sha256_of(data.model()),
            },
            "s3": {"endpoint": f"http://{self.address}:{S3_PORT}", "credentialsSecret": "s3"},
            "deviceClasses": DEVICE_CLASSES,
        }
        own = ["-f", os.environ["GECKO_E2E_VALUES"]] if "GECKO_E2E_VALUES" in os.environ else []
        self.helm("install", values | self.values | (more or {}), "--wait", *own, chart=chart)
        self._installed = True

    def uninstall(self):
        if self._installed:
            self.run("helm", "uninstall", "gecko", "-n", "gecko")
            self._installed = False

    def clear(self):
        self.kubectl("delete", "videoqueries,cameras", "--all")
        eventually(lambda: not self.model_pods(), 120, 1)

    def owners(self):
        """By camera: the node and the epoch."""
        return {
            b["spec"]["camera"]: (
                b["status"].get("owner", {}).get("node"),
                b["status"].get("epoch"),
            )
            for b in self.get("sb")
        }

    def gecko(self, *arguments, **options):
        """The command, with the cluster's kubeconfig."""
        return self.run(sys.executable, "-m", "gecko_cli", *arguments, **options).stdout

    def events(self, *filters):
        listed = self.gecko("events", "--json", "--limit=10000", *filters)
        return [Event.model_validate_json(line) for line in listed.splitlines()]

    def upgrade(self, values):
        self.helm("upgrade", values, "--reset-then-reuse-values", "--wait")

    def _start_servers(self):
        clips = (
            data.clip("pets09-campus"),
            data.clip("towncentre"),
            data.clip("tfl-blackfriars-am"),
            data.clip("tfl-blackfriars-pm"),
            parade.write(self.folder / "parade.mp4"),
        )
        command = [
            *self.prefix,
            sys.executable,
            "-m",
            "tests.e2e.servers",
            self.folder,
            self.address,
            *clips,
        ]
        servers = Process(command, self.folder / "servers.log", cwd=data.ROOT)
        self._cleanup.callback(servers.popen.terminate)
        eventually(lambda: (self.folder / "ready").exists() or not servers.running, 150, 0.5)
        assert servers.running, servers.log.read_text()


class NamedCluster(Cluster):
    """Never the current context by accident: it must be named, and must hold nothing of Gecko's."""

    def __init__(self, folder, context):
        config = folder / "kubeconfig"
        config.touch(0o600)
        config.write_text(
            Kubectl().kubectl("config", "view", "--minify", "--flatten", f"--context={context}")
        )
        super().__init__(
            folder, os.environ["GECKO_E2E_ADDRESS"], env=os.environ | {"KUBECONFIG": str(config)}
        )

    def _prepare(self):
        assert not self.kubectl("get", "namespace", "gecko", "--ignore-not-found"), (
            "namespace gecko exists"
        )
        assert not self.kubectl("get", "cameras,videoqueries", "-A", "-o", "name", check=False), (
            "Gecko is in use"
        )
        self._cleanup.callback(self.kubectl, "delete", "namespace", "gecko", "--ignore-not-found")
        self._cleanup.callback(self.uninstall)


class Lab(Cluster):
    NODES = "n1", "n2", "n3"

    def __init__(self, folder):
        super().__init__(folder, "10.77.0.1", prefix=[images.LAB, "on", "cp"])
        self.values = {"console": {"nodeSelector": {"kubernetes.io/hostname": "n1"}}}

    lab = staticmethod(images.lab)

    def load(self, *tags):
        for tag in tags:
            self.lab("load", tag)

    def load_functions(self):
        """On n3 alone, as the image is large. The scheduler prefers a node once it lists an image."""

        def listed():
            return images.functions() in str(self.get("node", "n3")["status"])

        if not listed():
            self.lab("load", images.functions(), "n3")
            eventually(listed, 120, 2)

    def label(self, **classes):
        for node in self.NODES:
            label = (
                f"{DEVICE_CLASS_LABEL}={classes[node]}"
                if node in classes
                else f"{DEVICE_CLASS_LABEL}-"
            )
            self.kubectl("label", "--overwrite", "node", node, label)

    def clear(self):
        super().clear()
        self.kubectl("delete", "events", "--all")
        self.kubectl("uncordon", *self.NODES)
        self.label(**dict.fromkeys(self.NODES, "cpu"))

    def _prepare(self):
        tags = images.small().values()
        assert self.run("true", check=False).returncode != 0, (
            "a lab is running: `tests/lab/lab down`"
        )
        self._cleanup.callback(self.lab, "down")
        self.lab("up", str(len(self.NODES)))
        for tag in tags:
            self.lab("load", tag, *(["n1"] if "console" in tag else []))
        self.label(**dict.fromkeys(self.NODES, "cpu"))
