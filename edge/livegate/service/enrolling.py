"""Taking a new member's face from the door's own camera, under the door's own test of liveness."""

import time
from collections.abc import Callable
from pathlib import Path

from livegate.access.authoriser import Answer, Question
from livegate.access.enrolment import picture_of
from livegate.access.store import Enrolled
from livegate.devices.frames import open_frames
from livegate.devices.settings import CameraConfig
from livegate.devices.sources import CameraSource
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Reason
from livegate.door.messages import Refused
from livegate.door.rules import RULES
from livegate.door.words import describe
from livegate.errors import MemberError
from livegate.service.loop import Loop
from livegate.vision.checker import Checker
from livegate.vision.recognition import Recogniser
from livegate.vision.result import Verdict

PATIENCE_S = 30.0
_CLOSE_S = 2.0


class _Collector:
    """An authoriser that knows nobody, so that the door keeps asking about the same live face."""

    def __init__(self) -> None:
        self.questions: list[Question] = []
        self._answers: list[Answer] = []

    def ask(self, question: Question, *, wait: bool) -> None:
        self.questions = [*(each for each in self.questions if each.attempt_id == question.attempt_id), question]
        self._answers.append(Refused(question.attempt_id, Reason.UNKNOWN_FACE))

    def take_answers(self) -> list[Answer]:
        answers, self._answers = self._answers, []
        return answers


def take_live_face(
    source: CameraSource | Path,
    config: CameraConfig,
    checker: Checker,
    recogniser: Recogniser,
    say: Callable[[str], None],
    *,
    keep_photo: bool = False,
) -> list[Enrolled]:
    """The confirmed frames of one unbroken live face. Raises MemberError if none comes."""
    collector, last_words = _Collector(), "no face was seen"
    loop, give_up_s = Loop(checker, policy=Policy.AWAIT_REPLY, authoriser=collector), time.monotonic() + PATIENCE_S
    say("Look at the camera, alone, from where you would stand at the door.")
    with open_frames(source, config, _CLOSE_S) as frames:
        for time_s, frame_bgr in frames:
            for event in loop.see(time_s, frame_bgr):
                if isinstance(event, Attempt) and event.verdict is not Verdict.LIVE:
                    collector.questions = [each for each in collector.questions if each.attempt_id != event.id]
                    say(last_words := f"{event.verdict}: {describe(event)}")
            if len(collector.questions) == RULES.max_asks or time.monotonic() > give_up_s:
                break
    if not collector.questions:
        raise MemberError(f"nobody was enrolled, since no face was live ({last_words})")
    faces = [face for question in collector.questions for face in question.faces]
    return [picture_of(recogniser, *face, keep_photo=keep_photo) for face in faces]
