"""The plan while it is being made: the scratch state that the planner's steps share."""

from collections import defaultdict
from dataclasses import dataclass

from gecko_core.api import StreamBinding
from gecko_core.api.base import Key
from gecko_core.api.binding import Handover, Owner
from gecko_core.planner.memory import Memory
from gecko_core.planner.needs import Need, Resolution
from gecko_core.planner.pods import PodView
from gecko_core.planner.result import Notice
from gecko_core.planner.snapshot import Pod, Snapshot
from gecko_core.sync import Fault, StreamReport

AVOID_S = 60.0


@dataclass(eq=False)
class StreamDraft:
    key: Key
    need: Need
    binding: StreamBinding | None
    owner: Owner | None = None
    epoch: int = 0
    handover: Handover | None = None
    waiting: Fault | None = None

    @property
    def uid(self) -> str:
        return self.binding.metadata.uid if self.binding else ""

    @property
    def priority(self) -> int:
        return max(query.spec.priority for query in self.need.queries)

    @property
    def pod(self) -> str | None:
        """Where it is, or will be once its handover is done."""
        return self.handover.to if self.handover else self.owner.pod if self.owner else None

    def give_to(self, pod: Pod) -> None:
        self.owner, self.handover = Owner(pod=pod.name, node=pod.node, model=pod.model), None


class Draft:
    def __init__(
        self,
        snapshot: Snapshot,
        memory: Memory,
        now_s: float,
        resolution: Resolution,
        pods: dict[str, PodView],
    ) -> None:
        self.snapshot, self.memory, self.now_s = snapshot, memory, now_s
        self.resolution, self.pods = resolution, pods
        self.new_pods: list[Pod] = []
        self.notices: list[Notice] = []
        self.streams: dict[Key, StreamDraft] = {}
        for key, need in resolution.needs.items():
            stream = self.streams[key] = StreamDraft(
                key, need, snapshot.bindings.get(key), waiting=need.fault
            )
            if stream.binding:
                status = stream.binding.status
                stream.owner, stream.epoch, stream.handover = (
                    status.owner,
                    status.epoch,
                    status.handover,
                )
        memory.avoid_until_s = {
            place: until_s for place, until_s in memory.avoid_until_s.items() if until_s > now_s
        }
        for view in pods.values():
            if view.state == "Failing" or (
                view.state == "Dead" and not (view.report and view.report.leaving)
            ):
                self.avoid(view.pod)

    def avoid(self, pod: Pod) -> None:
        self.memory.avoid_until_s[pod.model, pod.node] = self.now_s + AVOID_S

    def report_of(self, stream: StreamDraft, pod: str | None) -> StreamReport | None:
        view = self.pods.get(pod or "")
        return (
            view.report.streams.get(stream.uid)
            if view and view.report and view.state == "Serving"
            else None
        )

    def streams_by_pod(self) -> defaultdict[str, list[StreamDraft]]:
        """A stream that is moving counts at its destination."""
        grouped = defaultdict(list)
        for stream in self.streams.values():
            if stream.pod:
                grouped[stream.pod].append(stream)
        return grouped

    def tell_of_model(
        self, model: str, reason: str, message: str, *, warning: bool = False
    ) -> None:
        if model in self.snapshot.models:
            self.notices.append(Notice(self.snapshot.models[model], reason, message, warning))

    def tell_of_stream(
        self, stream: StreamDraft, reason: str, message: str, *, warning: bool = False
    ) -> None:
        if stream.binding:
            self.notices.append(Notice(stream.binding, reason, message, warning))
