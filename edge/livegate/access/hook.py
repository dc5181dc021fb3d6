"""Authorisation by the user's own Python."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from livegate.access.authoriser import AskingAuthoriser
from livegate.devices.health import Health
from livegate.devices.worker import Worker
from livegate.door.events import Part
from livegate.door.gate import Ask
from livegate.errors import DeviceError
from livegate.vision.pixels import Pixels

Hook = Callable[[Any], object]


@dataclass(frozen=True, slots=True)
class Request:
    """What an authoriser hook is given: the frames that were confirmed live, and the face's box in each."""

    id: str
    door: str
    live_score: float
    frames_bgr: tuple[Pixels, ...]
    boxes: tuple[tuple[int, int, int, int], ...]


class HookAuthoriser(AskingAuthoriser):
    def __init__(self, hook: Hook, door: str, timeout_s: float, health: Health) -> None:
        super().__init__(timeout_s)
        self._hook, self._door = hook, door
        # Few, because each request holds frames.
        self.worker: Worker[Ask] = Worker(Part.AUTHORISER, self._call, health, capacity=4)

    def _send(self, request: Ask) -> None:
        self.worker.submit(request)

    def _call(self, request: Ask) -> None:
        if not self._is_open(request.attempt_id):
            return
        frames_bgr = tuple(look.frame_bgr.copy() for look in request.looks)
        boxes = tuple(look.face.box for look in request.looks)
        answer: object = False
        try:
            answer = self._hook(Request(request.attempt_id, self._door, request.live_score, frames_bgr, boxes))
        finally:
            taken = self._answer(request.attempt_id, granted=answer is True)
        if not (answer is None or isinstance(answer, bool)):
            kind = type(answer)
            raise DeviceError(f"the hook returned a {kind.__module__}.{kind.__name__}, and only True grants")
        if not taken:
            raise DeviceError(f"the hook answered too late (its time-out is {self.timeout_s:g} s)")
