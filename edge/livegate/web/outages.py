"""The faults that keep everyone out, as far as they can be told without giving a verdict away."""

import math
from collections.abc import Callable, Collection, Sequence

from livegate.access.members_settings import MembersConfig
from livegate.devices.health import Health
from livegate.devices.settings import ContactConfig
from livegate.door.events import Attempt, Event, Part
from livegate.settings import Choice
from livegate.web.status import Examined, Status

# No verdict causes these. The relay is tried only after a grant.
_ALWAYS = frozenset({Part.CAMERA, Part.PROCESS, Part.RELAY, Part.SPEED})
# By then the last visit's events have been written, and the members' file has been checked again.
_QUIET_S = 3.0


class Outages:
    """A required log, a contact or the members' file counts as it stood when the view was last empty, or at a grant.

    During a visit, the moment of such a fault could tell a person from a photo. A hook's fault and the confirming
    network's never count: only a promising face brings them about, and the next visitor is tried afresh.
    """

    def __init__(
        self,
        health: Health,
        authoriser: Choice | None,
        *,
        needs_audit: bool = False,
        lacks_broker: Callable[[], bool] = lambda: False,
    ) -> None:
        self._health, self._lacks_broker = health, lacks_broker
        self._guarded = {Part.AUDIT} if needs_audit else set()
        if isinstance(authoriser, ContactConfig | MembersConfig):
            self._guarded.add(Part.AUTHORISER)
        self._settled = self._guarded & health.faults().keys()
        self._examined: Examined | None = None
        self._seen_s = -math.inf

    def follow(self, now_s: float, events: Sequence[Event], status: Status) -> None:
        earlier, self._examined = self._examined, status.examined
        if status.examined and status.examined is not earlier and status.examined.advice != "idle":
            self._seen_s = now_s
        if now_s - self._seen_s > _QUIET_S or any(isinstance(event, Attempt) and event.authorised for event in events):
            self._settled = self._guarded & self._health.faults().keys()

    def among(self, faults: Collection[Part]) -> list[Part]:
        # The connection, and not the `mqtt` fault: a broker may refuse just the message about a live face.
        return sorted(_ALWAYS.intersection(faults) | self._settled | ({Part.MQTT} if self._lacks_broker() else set()))
