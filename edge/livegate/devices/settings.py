"""The devices' sections of the configuration. They stand apart, so that reading them loads no driver."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from livegate.secret import Secret
from livegate.settings import Choice, Section, is_host

MIN_FPS, MAX_FPS = 0.1, 240
MAX_KEPT_LOGS = 100

Pin = Annotated[int, Meta(ge=0, le=511)]
Pixel = Annotated[int, Meta(ge=120, le=4096)]
Pulse = Annotated[float, Meta(ge=0.05, le=30)]
Rotation = Literal[0, 90, 180, 270]
Mains = Literal[50, 60]


class CameraConfig(Section, frozen=True, kw_only=True):
    # Secret, because an RTSP address holds the camera's password.
    source: Secret | None = None
    width_px: Pixel = 640
    height_px: Pixel = 480
    fps: Annotated[float, Meta(ge=MIN_FPS, le=MAX_FPS)] = 20
    rotation_deg: Rotation = 0
    mirror: bool = False
    # For a Pi camera only.
    focus_m: Annotated[float, Meta(ge=0.1, le=10)] = 0.6
    mains_hz: Mains | None = None
    meter_face: bool = True


class RelayChoice(Choice, frozen=True, kw_only=True):
    pulse_s: Pulse = 3
    allow_recording: bool = False


class LedRelayConfig(RelayChoice, frozen=True, kw_only=True, tag="led"):
    led: Path = Path("/sys/class/leds/door")


class GpiodRelayConfig(RelayChoice, frozen=True, kw_only=True, tag="gpiod"):
    pin: Pin
    chip: Path | None = None
    active_low: bool = False
    hardware_timer: bool = False


class SimulatedRelayConfig(RelayChoice, frozen=True, kw_only=True, tag="simulated"):
    pass


class AlarmConfig(Section, frozen=True, kw_only=True):
    pin: Pin
    chip: Path | None = None
    active_low: bool = False
    pulse_s: Pulse = 2


class ContactConfig(Choice, frozen=True, kw_only=True, tag="contact"):
    pin: Pin
    chip: Path | None = None
    active_low: bool = True


class MqttConfig(Section, frozen=True, kw_only=True):
    host: str
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    tls: bool = True
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    username: Annotated[str, Meta(max_length=1024)] | None = None
    password: Secret | None = None
    prefix: Annotated[str, Meta(min_length=1, max_length=200)] = "livegate"
    home_assistant: bool = False

    def __post_init__(self) -> None:
        if not is_host(self.host):
            raise ValueError("`host` must be a name or an address alone, with no scheme, user or port")
        if self.prefix[0] == "$" or {"+", "#"} & set(self.prefix) or not self.prefix.isprintable():
            raise ValueError("`prefix` cannot start with $, or hold +, # or control characters")
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("certificates are given, but `tls` is false")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")
        if self.password and not self.username:
            raise ValueError("`password` needs `username`")


class AuditConfig(Section, frozen=True, kw_only=True):
    path: Path
    max_mb: Annotated[float, Meta(ge=0.001, le=1000)] = 10
    keep: Annotated[int, Meta(ge=1, le=MAX_KEPT_LOGS)] = 5
    required: bool = False


RelayConfig = LedRelayConfig | GpiodRelayConfig | SimulatedRelayConfig
