"""What the loop needs of anything that can say who may come in."""

import threading
import time
from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

from livegate.door.events import Reason
from livegate.door.messages import Granted, Refused, Withdrawn
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels

Answer = Granted | Refused | Withdrawn


class Question(NamedTuple):
    """`faces` has each frame that was confirmed live, oldest first, with the face in it."""

    attempt_id: str
    live_score: float
    faces: tuple[tuple[Pixels, Face], ...]
    badge: int | None = None


class Authoriser(Protocol):
    def ask(self, question: Question, *, wait: bool) -> None:
        """Ask about a live face. Only a recording, whose clock stands still meanwhile, may `wait` for the answer."""

    def take_answers(self) -> list[Answer]:
        """The answers since the last call. A grant is stamped with `time.monotonic`."""


class AskingAuthoriser(ABC):
    """Has one question open at a time. It takes one answer, from any thread, and silence is a refusal."""

    def __init__(self, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self._changed = threading.Condition()
        self._question: Question | None = None
        self._deadline_s = 0.0
        self._answers: list[Answer] = []

    @abstractmethod
    def _send(self, question: Question) -> None: ...

    def ask(self, question: Question, *, wait: bool) -> None:
        with self._changed:
            self._question, self._deadline_s = question, time.monotonic() + self.timeout_s
        self._send(question)
        if wait:
            with self._changed:
                self._changed.wait_for(lambda: self._question is None, self.timeout_s)

    def take_answers(self) -> list[Answer]:
        with self._changed:
            if self._question and time.monotonic() >= self._deadline_s:
                self._settle(Refused(self._question.attempt_id, Reason.NO_ANSWER))
            answers, self._answers = self._answers, []
        return answers

    def _is_open(self, attempt_id: str) -> bool:
        question = self._question
        return question is not None and question.attempt_id == attempt_id and time.monotonic() < self._deadline_s

    def _answer(self, attempt_id: str, refusal: Reason | None, member: str | None = None) -> bool:
        """With no `refusal` it is a grant. Gives whether the answer was taken."""
        with self._changed:
            if is_open := self._is_open(attempt_id):
                grant = Granted(time.monotonic(), attempt_id, member)
                self._settle(Refused(attempt_id, refusal, member) if refusal else grant)
        return is_open

    def _settle(self, answer: Answer) -> None:
        self._question = None
        self._answers.append(answer)
        self._changed.notify_all()
