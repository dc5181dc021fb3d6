"""The sections of the configuration for a badge reader, a door contact and an exit button."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from livegate.devices.settings import AlarmConfig, ContactConfig, GpiodRelayConfig, Pin
from livegate.settings import Section


class WiegandConfig(Section, frozen=True, kw_only=True):
    d0_pin: Pin
    d1_pin: Pin
    chip: Path | None = None


class SwitchConfig(Section, frozen=True, kw_only=True):
    pin: Pin
    chip: Path | None = None
    active_low: bool = True


class DoorContactConfig(SwitchConfig, frozen=True, kw_only=True):
    """Active while the door is shut, so a cut wire reads as an open door."""

    held_open_s: Annotated[float, Meta(ge=1, le=86400)] = 30
    # By default only with an exit button, since otherwise everyone who leaves would seem to force the door.
    report_forced: bool | None = None


PinConfig = AlarmConfig | ContactConfig | GpiodRelayConfig | SwitchConfig
