"""The door's settings, as they stand in the TOML file (docs/configuration.md)."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from livegate.access.settings import AnyoneConfig, HookAuthoriserConfig, MqttAuthoriserConfig
from livegate.devices.settings import AlarmConfig, AuditConfig, CameraConfig, ContactConfig, MqttConfig, RelayConfig
from livegate.settings import Section
from livegate.web.settings import KioskConfig

FORMAT_VERSION = 1


class HooksConfig(Section, frozen=True, kw_only=True):
    on_event: tuple[str, ...] = ()


AuthoriserConfig = AnyoneConfig | ContactConfig | HookAuthoriserConfig | MqttAuthoriserConfig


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
    mqtt: MqttConfig | None = None
    audit: AuditConfig | None = None
    hooks: HooksConfig = HooksConfig()
    kiosk: KioskConfig | None = None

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
        users: dict[tuple[Path | None, int], str] = {}
        for name in ("relay", "alarm", "authoriser"):
            section = getattr(self, name)
            if hasattr(section, "pin") and (first := users.setdefault((section.chip, section.pin), name)) != name:
                raise ValueError(f"[{first}] and [{name}] both use pin {section.pin}")
