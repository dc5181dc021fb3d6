"""The kinds of `[authoriser]` that are not a device."""

from typing import Annotated, Literal

from msgspec import Meta

from livegate.door.rules import RULES
from livegate.secret import Secret
from livegate.settings import Choice, require_long

Timeout = Annotated[float, Meta(ge=0.1, le=RULES.grant_s)]
Signature = Literal["hmac-sha256", "nested-sha256"]


class AnyoneConfig(Choice, frozen=True, kw_only=True, tag="anyone"):
    pass


class HookAuthoriserConfig(Choice, frozen=True, kw_only=True, tag="hook"):
    function: str
    timeout_s: Timeout = 3


class MqttAuthoriserConfig(Choice, frozen=True, kw_only=True, tag="mqtt"):
    key: Secret
    timeout_s: Timeout = RULES.grant_s
    send_face: bool = False
    signature: Signature = "hmac-sha256"

    def __post_init__(self) -> None:
        require_long("key", self.key)
