"""The door's settings, as they stand in the TOML file (docs/configuration.md)."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from livegate.access.members_settings import MembersConfig
from livegate.access.settings import AnyoneConfig, HookAuthoriserConfig, MqttAuthoriserConfig
from livegate.devices.input_settings import DoorContactConfig, PinConfig, SwitchConfig, WiegandConfig
from livegate.devices.settings import AlarmConfig, AuditConfig, CameraConfig, ContactConfig, MqttConfig, RelayConfig
from livegate.settings import Section
from livegate.web.settings import KioskConfig, ManagerConfig

FORMAT_VERSION = 1


class HooksConfig(Section, frozen=True, kw_only=True):
    on_event: tuple[str, ...] = ()


AuthoriserConfig = AnyoneConfig | ContactConfig | HookAuthoriserConfig | MqttAuthoriserConfig | MembersConfig


class Config(Section, frozen=True, kw_only=True):
    format_version: Annotated[int, Meta(ge=1)] = FORMAT_VERSION
    name: Annotated[str, Meta(max_length=64)] = "door"
    model: Path | None = None
    accelerator: str = "cpu"
    cpu_fallback: bool = False
    state_dir: Path | None = None
    camera: CameraConfig = CameraConfig()
    authoriser: AuthoriserConfig | None = None
    relay: RelayConfig | None = None
    alarm: AlarmConfig | None = None
    wiegand: WiegandConfig | None = None
    door_contact: DoorContactConfig | None = None
    exit_button: SwitchConfig | None = None
    mqtt: MqttConfig | None = None
    audit: AuditConfig | None = None
    hooks: HooksConfig = HooksConfig()
    kiosk: KioskConfig | None = None
    manager: ManagerConfig | None = None

    def __post_init__(self) -> None:
        if not (self.name.isascii() and self.name.replace("-", "").replace("_", "").isalnum()):
            raise ValueError("`name` goes into topics, so it may hold only A-Z, a-z, 0-9, - and _")
        if self.relay and not self.authoriser:
            raise ValueError(
                "[relay] needs an [authoriser], since a live stranger must not get in. "
                'To open for every live face, give it kind = "anyone"'
            )
        if isinstance(self.authoriser, MqttAuthoriserConfig) and not self.mqtt:
            raise ValueError('[authoriser] kind = "mqtt" needs an [mqtt] section')
        if bool(self.wiegand) != bool(self.members and self.members.needs_badge):
            raise ValueError('[wiegand] and an [authoriser] with require = "face+badge" need each other')
        if self.manager and not self.members:
            raise ValueError('[manager] needs an [authoriser] with kind = "members"')
        if self.exit_button and not self.door_contact:
            raise ValueError("[exit_button] only tells a [door_contact] that an opening has leave, so it needs one")
        users: dict[tuple[Path | None, int], str] = {}
        for name, switch in self.pins():
            if first := users.get((switch.chip, switch.pin)):
                raise ValueError(f"[{first}] and [{name}] both use pin {switch.pin}")
            users[switch.chip, switch.pin] = name

    @property
    def members(self) -> MembersConfig | None:
        return self.authoriser if isinstance(self.authoriser, MembersConfig) else None

    def pins(self) -> list[tuple[str, PinConfig]]:
        """Every pin that is used, with the name of its section."""
        names = "relay", "alarm", "authoriser", "door_contact", "exit_button"
        pins = [(name, section) for name in names if hasattr(section := getattr(self, name), "pin")]
        if reader := self.wiegand:
            pins += [("wiegand", SwitchConfig(pin=pin, chip=reader.chip)) for pin in (reader.d0_pin, reader.d1_pin)]
        return pins
