"""An installed chart, as its administrator reaches it: through kubectl, which can enter pods."""

import base64
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any

from ruamel.yaml import YAML

from gecko_cli.cluster.console_client import ClusterAddress
from gecko_core.errors import GeckoError, InvalidInputError
from gecko_core.kube import Body
from gecko_core.storage.object_store import S3Store
from gecko_core.storage.zoo import Zoo
from gecko_operator.settings import Settings


class HelmRelease:
    def __init__(self, cluster: ClusterAddress) -> None:
        self.namespace, console = cluster.console
        self.name = console.removesuffix("-console")
        flags = {
            "kubeconfig": cluster.kubeconfig,
            "context": cluster.context,
            "namespace": self.namespace,
        }
        self._kubectl = [
            "kubectl",
            *(f"--{name}={value}" for name, value in flags.items() if value),
        ]

    def kubectl(
        self, *arguments: str, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None
    ) -> bytes:
        result = subprocess.run(
            [*self._kubectl, *arguments],
            stdin=stdin or subprocess.DEVNULL,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            check=False,
        )
        if result.returncode:
            raise _failure(result.stderr)
        return result.stdout

    def get(self, kind: str, part: str) -> Body:
        """One of the chart's objects, by the end of its name."""
        body: Body = json.loads(self.kubectl("get", kind, f"{self.name}-{part}", "--output=json"))
        return body

    def list(self, kind: str, *options: str) -> Any:
        return json.loads(self.kubectl("get", kind, *options, "--output=json"))["items"]

    def selector(self, part: str) -> str:
        labels = self.get("deployment", part)["spec"]["selector"]["matchLabels"]
        return "--selector=" + ",".join(f"{key}={value}" for key, value in labels.items())

    @cached_property
    def settings(self) -> Settings:
        text = self.get("configmap", "operator")["data"]["settings.yaml"]
        return Settings.model_validate(YAML(typ="safe").load(text), extra="ignore")

    @cached_property
    def console_flags(self) -> tuple[str, ...]:
        pod = self.get("deployment", "console")["spec"]["template"]["spec"]
        return tuple(pod["containers"][0]["args"])

    def in_console(self, module: str, *arguments: str, **streams: IO[bytes]) -> bytes:
        """Runs one of `gecko_console`'s tools where the store and the buckets can be reached."""
        target = f"deployment/{self.name}-console", "--container=console"
        command = "python", "-m", f"gecko_console.{module}", *arguments
        stdin = f"--stdin={'stdin' in streams}"
        return self.kubectl("exec", *target, stdin, "--", *command, **streams)

    @contextmanager
    def bundled_zoo(self) -> Iterator[Zoo]:
        uri = self.settings.pods.zoo
        if not uri:
            raise InvalidInputError("this installation has no zoo: see the chart's zoo.enabled")
        if not self.settings.s3_secret:
            raise InvalidInputError(f"the zoo is in an S3 of yours: give --zoo {uri}")
        data = self.get("secret", "seaweedfs")["data"]
        keys = {name: base64.b64decode(text).decode() for name, text in data.items()}
        with self._forwarded("seaweedfs", "s3") as address:
            endpoint = {
                "AWS_ENDPOINT_URL_S3": f"http://{address}",
                "AWS_DEFAULT_REGION": "us-east-1",
            }
            yield Zoo(S3Store(uri, keys | endpoint))

    @contextmanager
    def _forwarded(self, part: str, port: str) -> Iterator[str]:
        service = f"service/{self.name}-{part}"
        command = [*self._kubectl, "port-forward", "--address=127.0.0.1", service, f":{port}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout and process.stderr
            try:
                if not (address := re.search(rb"127\.0\.0\.1:\d+", process.stdout.readline())):
                    raise _failure(process.stderr.read())
                yield address[0].decode()
            finally:
                process.terminate()


def _failure(stderr: bytes) -> GeckoError:
    """kubectl's last line is the cause, unless it only says that the pod's command failed."""
    lines = stderr.decode(errors="replace").splitlines()
    said = [line for line in lines if line and not line.startswith("command terminated")]
    return GeckoError((said or lines or ["kubectl failed"])[-1])
