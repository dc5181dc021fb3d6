"""Events, health and Home Assistant's discovery, over MQTT."""

import json
import threading
from importlib.metadata import version
from typing import Any

from paho.mqtt.client import MQTTMessage

from livegate.devices.broker import Broker
from livegate.devices.health import Health
from livegate.door.events import EVENT_NAMES, Attempt, Event, Fault, Recovered, Unlocking, Waiting
from livegate.vision.result import Verdict

_UNLOCKED = "unlocked"
# An attempt goes by its outcome, which is what an automation triggers on.
EVENT_TYPES = [_UNLOCKED, *Verdict, *(name for name in EVENT_NAMES if name != "attempt")]


def _event_type(event: Event) -> str:
    if isinstance(event, Attempt):
        return _UNLOCKED if event.unlocked else event.verdict
    return event.as_dict()["event"]


def _could_open_a_door(event: Event) -> bool:
    return isinstance(event, Waiting | Unlocking) or (isinstance(event, Attempt) and event.verdict is Verdict.LIVE)


class MqttReports:
    def __init__(self, broker: Broker, door: str, health: Health, *, home_assistant: bool) -> None:
        self._broker, self._health = broker, health
        self._event_topic, self._health_topic = f"{broker.root}/event", f"{broker.root}/health"
        self._dropped = 0
        self._health_lock = threading.Lock()
        self._discovery = None
        if home_assistant:
            self._discovery = f"homeassistant/device/livegate_{door}/config", json.dumps(self._describe(door))
            broker.listen("homeassistant/status", self._on_status)
        broker.on_each_connection(self._greet)

    def publish(self, event: Event) -> None:
        send = self._broker.send_now if _could_open_a_door(event) else self._broker.send_eventually
        self._dropped += not send(self._event_topic, json.dumps({"event_type": _event_type(event), **event.as_dict()}))
        if isinstance(event, Fault | Recovered):
            self._publish_health()

    def _publish_health(self) -> None:
        # Two threads come here, and the older state must not be the one that is retained.
        with self._health_lock:
            faults = self._health.faults()
            state = {"ok": not faults, "faults": faults, "dropped_events": self._dropped}
            self._broker.send_now(self._health_topic, json.dumps(state), retain=True)

    def _greet(self) -> None:
        # Not retained, so that a door that is taken down leaves no ghost behind.
        if self._discovery:
            self._broker.send_now(*self._discovery)
        self._publish_health()

    def _on_status(self, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._greet()

    def _describe(self, door: str) -> dict[str, Any]:
        """No lock entity: it would get round both checks, and claim a state that nothing here can sense."""
        components: dict[str, dict[str, Any]] = {
            "event": {
                "platform": "event",
                "name": "Event",
                "state_topic": self._event_topic,
                "event_types": EVENT_TYPES,
            },
            "problem": {
                "platform": "binary_sensor",
                "name": "Problem",
                "device_class": "problem",
                "state_topic": self._health_topic,
                "value_template": "{{ 'OFF' if value_json.ok else 'ON' }}",
                "json_attributes_topic": self._health_topic,
            },
        }
        return {
            "device": {"identifiers": [f"livegate_{door}"], "name": f"livegate {door}", "model": "livegate"},
            "origin": {"name": "livegate", "sw_version": version("livegate")},
            "availability_topic": self._broker.availability_topic,
            "components": {
                key: {**entity, "unique_id": f"livegate_{door}_{key}"} for key, entity in components.items()
            },
        }
