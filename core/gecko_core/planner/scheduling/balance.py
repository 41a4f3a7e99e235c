"""Moves streams that are already running: off pods that must go, and by FORK and JOIN (§III-C).

Three things keep FORK and JOIN from undoing each other. Each waits for its condition to last. A
JOIN must leave its target far below the load that would FORK. And after a FORK, a model does not
JOIN for minutes unless it has lost streams.
"""

from collections import Counter, defaultdict

from gecko_core.api.binding import MoveReason
from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.planner.pods import PodView
from gecko_core.planner.scheduling import handover
from gecko_core.planner.scheduling.demand import DROPPING, device_load, dropped_share
from gecko_core.planner.scheduling.fleet import LOW_MEMORY_MIB, Fleet, Nodes, is_short_of_memory
from gecko_core.planner.scheduling.placement import COMFORTABLE_LOAD, find_any_node, find_node

SATURATED_LOAD = 0.95
LOAD_AFTER_FORK = 0.7
LOAD_AFTER_JOIN = 0.6
FORK_AFTER_S = 10.0
JOIN_AFTER_S = 30.0
NO_JOIN_AFTER_FORK_S = 300.0


def vacate(builder: PlanBuilder, fleet: Fleet) -> None:
    for stream in sorted(builder.streams.values(), key=lambda each: -each.priority):
        if not stream.owner or stream.handover:
            continue
        view, node, model = (
            builder.pods[stream.owner.pod],
            fleet.node_of(stream),
            stream.desired.base,
        )
        allowed = (
            node is not None and fleet.matching(stream.desired.camera.spec.node_selector)[node]
        )
        reason = "Transfer" if view.pod.model != model else view.must_empty if allowed else "Drain"
        if not reason:
            continue
        if node is not None:
            fleet.remove(stream, node)
        among = fleet.eligible(stream)
        target = find_any_node(fleet, stream, among & ~fleet.avoided[model])
        # A working pod is better than none, while it is leaving anyway or its successor is broken.
        keep = allowed and (view.pod.terminating or fleet.avoided[model].any() or not among.any())
        if target is not None:
            _move(builder, fleet, stream, target, reason)
        elif keep and node is not None:
            fleet.add(stream, node)
        else:
            stream.owner = None  # there is no room to make before we break


def fork(builder: PlanBuilder, fleet: Fleet) -> None:
    unsettled = _unsettled_nodes(builder)
    counts = Counter(stream.desired.base for stream in builder.streams.values())
    serving: defaultdict[str, list[PodView]] = defaultdict(list)
    for view in builder.pods.values():
        if view.state == "Serving":
            serving[view.pod.node].append(view)
    for node, name in enumerate(fleet.names):
        if name in unsettled or not fleet.residents[node]:
            continue
        cause: str | None
        if limit := fleet.exceeded(node):
            cause = (
                f"{name} is past its limit of {limit} ({len(fleet.residents[node])} "
                f"of {fleet.max_streams(node)} streams)"
            )
        elif cause := _strain(name, serving[name]):
            # Strain from before a change of model or rate says nothing of what follows it.
            strain = "strain", name, fleet.work(node)
            if builder.memory.held_s(strain, builder.now_s) < FORK_AFTER_S:
                continue
        else:
            continue
        moved = _relieve(builder, fleet, node)
        for model in sorted({stream.desired.base for stream in moved}):
            own = [stream for stream in moved if stream.desired.base == model]
            builder.memory.forks[model] = builder.now_s, counts[model]
            builder.notify_model(model, "Fork", f"{cause}; {_moving(builder, own)}")


def join(builder: PlanBuilder, fleet: Fleet) -> None:
    unsettled, by_pod = _unsettled_nodes(builder), builder.streams_by_pod()
    counts = Counter(stream.desired.base for stream in builder.streams.values())
    builder.memory.forks = {
        model: (forked_s, streams)
        for model, (forked_s, streams) in builder.memory.forks.items()
        if builder.now_s < forked_s + NO_JOIN_AFTER_FORK_S and counts[model] >= streams
    }
    targets = {
        model: warm & ~fleet.avoided[model] & ~fleet.empty
        for model, warm in fleet.warm.items()
        if model not in builder.memory.forks and warm.sum() > 1
    }
    sources = [
        view.pod
        for view in builder.pods.values()
        if view.takes_streams and view.pod.model in targets and by_pod[view.pod.name]
    ]
    # Emptying the smallest devices first leaves the fewest in use. Every JOIN that is due or merely
    # possible is booked, so that no two count on the same room, or on each other's.
    for pod in sorted(
        sources,
        key=lambda pod: (fleet.max_streams(fleet.index[pod.node]), len(by_pod[pod.name]), pod.node),
    ):
        if pod.node in unsettled:
            continue
        node, streams = fleet.index[pod.node], by_pod[pod.name]
        others = targets[pod.model].copy()
        others[node] = False
        if not (places := _book_all(fleet, streams, others)):
            continue
        targets[pod.model] = others
        unsettled.update(fleet.names[place] for place in places)
        if (low_s := builder.memory.held_s(("joinable", pod.name), builder.now_s)) >= JOIN_AFTER_S:
            for stream, place in zip(streams, places, strict=True):
                handover.begin(builder, stream, fleet.pod_for(pod.model, place), "Join")
            cause = (
                f"for {low_s:.0f} s, the streams of {pod.node} have fitted "
                f"elsewhere at a load of {fleet.load[places].max():.0%}"
            )
            builder.notify_model(pod.model, "Join", f"{cause}; {_moving(builder, streams)}")


def _unsettled_nodes(builder: PlanBuilder) -> set[str]:
    """Nodes whose figures say little, as streams are starting, coming or going."""
    return {
        builder.pods[pod].pod.node
        for stream in builder.streams.values()
        if stream.owner and (stream.handover or not stream.owner.boot_id)
        for pod in stream.pods
    }


def _strain(node: str, views: list[PodView]) -> str | None:
    if any(is_short_of_memory(view) for view in views):
        return f"{node} has under {LOW_MEMORY_MIB} MiB of memory free"
    reports = [view.report for view in views if view.report and view.report.telemetry]
    load = device_load(reports) or 0
    dropped = max(map(dropped_share, reports), default=0)
    if dropped > DROPPING or load > SATURATED_LOAD:
        return f"arrivals outrun service on {node} (load {load:.0%}, {dropped:.0%} of due frames dropped)"
    return None


def _relieve(builder: PlanBuilder, fleet: Fleet, node: int) -> list[PlannedStream]:
    """Moves at least one stream, and then more until the node is comfortable."""
    moved: list[PlannedStream] = []
    for stream in sorted(
        (each for each in fleet.residents[node] if not each.handover),
        key=lambda each: (each.priority, -fleet.share(each, node), each.key),
    ):
        past_limit = fleet.exceeded(node)
        if moved and not past_limit and fleet.load[node] <= LOAD_AFTER_FORK:
            break
        if not past_limit and not _is_streaming(builder, stream):
            continue  # it is booked some load, but moving it would free none
        among = fleet.eligible(stream) & ~fleet.avoided[stream.desired.base]
        among[node] = False
        if past_limit:
            target = find_any_node(fleet, stream, among)
        else:
            target = find_node(fleet, stream, among, COMFORTABLE_LOAD)
        if target is None and fleet.load[node] - fleet.share(stream, node) > 1:
            target = find_node(fleet, stream, among, 1.0)  # a full device is better than this one
        if target is not None:
            fleet.remove(stream, node)
            _move(builder, fleet, stream, target, "Fork")
            moved.append(stream)
    # With nowhere to go, a hard limit still holds: the lowest priority waits.
    for stream in sorted(fleet.residents[node], key=lambda each: (each.priority, each.key)):
        if not (limit := fleet.exceeded(node)) or (
            limit == "memory" and _is_replacing_a_pod(builder, fleet.names[node])
        ):
            break
        fleet.remove(stream, node)
        stream.owner = None
    return moved


def _is_streaming(builder: PlanBuilder, stream: PlannedStream) -> bool:
    report = builder.report_of(stream, stream.pod)
    return report is not None and report.state == "Streaming"


def _is_replacing_a_pod(builder: PlanBuilder, node: str) -> bool:
    return any(view.must_empty and view.pod.node == node for view in builder.pods.values())


def _book_all(fleet: Fleet, streams: list[PlannedStream], among: Nodes) -> list[int]:
    """A node for each stream; or none at all."""
    places: list[int] = []
    for stream in streams:
        fits = among & fleet.eligible(stream) & fleet.room(stream, LOAD_AFTER_JOIN).all(axis=0)
        if not fits.any():
            for booked, place in zip(streams, places, strict=False):
                fleet.remove(booked, place)
            return []
        places.append(fleet.largest(fits))
        fleet.add(stream, places[-1])
    return places


def _move(
    builder: PlanBuilder, fleet: Fleet, stream: PlannedStream, node: int, reason: MoveReason
) -> None:
    handover.begin(builder, stream, fleet.pod_for(stream.desired.base, node), reason)
    fleet.add(stream, node)


def _moving(builder: PlanBuilder, streams: list[PlannedStream]) -> str:
    nodes = sorted({builder.pods[stream.pod].pod.node for stream in streams if stream.pod})
    return f"moving {len(streams)} stream{'s' * (len(streams) > 1)} to {', '.join(nodes)}"
