"""A real kube-apiserver and etcd on loopback, with no kubelets or controllers."""

import json
import os
import subprocess

from tests.harness.cluster.kubectl import Kubectl
from tests.harness.data import tool
from tests.harness.processes import Process, eventually, free_port

_REQUEST = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


class ControlPlane(Kubectl):
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        etcd_url, peer_url = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._openssl("genrsa -out accounts.key 2048")
        self._openssl(f"{_REQUEST} -subj /CN=ca -keyout ca.key -out ca.crt")
        (folder / "tokens.csv").write_text("admin,admin,admin,system:masters\n")
        etcd_flags = {
            "data-dir": folder / "etcd",
            "listen-client-urls": etcd_url,
            "advertise-client-urls": etcd_url,
            "listen-peer-urls": peer_url,
        }
        flags = {
            "etcd-servers": etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": self.port,
            "cert-dir": folder,
            "token-auth-file": folder / "tokens.csv",
            "client-ca-file": folder / "ca.crt",
            "authorization-mode": "RBAC",
            "service-cluster-ip-range": "10.96.0.0/24",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": folder / "accounts.key",
            "service-account-signing-key-file": folder / "accounts.key",
            "disable-admission-plugins": "TaintNodesByCondition",
        }
        self.etcd = Process(
            [tool("etcd"), *(f"--{k}={v}" for k, v in etcd_flags.items())], folder / "etcd.log"
        )
        self.server = Process(
            [tool("kube-apiserver"), *(f"--{k}={v}" for k, v in flags.items())],
            folder / "apiserver.log",
        )
        self.kubeconfig = self.kubeconfig_for("admin", "admin")
        super().__init__(
            env=os.environ
            | {"KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": str(folder / "cache")}
        )

    def __enter__(self):
        self.wait_until_ready()
        return self

    def __exit__(self, *_):
        self.server.kill()
        self.etcd.kill()

    def wait_until_ready(self):
        self.server.wait_for_port(self.port)
        eventually(
            lambda: self.run("kubectl", "get", "--raw", "/readyz", check=False).returncode == 0,
            90,
            0.3,
        )

    def certificate_for(self, user, group, authority="-CA ca.crt -CAkey ca.key"):
        """As K3s makes them: on an elliptic curve, and with no alternative name."""
        self._openssl(
            f"{_REQUEST} -subj /O={group}/CN={user} {authority} -keyout {user}.key -out {user}.crt "
            "-addext basicConstraints=CA:FALSE -addext extendedKeyUsage=clientAuth"
        )
        return (self.folder / f"{user}.crt").read_text(), (self.folder / f"{user}.key").read_bytes()

    def _openssl(self, arguments):
        subprocess.run(
            [tool("openssl"), *arguments.split()], cwd=self.folder, check=True, capture_output=True
        )

    def kubeconfig_for(self, name, token):
        cluster = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self.folder / "apiserver.crt"),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": name}}],
        }
        (path := self.folder / f"{name}.kubeconfig").write_text(json.dumps(config))
        return path
