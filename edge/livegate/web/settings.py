"""The `[kiosk]` and `[manager]` sections of the configuration."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from livegate.access.members_settings import MAX_KEEP_DAYS
from livegate.errors import ConfigError
from livegate.secret import Secret
from livegate.settings import Section, is_host, require_long

Text = Annotated[str, Meta(max_length=200)]
Port = Annotated[int, Meta(ge=0, le=65535)]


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


class SiteConfig(Section, frozen=True, kw_only=True):
    address: str = "127.0.0.1"
    port: Port = 8080
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        try:
            ip_address(self.address)
        except ValueError:
            raise ValueError('`address` must be an IP address alone, such as "127.0.0.1" or "0.0.0.0"') from None
        if not all(name.isascii() and is_host(name) for name in self.names):
            raise ValueError("each of `names` must be a host name alone, in ASCII, with no scheme or port")

    @property
    def is_local(self) -> bool:
        return ip_address(self.address).is_loopback


class KioskConfig(SiteConfig, frozen=True, kw_only=True):
    token: Secret | None = None
    greet_by_name: bool = True
    texts: Texts = Texts()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.token:
            require_long("token", self.token)
        elif not self.is_local:
            raise ValueError("an `address` beyond loopback needs a `token`, since the page shows the camera")


class ManagerConfig(SiteConfig, frozen=True, kw_only=True):
    port: Port = 8443
    cert_file: Path | None = None
    key_file: Path | None = None
    keep_days: Annotated[int, Meta(ge=1, le=MAX_KEEP_DAYS)] = 90

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")

    @property
    def uses_tls(self) -> bool:
        return bool(self.cert_file) or not self.is_local

    def check_certificate(self) -> None:
        if self.cert_file:
            import ssl

            try:
                # With no password OpenSSL would ask the terminal for one.
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.cert_file, self.key_file, password="")
            except OSError as error:
                problem = f"expected unencrypted PEM that the door's user can read, and got: {error.strerror}"
                raise ConfigError(f"manager.cert_file and key_file: {problem}") from error
