"""How the pages' process asks the door's: by the name of one of `DoorView`'s methods, and one question at a time."""

import math
import threading
import time
from multiprocessing.connection import Connection
from typing import Any, Literal, NamedTuple, Protocol

from livegate.access.members_settings import MembersConfig
from livegate.errors import DeviceError
from livegate.web.settings import KioskConfig, ManagerConfig

Question = Literal["prompt", "outages", "preview", "faults", "report", "face", "await_newcomer", "take_newcomer"]
# An answer serves every request for this long, so a flood costs the door no more than one browser does.
_FRESH_S: dict[Question, float] = {
    "prompt": 0.1,
    "outages": 0.1,
    "preview": 0.04,
    "faults": 0.1,
    "report": 0.3,
    "face": 0.2,
}
_PATIENCE_S = 2.0
READY, FAILED, BROKEN = "ready", "failed", "broken"


class Sites(NamedTuple):
    """What the pages' process is to serve. `descriptors` has a listening socket for each section that is there."""

    name: str
    kiosk: KioskConfig | None
    manager: ManagerConfig | None
    members: MembersConfig | None
    descriptors: dict[str, int]


class DoorSilentError(DeviceError):
    pass


class Door(Protocol):
    def ask(self, question: Question) -> Any:
        """Raises DoorSilentError."""

    def tell(self, news: str, detail: str = "") -> None:
        """READY; or, with the cause, FAILED for one request and BROKEN for a whole page."""


class RemoteDoor:
    """The child's end. It sends only text, so the door's process never unpickles what a request has touched."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._answers: dict[Question, tuple[float, Any]] = {}
        self._is_owed = False

    def ask(self, question: Question) -> Any:
        with self._lock:
            until_s, answer = self._answers.get(question, (-math.inf, None))
            if time.monotonic() >= until_s:
                if self._is_owed:
                    self._receive(0)
                self._connection.send_bytes(question.encode())
                answer = self._receive(_PATIENCE_S)
                if question in _FRESH_S:
                    self._answers[question] = time.monotonic() + _FRESH_S[question], answer
            return answer

    def tell(self, news: str, detail: str = "") -> None:
        with self._lock:
            self._connection.send_bytes(f"{news} {detail}".encode())

    def _receive(self, timeout_s: float) -> Any:
        self._is_owed = not self._connection.poll(timeout_s)
        if self._is_owed:
            raise DoorSilentError("the door does not answer")
        return self._connection.recv()
