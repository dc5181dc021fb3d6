"""Opening what a configuration names, and closing it in a safe order."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from livegate.access.authoriser import Authoriser
from livegate.access.hook import HookAuthoriser
from livegate.access.members_settings import MembersConfig
from livegate.access.settings import AnyoneConfig, HookAuthoriserConfig, MqttAuthoriserConfig
from livegate.devices.audit import append_event
from livegate.devices.health import Health
from livegate.devices.relays import Relay, open_relay
from livegate.devices.settings import AlarmConfig, AuditConfig, ContactConfig, MqttConfig
from livegate.devices.systemd import show_faults
from livegate.devices.worker import Worker
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Event, Forced, Part, Unlocking
from livegate.door.messages import DoorMoved, ExitButton, Recorded
from livegate.door.opening import Opening
from livegate.errors import DeviceError
from livegate.service.config import Config
from livegate.service.hooks import load_hook, tell_hooks
from livegate.service.loop import Sensor
from livegate.vision.result import Verdict

if TYPE_CHECKING:
    from livegate.access.members import MembersAuthoriser
    from livegate.devices.broker import Broker

_CLOSE_S = 1.0
# A recording runs ahead of slow hooks, which should still hear all of it.
_CLOSE_RECORDING_S = 15.0


class Threaded(Protocol):
    def check(self) -> None:
        """Raises DeviceError if only a restart can help."""

    def close(self, timeout_s: float) -> bool:
        """Gives whether its threads have ended."""


AnyThreaded = TypeVar("AnyThreaded", bound=Threaded)


class Wiring:
    """The relay, the authoriser and all that hears of events. paho and gpiod are imported only if they are used."""

    def __init__(self, config: Config, folder: Path | None, *, is_recording: bool) -> None:
        self._config, self._folder, self._is_recording = config, folder, is_recording
        # Hears whether an `unlocking` event has reached the disk, on the audit log's thread.
        self.on_recorded: Callable[[Recorded], None] = lambda recorded: None
        self.health = Health()
        self.relay: Relay | None = None
        self.authoriser: Authoriser | None = None
        self.members: MembersAuthoriser | None = None
        self.sensors: list[Sensor] = []
        self.opening: Opening | None = None
        self.broker: Broker | None = None
        self.sinks: list[Callable[[Event], object]] = []
        # Whether a thread would not end, which can keep Python from exiting.
        self.stuck = False
        self._checks: list[Callable[[], None]] = []
        self._pins, self._threads = ExitStack(), ExitStack()

    @property
    def policy(self) -> Policy:
        if isinstance(self._config.authoriser, AnyoneConfig):
            return Policy.ADMIT_ANYONE
        if isinstance(self._config.authoriser, ContactConfig):
            return Policy.AWAIT_BADGE
        if self._config.members and self._config.members.needs_badge:
            return Policy.AWAIT_BADGE_AND_REPLY
        return Policy.AWAIT_REPLY if self._config.authoriser else Policy.REPORT

    @property
    def record_first(self) -> bool:
        return bool(self._config.relay and self._config.audit and self._config.audit.required)

    def open(self) -> None:
        config = self._config
        # The relay first: it is idle from the earliest moment, and a second instance stops here.
        if config.relay:
            self.relay = open_relay(config.relay, self._pins)
            self._checks.append(self.relay.check)
        self.sinks.append(partial(show_faults, self.health))
        if config.alarm:
            self._open_alarm(config.alarm)
        if config.audit:
            audit = self.adopt(Worker(Part.AUDIT, partial(self._record, config.audit), self.health))
            # A recording's clock stands still, so its unlocks must not depend on the disk's speed.
            self.sinks.append(audit.do if self._is_recording and self.record_first else audit.submit)
        if hooks := [load_hook(name, self._folder, "hooks.on_event") for name in config.hooks.on_event]:
            self.add_slow_sink(Part.HOOK, partial(tell_hooks, hooks))
        if config.manager and config.members:
            from livegate.access.entries import EntryStore
            from livegate.service.entry_log import EntryLog

            store = EntryStore(config.members.entries_path, config.manager.keep_days)
            self.sinks.append(self.adopt(EntryLog(store, self.health)).record)
        if config.mqtt:
            self._prepare_broker(config.mqtt)
        self.authoriser = self._open_authoriser()
        if config.wiegand or config.door_contact or isinstance(config.authoriser, ContactConfig):
            self._open_sensors()
        if self.broker:
            self.broker.start()
            self.adopt(self.broker)

    def adopt(self, part: AnyThreaded) -> AnyThreaded:
        self._checks.append(part.check)
        self._threads.callback(self._close_threaded, part)
        return part

    def add_slow_sink(self, part: Part, sink: Callable[[Event], object]) -> None:
        self.sinks.append(self.adopt(Worker(part, sink, self.health)).submit)

    def emit(self, events: list[Event]) -> None:
        for event in events:
            for sink in self.sinks:
                sink(event)

    def check(self) -> None:
        for check in self._checks:
            check()

    def release_pins(self) -> None:
        self._pins.close()

    def close(self) -> None:
        with self._threads:
            self.release_pins()

    def _close_threaded(self, part: Threaded) -> None:
        self.stuck |= not part.close(_CLOSE_RECORDING_S if self._is_recording else _CLOSE_S)

    def _record(self, config: AuditConfig, event: Event) -> None:
        written = False
        try:
            append_event(config, event)
            written = True
        finally:
            if isinstance(event, Unlocking):
                self.on_recorded(Recorded(event.id, written))

    def _open_alarm(self, config: AlarmConfig) -> None:
        from livegate.devices.pins import PulsedPin

        pin = self._pins.enter_context(closing(PulsedPin(config)))

        def sound(event: Event) -> None:
            if isinstance(event, Forced) or (isinstance(event, Attempt) and event.verdict is Verdict.SPOOF):
                try:
                    pin.pulse()
                    self.health.recover(Part.ALARM)
                except DeviceError as error:
                    self.health.fail(Part.ALARM, str(error))

        self._checks.append(pin.check)
        self.sinks.append(sound)

    def _prepare_broker(self, config: MqttConfig) -> None:
        from livegate.devices.broker import Broker
        from livegate.devices.mqtt_reports import MqttReports

        self.broker = Broker(config, self._config.name, self.health)
        name, has_contact = self._config.name, bool(self._config.door_contact)
        reports = MqttReports(
            self.broker, name, self.health, home_assistant=config.home_assistant, has_contact=has_contact
        )
        self.sinks.append(reports.publish)

    def _open_sensors(self) -> None:
        from livegate.devices.pins import Contact, Switch
        from livegate.devices.wiegand import WiegandReader

        config, hold = self._config, self._threads.enter_context
        if isinstance(config.authoriser, ContactConfig):
            self.sensors.append(hold(closing(Contact(config.authoriser, self.health))).take)
        if config.wiegand:
            self.sensors.append(hold(closing(WiegandReader(config.wiegand, self.health))).take)
        if config.exit_button:
            button = hold(closing(Switch(config.exit_button)))
            self.sensors.append(lambda: [ExitButton(time_s, pressed) for time_s, pressed in button.take()])
        if contact := config.door_contact:
            reed = hold(closing(Switch(contact)))
            self.sensors.append(lambda: [DoorMoved(time_s, not shut) for time_s, shut in reed.take()])
            report_forced = bool(config.exit_button) if contact.report_forced is None else contact.report_forced
            self.opening = Opening(contact.held_open_s, report_forced=report_forced)

    def _open_authoriser(self) -> Authoriser | None:
        config, door = self._config.authoriser, self._config.name
        if isinstance(config, MembersConfig):
            from livegate.access.members import MembersAuthoriser

            self.members = self.adopt(MembersAuthoriser(config, self.health))
            return self.members
        if isinstance(config, HookAuthoriserConfig):
            hook = load_hook(config.function, self._folder, "authoriser.function")
            return self.adopt(HookAuthoriser(hook, door, config.timeout_s, self.health))
        if isinstance(config, MqttAuthoriserConfig) and self.broker:
            from livegate.access.mqtt import MqttAuthoriser

            return MqttAuthoriser(config, self.broker, door, self.health)
        return None
