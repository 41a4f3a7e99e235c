"""RECL's gate, re-implemented: ResNet18 sees a frame, and a fitted head scores each of the zoo's models."""

import http.server
import json
import time
from contextlib import AbstractContextManager
from functools import cache

import cv2
import httpx
import numpy as np

from benchmarks.evaluation import HOME, training
from benchmarks.evaluation.timed import Run
from gecko_core.vision.detectors import Image
from gecko_core.vision.extraction import Extractor
from gecko_functions.model_cache import picture
from gecko_functions.upkeep.embedding import STAND_IN, export
from tests.harness.processes import http_server

_RIDGE = 0.01


class Gate:
    def __init__(self, offered: training.Models, *find: str) -> None:
        if not (trunk := HOME / "resnet18.onnx").exists():
            trunk.write_bytes(export(STAND_IN))
        self._trunk, self.models = Extractor(trunk), offered(*find)
        pairs = []
        for scene in training.scenes(*find):
            f1 = [training.measure(each, scene).tally.f1 for each in self.models.values()]
            examples = *scene.held_out, *training.training_frames(scene)
            pairs += [(self._embed(picture(each)), f1) for each in examples]
        inputs, targets = map(np.array, zip(*pairs, strict=True))
        penalty = _RIDGE * np.eye(inputs.shape[1])
        self._head = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets)

    def pick(self, image: Image) -> str:
        return list(self.models)[np.argmax(self._embed(image) @ self._head)]

    def _embed(self, image: Image) -> np.ndarray:
        embedding = self._trunk.embed(image)
        return np.append(embedding / np.linalg.norm(embedding), 1)


fitted = cache(Gate)


def served(run: Run, offered: training.Models) -> AbstractContextManager[str]:
    """From a JPEG to a model's path and classes. What it receives and spends is charged to the run."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            jpeg, began_s = self.rfile.read(int(self.headers["Content-Length"])), time.thread_time()
            gate = fitted(offered, *httpx.URL(self.path).params.get_list("find"))
            image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
            path, classes = gate.models[gate.pick(image)]
            if run.covers(time.time()):
                run.uplink_bytes += len(jpeg)
                run.cloud_s += time.thread_time() - began_s
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps([str(path), classes]).encode())

        def log_message(self, *_: object) -> None:
            pass

    return http_server(Handler)
