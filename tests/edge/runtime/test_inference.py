import threading
from collections import Counter
from itertools import cycle

import pytest

from gecko_edge.runtime.inference import InferenceScheduler


class Hooked:
    """A model that is always too slow: new frames arrive during each call."""

    input_px = 416

    def __init__(self, during_call, max_batch=1):
        self.during_call, self.max_batch = during_call, max_batch

    def detect(self, images, labels):
        assert all(client.detector is self for client, _ in images)
        self.during_call(images)
        return images


class Client:
    labels = ()

    def __init__(self, priority, detector):
        self.priority, self.detector, self.seen = priority, detector, []
        self.failures = []

    def images(self, frame, detector):
        return [(self, frame)]

    def accept(self, frame, found):
        assert found == [(self, frame)]
        self.seen.append(frame)

    def fail(self, detector, error):
        self.failures.append(type(error))


def overload(priorities, calls, max_batch=1, models=1):
    batches, tick = [], Counter(now=1)

    def during_call(images):
        batches.append([tick["now"] - frame for _, frame in images])
        tick["now"] += 1
        for client in clients:
            inference.offer(client, tick["now"])
        if len(batches) == calls:
            inference.stop()

    detectors = cycle([Hooked(during_call, max_batch) for _ in range(models)])
    inference, clients = InferenceScheduler(1), list(map(Client, priorities, detectors))
    for client in clients:
        inference.join(client)
        inference.offer(client, 1)
    inference.serve()
    return clients, batches


def test_an_overloaded_model_is_shared_by_priority_and_sees_only_the_newest_frames():
    clients, ages = overload([10, 10, 40, 1], calls=610)
    assert [len(client.seen) for client in clients] == pytest.approx([100, 100, 400, 10], abs=2)
    assert {age for batch in ages for age in batch} == {0}


def test_waiting_frames_of_several_streams_are_batched():
    _, batches = overload([10] * 5, calls=4, max_batch=4)
    assert [len(batch) for batch in batches] == [4] * 4


def test_a_batch_is_of_one_model_and_models_take_turns():
    clients, batches = overload([10] * 4, calls=20, max_batch=4, models=2)
    assert {len(batch) for batch in batches} == {2}
    assert [len(client.seen) for client in clients] == [10] * 4


def test_a_frame_that_the_model_fails_on_releases_its_file_and_spares_the_rest_of_its_batch():
    model = Hooked(lambda images: [1 / (2 - frame) for _, frame in images], max_batch=2)
    inference, good, bad = InferenceScheduler(1), Client(1, model), Client(1, model)
    for client, frame in (good, 1), (bad, 2):
        inference.join(client)
        inference.offer(client, frame)
    worker = threading.Thread(target=inference.serve)
    worker.start()
    assert inference.wait_until_served(bad, 5) and worker.is_alive()
    inference.stop()
    assert (good.seen, good.failures, bad.seen, bad.failures) == ([1], [], [], [ZeroDivisionError])
