"""A simulated cluster whose pods ask for selections, and whose `select` answers from a table."""

from dataclasses import replace

from gecko_core.api.devices import BUILT_IN_CLASSES
from gecko_core.planner.snapshot import Answer, LearningState
from gecko_core.protocol.calls import Selection, SelectRequest
from gecko_core.protocol.sync import LearningReport, SelectionTrigger
from gecko_core.vision.features import Features
from tests.harness.builders import model
from tests.harness.worlds import World
from tests.harness.zoos import learned


class SelectingWorld(World):
    def __init__(self, classes=BUILT_IN_CLASSES, **nodes):
        super().__init__(classes, **nodes)
        self.f1, self.requests, self.answers = {}, [], {}
        self.state.learning = LearningState(self.answers)

    def offer(self, name, cost, f1=None):
        """The first model offered that meets the target is selected, or else the last."""
        self.apply(model(name, learned=learned(cost=cost).to_json()))
        self.f1[name] = f1

    def step(self, seconds=1.0):
        result = super().step(seconds)
        for request in result.calls:
            if isinstance(request, SelectRequest):
                self.requests.append(request)
                self.answers[request.subject] = Answer(self._select(request))
        return result

    def _select(self, request):
        known = {name: f1 for name, f1 in self.f1.items() if f1 is not None}
        enough = (name for name, f1 in known.items() if f1 >= (request.target_accuracy or 1))
        basis = "NearestScene" if known else "Shared"
        return Selection(id=request.id, model=next(enough, [*self.f1][-1]), basis=basis, f1=known)

    def _live(self, pod, simulated):
        super()._live(pod, simulated)
        if not (beat := self.state.heartbeats.get(pod.name)):
            return
        streams = dict(beat.report.streams)
        for each in simulated.assignment.streams:
            if each.learning and (choices := each.learning.choices) and each.binding_uid in streams:
                ask = SelectionTrigger(id=choices, cause="Start", features=Features(roots={}))
                streams[each.binding_uid] = streams[each.binding_uid].model_copy(
                    update={"learning": LearningReport(ask=ask)}
                )
        report = beat.report.model_copy(update={"streams": streams})
        self.state.heartbeats[pod.name] = replace(beat, report=report)
