"""SeaweedFS as S3."""

import json
import os
from contextlib import suppress

from tests.harness.data import tool
from tests.harness.processes import Process, eventually, free_port

BUCKET = "models"
KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testsecret"}


def weed_command(folder, host, port):
    identity = {
        "name": "test",
        "credentials": [{"accessKey": "test", "secretKey": "testsecret"}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = {
        "dir": folder, "ip": host, "ip.bind": host, "master.telemetry": "false",
        "master.peers": "none", "master.electionTimeout": "1s",
        "master.port": (master := free_port()), "master.port.grpc": master + 10000,  # as in the chart
        "volume.port": free_port(), "filer.port": free_port(),
        "master.volumeSizeLimitMB": 64, "volume.max": 100, "volume.preStopSeconds": 0,
        "filer.localSocket": folder / "f.sock", "s3.localSocket": folder / "s.sock",
        "s3": "true", "s3.ip.bind": host, "s3.port": port, "s3.port.iceberg": 0,
        "s3.config": folder / "s3.json",
    }  # fmt: skip
    return [
        tool("weed"),
        "-logtostderr",
        "server",
        *(f"-{name}={value}" for name, value in flags.items()),
    ]


def put(endpoint, key, content):
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    keys = {name.lower(): value for name, value in KEYS.items()}
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, config=Config(read_timeout=90), **keys
    )

    def stored():
        with suppress(BotoCoreError, ClientError):
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=BUCKET)
            return client.put_object(Bucket=BUCKET, Key=key, Body=content)

    eventually(stored, 120, 0.5)


class S3Server:
    def __init__(self, folder):
        port = free_port()
        self.endpoint = f"http://127.0.0.1:{port}"
        self.env = KEYS | {"AWS_ENDPOINT_URL_S3": self.endpoint, "AWS_DEFAULT_REGION": "us-east-1"}
        self._process = Process(
            weed_command(folder, "127.0.0.1", port),
            folder / "log",
            env=os.environ | {"TMPDIR": str(folder)},
        ).wait_for_port(port)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()

    def put(self, key, content):
        put(self.endpoint, key, content)
