import math

from gecko_core.api.learning import Drift
from gecko_edge.learning.drift import DriftMonitor
from tests.harness import media, zoos


def test_a_sudden_change_brings_forward_the_first_check_of_a_row_and_no_other():
    watch, (here,), (there,) = (
        DriftMonitor(),
        zoos.features("mall", 1),
        zoos.features("concourse", 1),
    )
    crowd, elsewhere = media.read("mall", 2), media.read("concourse", 1)

    def due_s_after(images):
        for image in images:
            watch.check_for_cut(image)
        return watch.due_s(Drift(), "same")

    watch.check(0, here, Drift(), "same")
    assert (due_s_after(crowd), due_s_after(elsewhere)) == (30, 2)
    watch.check(10, there, Drift(), "same")
    assert due_s_after(crowd) == 40


def test_only_several_large_distances_in_a_row_ask_again():
    watch, (here,), (there,) = (
        DriftMonitor(),
        zoos.features("mall", 1),
        zoos.features("concourse", 1),
    )
    frames = [here, there, there, here, there, there, there, there, there, there]
    assert [n for n, each in enumerate(frames) if watch.check(30 * n, each, Drift(), "same")] == [
        0,
        6,
    ]
    assert (watch.ask.cause, watch.due_s(Drift(), "same"), watch.due_s(Drift(), "more")) == (
        "Drift",
        300,
        -math.inf,
    )
