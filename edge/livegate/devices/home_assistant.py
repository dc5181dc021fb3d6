"""The door as a device in Home Assistant's MQTT discovery."""

from importlib.metadata import version
from typing import Any

from livegate.devices.broker import Broker

# The state that each event of the door contact leads to.
DOOR_STATES = {"opened": "open", "closed": "closed", "forced": "forced", "held_open": "held_open"}


def describe_door(broker: Broker, door: str, event_types: list[str], *, has_contact: bool) -> dict[str, Any]:
    """No lock entity: it would get round both checks, and claim a state that nothing here can sense."""

    def entity(platform: str, name: str, topic: str, value: str, **more: Any) -> dict[str, Any]:
        return {
            "platform": platform,
            "name": name,
            "state_topic": f"{broker.root}/{topic}",
            "value_template": "{{ " + value + " }}",
            "json_attributes_topic": f"{broker.root}/{topic}",
            **more,
        }

    components = {
        "event": {
            "platform": "event",
            "name": "Event",
            "state_topic": f"{broker.root}/event",
            "event_types": event_types,
        },
        "problem": entity(
            "binary_sensor", "Problem", "health", "'OFF' if value_json.ok else 'ON'", device_class="problem"
        ),
        "last_entry": entity("sensor", "Last entry", "last_entry", "value_json.time", device_class="timestamp"),
        "last_member": entity("sensor", "Last member", "last_entry", "value_json.member"),
        "last_refusal": entity("sensor", "Last refusal", "last_refusal", "value_json.time", device_class="timestamp"),
    }
    if has_contact:
        states = list(DOOR_STATES.values())
        components["door"] = entity("sensor", "Door", "door", "value_json.state", device_class="enum", options=states)
    return {
        "device": {"identifiers": [f"livegate_{door}"], "name": f"livegate {door}", "model": "livegate"},
        "origin": {"name": "livegate", "sw_version": version("livegate")},
        "availability_topic": broker.availability_topic,
        "components": {key: {**each, "unique_id": f"livegate_{door}_{key}"} for key, each in components.items()},
    }
