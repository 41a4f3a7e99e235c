"""Home Assistant's MQTT discovery: a device for each camera, with three entities for each query."""

import json
from collections.abc import Sequence
from typing import get_args

from gecko_core.names import digest
from gecko_core.protocol.console_sync import SinkAssignment
from gecko_core.protocol.events import ALERTS, TYPE_PREFIX, Transition

_ALERT_S = 30
_TYPE = f"value_json.type[{len(TYPE_PREFIX)}:]"


def announcements(
    assignment: SinkAssignment, dropped: Sequence[str], root: str, status: str
) -> dict[str, str]:
    """Retained messages by topic. An empty one removes its entity."""
    messages = {}
    for camera in (*dropped, *assignment.cameras):
        device = f"gecko_{digest(assignment.query.namespace, camera)}"
        for component, own in _entities(assignment.query.name, f"{root}/{camera}/events").items():
            unique_id = f"{device}_{digest(assignment.query.name)}_{component}"
            config = own | {
                "unique_id": unique_id,
                "availability_topic": status,
                "qos": 1,
                "device": {"identifiers": [device], "name": camera, "manufacturer": "Gecko"},
                "origin": {"name": "Gecko"},
            }
            messages[f"homeassistant/{component}/{unique_id}/config"] = (
                json.dumps(config) if camera in assignment.cameras else ""
            )
    return messages


def _entities(query: str, topic: str) -> dict[str, dict[str, object]]:
    return {
        "event": {
            "name": query,
            "state_topic": topic,
            "event_types": get_args(Transition),
            "value_template": f"{{{{ dict(value_json.data, event_type={_TYPE}) | tojson }}}}",
        },
        "binary_sensor": {
            "name": f"{query} alert",
            "device_class": "motion",
            "state_topic": topic,
            "value_template": f"{{{{ 'ON' if {_TYPE} in {list(ALERTS)} else '' }}}}",
            "off_delay": _ALERT_S,
        },
        "image": {
            "name": f"{query} snapshot",
            "url_topic": topic,
            "url_template": "{{ value_json.data.snapshotUrl | default('') }}",
        },
    }
