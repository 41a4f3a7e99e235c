"""Debian's PostgreSQL on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.harness.data import tool
from tests.harness.processes import Process, eventually, free_port


class Postgres:
    def __init__(self, *settings):
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self._folder, self._numbers, port = Path(tempfile.mkdtemp()), itertools.count(), free_port()
        options = {"cwd": self._folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        if "user" in options:
            shutil.chown(self._folder, "nobody")
        subprocess.run(
            [tool("initdb"), "-D", "data", "-U", "gecko", "-A", "trust", "-E", "UTF8", "--no-sync"],
            check=True,
            capture_output=True,
            **options,
        )
        flags = [
            part
            for each in (
                f"port={port}",
                "listen_addresses=127.0.0.1",
                "unix_socket_directories=",
                *settings,
            )
            for part in ("-c", each)
        ]
        self._process = Process(
            [tool("postgres"), "-D", "data", *flags], self._folder / "log", **options
        )
        self._url = f"postgresql://gecko@127.0.0.1:{port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.popen.send_signal(signal.SIGQUIT)
        self._process.popen.wait()
        shutil.rmtree(self._folder)

    def new_database(self):
        def connect():
            with suppress(psycopg.OperationalError):
                return psycopg.connect(f"{self._url}/postgres", autocommit=True)

        with eventually(connect) as db:
            db.execute(f"CREATE DATABASE {(name := f'test{next(self._numbers)}')}")
        return f"{self._url}/{name}"
