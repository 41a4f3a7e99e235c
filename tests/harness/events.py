"""Events and shipments, as a pod would make them."""

from datetime import datetime, timezone
from itertools import pairwise

from gecko_core.api.base import Key
from gecko_core.protocol.events import Batch, Claim, Event, EventData
from gecko_core.protocol.measurements import Measurement, Span, Transit


def event(number, time_s=None, kind="appeared", snapshot=False, **fields):
    data = {
        "namespace": "default",
        "query": "people",
        "camera": "gate",
        "rule": "Present",
        "model": "test",
        "label": "person",
    }
    place = {
        "box": (10, 10, 50, 90),
        "width": 640,
        "height": 360,
        "score": 0.9,
        "track": f"t-1-{number}",
    }
    data = EventData(**data | place | fields, snapshot=f"{number:032x}.jpg" if snapshot else None)
    return Event(
        id=f"{number:032x}",
        source=f"/namespaces/{data.namespace}/videoqueries/{data.query}",
        type=f"video.gecko.{kind}",
        subject=data.camera,
        time=datetime.fromtimestamp(time_s, timezone.utc) if time_s else datetime.now(timezone.utc),
        data=data,
    )


def batch(*events, jpeg=b"\xff\xd8", **fields):
    data = events[0].data
    return Batch(
        claim=Claim(binding_uid=data.camera, epoch=1, time_s=0),
        camera=Key(data.namespace, data.camera),
        events=events,
        snapshots={each.data.snapshot: jpeg for each in events if each.data.snapshot},
        **fields,
    )


def transit(time_s, direction="In", label="person", **fields):
    id_ = f"{time_s} {direction} {label}"
    return Transit(
        **{"id": id_, "track": id_} | fields, time_s=time_s, direction=direction, label=label
    )


def measured(start_s, end_s, *transits, occupants=0, camera="gate", namespace="default", **fields):
    """A batch that has watched a zone between these times."""
    cuts = [start_s, *range(int(start_s // 60 + 1) * 60, int(end_s), 60), end_s]
    spans = [
        Span(start_s=a, end_s=b, occupant_s=occupants * (b - a), peak=occupants)
        for a, b in pairwise(cuts)
    ]
    place = {"query": "people", "place": "door", "shape": "zone", "directions": ("In",)}
    measurement = Measurement(**place | fields, spans=spans, transits=transits, occupants=occupants)
    return Batch(
        claim=Claim(binding_uid=camera, epoch=1, time_s=0),
        camera=Key(namespace, camera),
        measurements=[measurement],
    )


def shipment(*batches):
    return f"[{','.join(each.model_dump_json() for each in batches)}]"
