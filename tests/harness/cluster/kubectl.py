"""kubectl and Helm, as a user runs them."""

import json
import subprocess

from tests.harness.data import ROOT, tool

CHART = ROOT / "charts/gecko"


class Kubectl:
    def __init__(self, prefix=(), env=None):
        self.prefix, self.env = list(prefix), env

    def run(self, program, *arguments, stdin=None, check=True):
        command = [
            *self.prefix,
            tool(program) if program in ("kubectl", "helm") else program,
            *map(str, arguments),
        ]
        result = subprocess.run(
            command, input=stdin, env=self.env, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0 or not check, f"{program} {arguments}: {result.stderr}"
        return result

    def kubectl(self, *arguments, **options):
        return self.run("kubectl", *arguments, **options).stdout

    def apply(self, *bodies, namespace="default", check=True):
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": bodies})
        return self.run("kubectl", "apply", "-n", namespace, "-f", "-", stdin=listed, check=check)

    def add_restricted_namespace(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply(
            {
                "apiVersion": "v1",
                "kind": "Namespace",
                "metadata": {"name": "gecko", "labels": labels},
            }
        )

    def helm(self, verb, values, *options, chart=CHART):
        self.run(
            "helm",
            verb,
            "gecko",
            chart,
            "-n",
            "gecko",
            "-f",
            "-",
            *options,
            stdin=json.dumps(values),
        )

    def get(self, *arguments):
        found = json.loads(self.kubectl("get", *arguments, "-o", "json"))
        return found.get("items", found)

    def ready(self, *arguments):
        """The Ready condition, once it describes the present spec."""
        found = self.get(*arguments)
        fresh = found["status"]["observedGeneration"] == found["metadata"]["generation"]
        return found["status"]["conditions"][0] if fresh else {"reason": None, "status": None}

    def model_pods(self):
        return self.get("pods", "-n", "gecko", "-l", "gecko.video/model")

    def notices(self, reason):
        return [
            each["message"] for each in self.get("events", "--field-selector", f"reason={reason}")
        ]
