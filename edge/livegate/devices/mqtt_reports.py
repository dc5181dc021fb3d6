"""Events, health and the states that Home Assistant shows, over MQTT."""

import json
import threading
from typing import Any

from paho.mqtt.client import MQTTMessage

from livegate.devices.broker import Broker
from livegate.devices.health import Health
from livegate.devices.home_assistant import DOOR_STATES, describe_door
from livegate.door.events import EVENT_NAMES, Attempt, Event, Fault, Reason, Recovered, Unlocking, Waiting
from livegate.vision.result import Verdict

_UNLOCKED, _DENIED = "unlocked", "denied"
# An attempt goes by its outcome, which is what an automation triggers on.
EVENT_TYPES = [_UNLOCKED, _DENIED, *Verdict, *(name for name in EVENT_NAMES if name != "attempt")]


def _event_type(event: Event) -> str:
    if not isinstance(event, Attempt):
        return event.as_dict()["event"]
    if event.verdict is Verdict.LIVE and event.reason not in (None, Reason.ALREADY_OPEN):
        return _DENIED
    return _UNLOCKED if event.unlocked else event.verdict


def _could_open_a_door(event: Event) -> bool:
    return isinstance(event, Waiting | Unlocking) or (isinstance(event, Attempt) and event.verdict is Verdict.LIVE)


class MqttReports:
    def __init__(
        self, broker: Broker, door: str, health: Health, *, home_assistant: bool, has_contact: bool = False
    ) -> None:
        """`has_contact` says that a door contact is fitted."""
        self._broker, self._health = broker, health
        self._dropped = 0
        # Two threads publish states, and the older one must not be the one that is retained.
        self._state_lock = threading.Lock()
        # By topic. The door's starts as unknown, or the broker would keep the last run's.
        self._states: dict[str, dict[str, Any]] = {"door": {"state": None}} if home_assistant and has_contact else {}
        self._discovery = None
        if home_assistant:
            described = describe_door(broker, door, EVENT_TYPES, has_contact=has_contact)
            self._discovery = f"homeassistant/device/livegate_{door}/config", json.dumps(described)
            broker.listen("homeassistant/status", self._on_status)
        broker.on_each_connection(self._greet)

    def publish(self, event: Event) -> None:
        send = self._broker.send_now if _could_open_a_door(event) else self._broker.send_eventually
        message = {"event_type": _event_type(event), **event.as_dict()}
        self._dropped += not send(f"{self._broker.root}/event", json.dumps(message))
        with self._state_lock:
            if isinstance(event, Fault | Recovered):
                self._retain_health()
            elif self._discovery:
                self._follow(message)

    def _follow(self, message: dict[str, Any]) -> None:
        """Home Assistant misses the events that come while it restarts, and finds these states afterwards."""
        kind = message["event_type"]
        if kind == _UNLOCKED or message.get("reason") == Reason.ALREADY_OPEN:
            self._retain("last_entry", {"time": message["time"], "member": message["member"]})
        elif kind in (_DENIED, Verdict.SPOOF):
            reason = message["reason"] if kind == _DENIED else kind
            self._retain("last_refusal", {"time": message["time"], "member": message["member"], "reason": reason})
        elif kind in DOOR_STATES and "door" in self._states:
            alarm_stands = kind == "opened" and self._states["door"]["state"] in ("forced", "held_open")
            if not alarm_stands:
                self._retain("door", {"state": DOOR_STATES[kind]})

    def _retain(self, topic: str, state: dict[str, Any]) -> None:
        self._states[topic] = state
        self._broker.send_now(f"{self._broker.root}/{topic}", json.dumps(state), retain=True)

    def _retain_health(self) -> None:
        faults = self._health.faults()
        self._retain("health", {"ok": not faults, "faults": faults, "dropped_events": self._dropped})

    def _greet(self) -> None:
        # Retained, so that Home Assistant listens from its first moment. Deleting the device there clears it.
        if self._discovery:
            self._broker.send_now(*self._discovery, retain=True)
        with self._state_lock:
            for topic in self._states.keys() - {"health"}:
                self._retain(topic, self._states[topic])
            self._retain_health()

    def _on_status(self, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._greet()
