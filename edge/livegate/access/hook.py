"""Authorisation by the user's own Python."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import Any

from livegate.access.authoriser import AskingAuthoriser, Question
from livegate.devices.health import Health
from livegate.devices.worker import Worker
from livegate.door.events import Part, Reason
from livegate.errors import DeviceError
from livegate.names import clean_name
from livegate.vision.pixels import Pixels

Hook = Callable[[Any], object]

# A thread cannot be killed, so more hung calls than this end the process.
_MAX_HUNG = 3


@dataclass(frozen=True, slots=True)
class Request:
    """What an authoriser hook is given: the frames that were confirmed live, and the face's box in each."""

    id: str
    door: str
    live_score: float
    frames_bgr: tuple[Pixels, ...]
    boxes: tuple[tuple[int, int, int, int], ...]


def _named(answer: object) -> tuple[object, str | None]:
    """A hook names the person with a pair, as in `True, "Ada"`. A name alone is no grant: it could be "unknown"."""
    match answer:
        case (bool(granted), str(name)):
            try:
                return granted, clean_name(name)
            except ValueError as error:
                raise DeviceError(f"the hook's answer is no use: {error}") from error
    return answer, None


class HookAuthoriser(AskingAuthoriser):
    """Calls the hook on a worker. One that overruns its time-out is left behind, so that the next visitor is asked."""

    def __init__(self, hook: Hook, door: str, timeout_s: float, health: Health) -> None:
        super().__init__(timeout_s)
        self._hook, self._door, self._health = hook, door, health
        self._worker = self._new_worker()
        self._hung: list[Worker[Question]] = []
        self._broken = False

    def check(self) -> None:
        self._worker.check()
        if self._broken:
            raise DeviceError("the authoriser hook's pool of workers has died")
        if self._worker.busy_s > self.timeout_s:
            self._health.fail(Part.AUTHORISER, f"the hook answers too late (its time-out is {self.timeout_s:g} s)")
            self._hung = [worker for worker in (*self._hung, self._worker) if not worker.close(0)]
            if len(self._hung) > _MAX_HUNG:
                raise DeviceError(f"{len(self._hung)} calls of the authoriser hook hang")
            self._worker = self._new_worker()
            # It may have been queued behind the call that hangs.
            if (question := self._question) and self._is_open(question.attempt_id):
                self._send(question)

    def close(self, timeout_s: float) -> bool:
        return self._worker.close(timeout_s) and all(worker.close(0) for worker in self._hung)

    def _new_worker(self) -> Worker[Question]:
        # Few, because each question holds frames.
        return Worker(Part.AUTHORISER, self._call, self._health, capacity=4)

    def _send(self, question: Question) -> None:
        self._worker.submit(question)

    def _call(self, question: Question) -> None:
        if not self._is_open(question.attempt_id):
            return
        frames_bgr = tuple(frame_bgr.copy() for frame_bgr, _ in question.faces)
        boxes = tuple(face.box for _, face in question.faces)
        refusal: Reason | None = Reason.AUTHORISER_FAULT
        member = None
        try:
            answer = self._hook(Request(question.attempt_id, self._door, question.live_score, frames_bgr, boxes))
            answer, member = _named(answer)
            if not (answer is None or isinstance(answer, bool)):
                kind = type(answer)
                raise DeviceError(f"the hook returned a {kind.__module__}.{kind.__name__}, and only True grants")
            refusal = None if answer else Reason.NOT_AUTHORISED
        except BrokenExecutor:
            # A pool never recovers from that.
            self._broken = True
            raise
        finally:
            taken = self._answer(question.attempt_id, refusal, member)
        if not taken:
            raise DeviceError(f"the hook answered too late (its time-out is {self.timeout_s:g} s)")
