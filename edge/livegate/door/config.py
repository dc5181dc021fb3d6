"""The door's settings, as they stand in the TOML file (docs/configuration.md)."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from livegate.door.rules import RULES
from livegate.door.secret import Secret

FORMAT_VERSION = 1
MIN_FPS, MAX_FPS = 0.1, 240
_MIN_KEY_CHARS = 16

Pin = Annotated[int, Meta(ge=0, le=511)]
Pixel = Annotated[int, Meta(ge=120, le=4096)]
Pulse = Annotated[float, Meta(ge=0.05, le=30)]
Rotation = Literal[0, 90, 180, 270]
Text = Annotated[str, Meta(max_length=200)]
Timeout = Annotated[float, Meta(ge=0.1, le=RULES.grant_s)]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Choice(Section, frozen=True, kw_only=True, tag_field="kind"):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class CameraConfig(Section, frozen=True, kw_only=True):
    # Secret, because an RTSP address holds the camera's password.
    source: Secret | None = None
    width_px: Pixel = 640
    height_px: Pixel = 480
    fps: Annotated[float, Meta(ge=MIN_FPS, le=MAX_FPS)] = 20
    rotation_deg: Rotation = 0
    mirror: bool = False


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


class AnyoneConfig(Choice, frozen=True, kw_only=True, tag="anyone"):
    pass


class ContactConfig(Choice, frozen=True, kw_only=True, tag="contact"):
    pin: Pin
    chip: Path | None = None
    active_low: bool = True


class HookAuthoriserConfig(Choice, frozen=True, kw_only=True, tag="hook"):
    function: str
    timeout_s: Timeout = 3


class MqttAuthoriserConfig(Choice, frozen=True, kw_only=True, tag="mqtt"):
    key: Secret
    timeout_s: Timeout = RULES.grant_s
    send_face: bool = False

    def __post_init__(self) -> None:
        _require_long("key", self.key)


def _require_long(name: str, secret: Secret) -> None:
    if len(secret.reveal()) < _MIN_KEY_CHARS:
        raise ValueError(f"`{name}` needs {_MIN_KEY_CHARS} characters or more (make one with openssl rand -hex 32)")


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
        if not _is_host(self.host):
            raise ValueError("`host` must be a name or an address alone, with no scheme, user or port")
        if self.prefix[0] == "$" or {"+", "#"} & set(self.prefix) or not self.prefix.isprintable():
            raise ValueError("`prefix` cannot start with $, or hold +, # or control characters")
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("certificates are given, but `tls` is false")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")
        if self.password and not self.username:
            raise ValueError("`password` needs `username`")


def _is_host(text: str) -> bool:
    try:
        name = text.encode("idna").decode()
    except UnicodeError:
        return False
    return bool(name) and name.count(":") != 1 and all(char.isalnum() or char in ".-_:%" for char in name)


class AuditConfig(Section, frozen=True, kw_only=True):
    path: Path
    max_mb: Annotated[float, Meta(ge=0.001, le=1000)] = 10
    keep: Annotated[int, Meta(ge=1, le=100)] = 5
    required: bool = False


class HooksConfig(Section, frozen=True, kw_only=True):
    on_event: tuple[str, ...] = ()


class Texts(Section, frozen=True, kw_only=True):
    """The kiosk's prompts. The first line of each is its heading."""

    idle: Text = "Hello\nPlease look at the camera"
    too_small: Text = "Come closer\nBring your face into the oval"
    too_close: Text = "Step back a little\nFit your face inside the oval"
    cut_off: Text = "Move to the middle\nBring your face into the oval"
    tilted: Text = "Hold your head upright\nLook straight at the camera"
    too_dark: Text = "Too dark\nTurn towards the light"
    overexposed: Text = "Too bright\nMove out of the direct light"
    no_colour: Text = "More light, please\nThe camera sees no colour"
    blurred: Text = "Hold still\nThe picture is blurred"
    unclear: Text = "Show your whole face\nLook straight at the camera"
    torn: Text = "One moment\nThe camera's picture is incomplete"
    multiple_faces: Text = "One at a time\nOthers, please stand back"
    badge: Text = "Present your badge\nKeep looking at the camera"
    checking: Text = "One moment\nKeep looking at the camera"
    welcome: Text = "Welcome\nPlease come in"
    live: Text = "Live face\nThe check is complete"
    step_away: Text = "All done\nStep away to start again"
    refused: Text = "Not accepted\nStep away, then try again"
    wait: Text = "Please wait\nTry again in a minute"
    unavailable: Text = "Out of service\nPlease use another way in"


class KioskConfig(Section, frozen=True, kw_only=True):
    address: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8080
    token: Secret | None = None
    names: tuple[str, ...] = ()
    texts: Texts = Texts()

    def __post_init__(self) -> None:
        try:
            local = ip_address(self.address).is_loopback
        except ValueError:
            raise ValueError('`address` must be an IP address alone, such as "127.0.0.1" or "0.0.0.0"') from None
        if self.token:
            _require_long("token", self.token)
        elif not local:
            raise ValueError("an `address` beyond loopback needs a `token`, since the page shows the camera")
        if not all(name.isascii() and _is_host(name) for name in self.names):
            raise ValueError("each of `names` must be a host name alone, in ASCII, with no scheme or port")


RelayConfig = LedRelayConfig | GpiodRelayConfig | SimulatedRelayConfig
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
