"""What the loop needs of anything that can say who may come in."""

import threading
import time
from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

from livegate.door.gate import Ask, Grant


class Authoriser(Protocol):
    def ask(self, request: Ask, *, wait: bool) -> None:
        """Ask about a live face. Only a recording, whose clock stands still meanwhile, may `wait` for the answer."""

    def take_answers(self) -> list[Grant]:
        """The answers since the last call, stamped with `time.monotonic`."""


class _Question(NamedTuple):
    attempt_id: str
    deadline_s: float


class AskingAuthoriser(ABC):
    """Has one question open at a time. It takes one answer, from any thread, and silence is a refusal."""

    def __init__(self, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self._changed = threading.Condition()
        self._question: _Question | None = None
        self._answers: list[Grant] = []

    @abstractmethod
    def _send(self, request: Ask) -> None: ...

    def ask(self, request: Ask, *, wait: bool) -> None:
        with self._changed:
            self._question = _Question(request.attempt_id, time.monotonic() + self.timeout_s)
        self._send(request)
        if wait:
            with self._changed:
                self._changed.wait_for(lambda: self._question is None, self.timeout_s)

    def take_answers(self) -> list[Grant]:
        with self._changed:
            if self._question and time.monotonic() >= self._question.deadline_s:
                self._settle(self._question.attempt_id, granted=False)
            answers, self._answers = self._answers, []
        return answers

    def _is_open(self, attempt_id: str) -> bool:
        question = self._question
        return question is not None and question.attempt_id == attempt_id and time.monotonic() < question.deadline_s

    def _answer(self, attempt_id: str, *, granted: bool) -> bool:
        """Gives whether the answer was taken."""
        with self._changed:
            if is_open := self._is_open(attempt_id):
                self._settle(attempt_id, granted=granted)
        return is_open

    def _settle(self, attempt_id: str, *, granted: bool) -> None:
        self._question = None
        self._answers.append(Grant(time.monotonic(), attempt_id, granted))
        self._changed.notify_all()
