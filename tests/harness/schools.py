"""A simulated cluster that learns, with scripted functions."""

from dataclasses import replace

from gecko_core.api.devices import DeviceClass
from gecko_core.api.model import Weights
from gecko_core.drivers.function_caller import FunctionCaller
from gecko_core.errors import GeckoError
from gecko_core.messages import Fault
from gecko_core.protocol.calls import (
    CatalogRequest,
    Outcome,
    Progress,
    RetrainRequest,
    Selection,
    SelectRequest,
)
from gecko_core.protocol.sync import LearningReport, SelectionTrigger
from gecko_core.storage.zoo.catalog import Catalog, CatalogEntry
from gecko_core.storage.zoo.records import BY_DECISION, ModelRecord
from gecko_core.vision.features import Features
from gecko_core.vision.labels import COCO_CLASSES
from tests.harness.worlds import World
from tests.harness.zoos import learned


class School(World):
    def __init__(self, cap=1, **nodes):
        classes = {
            "big": DeviceClass(max_streams=20),
            "tight": DeviceClass(max_streams=4, memory_mib=400),
        }
        super().__init__(classes, **nodes or {"a": "big"})
        self.records, self.examples, self.steps_left, self.called = {}, {}, {}, []
        self.best, self.down, self.damaged = "generic", False, set()
        self.findings = {}
        self.caller = FunctionCaller(
            self._answer, lambda: None, max_retrainings=cap, clock=lambda: self.now_s
        )

    def teach(self, name, stage="Promoted", classes=COCO_CLASSES, **fields):
        self.records[name] = ModelRecord(
            name=name,
            sha256="1" * 64,
            classes=classes,
            created_s=0,
            parent="generic",
            learned=learned(**fields),
            stage=stage,
        )

    def decide(self, name, decision):
        model = self.state.models[name]
        self.state.put(
            model.model_copy(update={"spec": model.spec.model_copy(update={"decision": decision})})
        )

    def model(self, camera="gate"):
        return self.binding(camera).owner.model

    def step(self, seconds=1.0):
        self.state.learning = self.caller.state()
        result = super().step(seconds)
        self.caller.start(result.calls)
        self.caller.wait()
        return result

    def _live(self, pod, simulated):
        super()._live(pod, simulated)
        if not (beat := self.state.heartbeats.get(pod.name)):
            return
        streams, faults = dict(beat.report.streams), {}
        for each in simulated.assignment.streams:
            if each.learned and each.learned.name in self.damaged:
                faults[each.learned.name] = Fault(reason="ModelInvalid", message="damaged")
            if each.learning and each.binding_uid in streams:
                choices = each.learning.choices
                ask = choices and SelectionTrigger(
                    id=f"{pod.name}{choices}", cause="Start", features=Features(roots={})
                )
                report = LearningReport(ask=ask, examples=self.examples.get(each.camera.name, 0))
                streams[each.binding_uid] = streams[each.binding_uid].model_copy(
                    update={"learning": report} | ({"learned": None} if faults else {})
                )
        self.state.heartbeats[pod.name] = replace(
            beat,
            report=beat.report.model_copy(update={"streams": streams, "learned_faults": faults}),
        )

    def _answer(self, request):
        self.called.append((self.now_s, request))
        if self.down:
            raise GeckoError("HTTP 503")
        if isinstance(request, SelectRequest):
            best = self.best.format(camera=request.binding.name.removesuffix("-0"))
            return Selection(
                id=request.id,
                model=best if best in request.candidates else request.generic,
                basis="Predictor",
            )
        if isinstance(request, CatalogRequest):
            for name, stage in request.decisions.items():
                self.records[name] = self.records[name].model_copy(
                    update={"stage": stage, "note": BY_DECISION}
                )
            weights = Weights(uri="s3://zoo/a.onnx", sha256="1" * 64)
            return Catalog(
                models=[
                    CatalogEntry(record=each, weights=weights) for each in self.records.values()
                ],
                findings=self.findings,
            )
        camera = request.camera.name
        if "dog" in request.classes:
            return Progress(
                step="Done", outcome=Outcome(message="no dog", failed=True, classes=request.classes)
            )
        self.steps_left[camera] = self.steps_left.get(camera, 5) - 1
        if self.steps_left[camera]:
            return Progress(step="Training")
        self.examples[camera] = 0
        return Progress(step="Done", outcome=Outcome(message="no clear gain"))

    def retrainings(self):
        return [
            (at_s, each.camera.name)
            for at_s, each in self.called
            if isinstance(each, RetrainRequest)
        ]
