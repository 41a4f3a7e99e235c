"""Events and shipments, as a pod would make them."""

from datetime import datetime, timezone

from gecko_core.api.base import Key
from gecko_core.protocol.events import Batch, Claim, Event, EventData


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


def shipment(*batches):
    return f"[{','.join(each.model_dump_json() for each in batches)}]"
