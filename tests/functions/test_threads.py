import subprocess
import sys

import joblib
import pytest
import torch

from gecko_core.api.base import Key
from gecko_core.protocol.calls import AuditRequest
from gecko_functions.threads import TorchThreads, Usage
from tests.harness import data, zoos


class Machine:
    """It has 8 cores, and torch starts with a thread for each."""

    def __init__(self):
        self.usage, self.threads, self.cpu_limit = Usage(0, 0), 8, 8

    def start(self):
        self._own = TorchThreads(lambda: self.usage, cores=8)

    def threads_after(self, seconds, others_cores):
        self.usage = Usage(
            self.usage.time_s + seconds, self.usage.others_s + seconds * others_cores
        )
        self._own.fit()
        return self.threads


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(torch, "get_num_threads", lambda: machine.threads)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: setattr(machine, "threads", count))
    monkeypatch.setattr(joblib, "cpu_count", lambda: machine.cpu_limit)
    return machine


def test_threads_give_way_to_other_programs_and_come_back_after_them(machine):
    machine.start()
    loads = 0, 0.2, 0.5, 3, 8, 1, 0
    assert [machine.threads_after(10, each) for each in loads] == [8, 8, 7, 5, 1, 7, 8]


def test_a_moment_of_load_counts_only_as_part_of_a_longer_time(machine):
    machine.start()
    assert machine.threads_after(0.1, 8) == 8
    assert machine.threads_after(1.9, 0) == 7


@pytest.mark.parametrize("limit", ["threads", "cpu_limit"])
def test_an_idle_machine_adds_no_threads_past_the_setting_or_the_containers_limit(machine, limit):
    setattr(machine, limit, 2)
    machine.start()
    assert [machine.threads_after(each, 0) for each in (0, 10)] == [2, 2]


def test_the_work_of_another_process_is_counted():
    before = Usage.now()
    spin = "import time\nwhile time.process_time() < 0.5: pass"
    subprocess.run([sys.executable, "-c", spin], check=True)
    assert Usage.now().others_s - before.others_s > 0.3


def test_a_retraining_fits_the_threads_before_it_works(machine, functions_for, zoo):
    machine.cpu_limit = 3
    functions_for(zoo).answer(zoos.mined(zoo, [], zoos.reference("generic", data.model())))
    assert machine.threads == 3


def test_an_audit_fits_the_threads_too(machine, functions_for, zoo):
    machine.cpu_limit = 3
    functions_for(zoo).answer(AuditRequest(camera=Key("default", "gate"), queries={}))
    assert machine.threads == 3
