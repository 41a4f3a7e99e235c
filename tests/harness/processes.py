"""Servers as child processes on loopback, and waiting for things without fixed sleeps."""

import contextlib
import http.server
import os
import socket
import subprocess
import threading
import time

import psutil

_given = set()


def free_port():
    """Below the ephemeral range, so that no outgoing connection takes it first. Port + 10000 is free too."""
    first = 11000 + 2000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw3")[2:])  # a range for each
    for port in range(first, first + 2000):
        if port not in _given:
            _given.add(port)
            with contextlib.suppress(OSError), socket.socket() as low, socket.socket() as high:
                low.bind(("127.0.0.1", port))
                high.bind(("127.0.0.1", port + 10000))
                return port
    raise RuntimeError("no free port")


def eventually(condition, within_s=30, every_s=0.05):
    """Gives the first true value of `condition`."""
    deadline = time.monotonic() + within_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {within_s} s: {condition.__code__}"
        time.sleep(every_s)
    return value


def listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log, self._options = [str(part) for part in command], log, options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )

    def wait_for_port(self, port, within_s=90):
        eventually(lambda: not self.running or listening(port), within_s)
        assert self.running, self.log.read_text()[-3000:]
        return self

    @property
    def running(self):
        return self.popen.poll() is None

    def kill_tree(self):
        for child in psutil.Process(self.popen.pid).children(recursive=True):
            child.kill()
        self.kill()

    def kill(self):
        self.popen.kill()
        self.popen.wait()


@contextlib.contextmanager
def http_server(handler):
    """Gives the base URL."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def folder_server(folder):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def log_message(self, *_):
            pass

    return http_server(Handler)
