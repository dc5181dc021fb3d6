"""The `[kiosk]` section of the configuration."""

from ipaddress import ip_address
from typing import Annotated

from msgspec import Meta

from livegate.secret import Secret
from livegate.settings import Section, is_host, require_long

Text = Annotated[str, Meta(max_length=200)]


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
            require_long("token", self.token)
        elif not local:
            raise ValueError("an `address` beyond loopback needs a `token`, since the page shows the camera")
        if not all(name.isascii() and is_host(name) for name in self.names):
            raise ValueError("each of `names` must be a host name alone, in ASCII, with no scheme or port")
