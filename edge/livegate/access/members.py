"""Authorisation by the door's own members."""

import math
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from livegate.access.authoriser import Answer, AskingAuthoriser, Question
from livegate.access.enrolment import picture_of
from livegate.access.gallery import Gallery
from livegate.access.members_settings import MembersConfig
from livegate.access.store import Enrolled, MemberStore
from livegate.devices.health import Health
from livegate.devices.worker import Worker
from livegate.door.events import Part, Reason
from livegate.door.messages import Withdrawn
from livegate.errors import DeviceError, LivegateError
from livegate.vision.recognition import Recogniser, Template

TIMEOUT_S = 5.0
TIMESYNC = Path("/run/systemd/timesync")
_HUNG_S = 60.0
_REFRESH_S = 1.0


class Newcomer(NamedTuple):
    """A live face at the door, with photos to show the manager, and the badge that came with it."""

    pictures: list[Enrolled]
    badge: int | None


def local_time(*, trusted: bool) -> datetime | None:
    """None while systemd has yet to set the clock: a Pi starts from the time at which it was switched off."""
    return datetime.now() if trusted or not TIMESYNC.is_dir() or (TIMESYNC / "synchronized").exists() else None


class MembersAuthoriser(AskingAuthoriser):
    """Recognises on a worker, and reads each member's rights from the store at the moment of the decision."""

    def __init__(self, config: MembersConfig, health: Health) -> None:
        super().__init__(TIMEOUT_S)
        self._config, self._store = config, MemberStore(config.store)
        # A model that the configuration names must be there. One that is still to be downloaded is a fault until then.
        self._recogniser = Recogniser(config.model) if config.model else None
        self._gallery: tuple[tuple[int, ...], Gallery] | None = None
        # The last grant, and the store as it was then.
        self._granted: tuple[str, tuple[int, ...]] | None = None
        self._on_newcomer: tuple[Callable[[Newcomer], None], float] | None = None
        self._refreshed_s = -math.inf
        self._worker: Worker[Callable[[], object]] = Worker(Part.AUTHORISER, _report_plainly, health, capacity=4)
        self._worker.do(self._refresh)

    def await_newcomers(self, tell: Callable[[Newcomer], None], seconds: float) -> None:
        """For this long, `tell` hears on the worker's thread of each live face. Safe from any thread."""
        self._on_newcomer = tell, time.monotonic() + seconds

    def take_answers(self) -> list[Answer]:
        with self._changed:
            answers, granted = super().take_answers(), self._granted
            if granted and granted[1] != self._store.stamp():
                # The member may be gone. The door asks again, unless it has opened already.
                answers, self._granted = [*answers, Withdrawn(granted[0])], None
        return answers

    def check(self) -> None:
        self._worker.check()
        if self._worker.busy_s > _HUNG_S:
            raise DeviceError("the members' file or the face recogniser hangs")
        # So that no visitor waits for a changed store to be read, and a fault is known before anyone comes.
        if time.monotonic() - self._refreshed_s >= _REFRESH_S and not self._worker.busy_s:
            self._refreshed_s = time.monotonic()
            self._worker.submit(self._refresh)

    def close(self, timeout_s: float) -> bool:
        return self._worker.close(timeout_s)

    def _send(self, question: Question) -> None:
        self._worker.submit(partial(self._decide, question))

    def _refresh(self) -> tuple[Recogniser, Gallery]:
        stamp = self._store.stamp()
        if not (self._gallery and self._gallery[0] == stamp):
            with self._store.reading() as members:
                self._gallery = stamp, members.gallery()
        if not self._recogniser:
            if not self._config.model_path.exists():
                raise DeviceError("there is no face recogniser yet: `livegate members add` downloads it")
            self._recogniser = Recogniser(self._config.model_path)
        return self._recogniser, self._gallery[1]

    def _decide(self, question: Question) -> None:
        if not self._is_open(question.attempt_id):
            return
        stamp = self._store.stamp()
        try:
            recogniser, gallery = self._refresh()
            tell, until_s = self._on_newcomer or (None, -math.inf)
            wanted = time.monotonic() < until_s
            pictures = [picture_of(recogniser, *face, keep_photo=wanted) for face in question.faces]
            refusal, name = self._judge(gallery, [picture.template for picture in pictures], question.badge)
        except Exception:
            self._answer(question.attempt_id, Reason.AUTHORISER_FAULT)
            raise
        # Under the lock that `take_answers` takes, so that no grant is ever seen without its stamp.
        with self._changed:
            if self._answer(question.attempt_id, refusal, name) and not refusal:
                self._granted = question.attempt_id, stamp
        if tell and wanted:
            tell(Newcomer(pictures, question.badge))

    def _judge(
        self, gallery: Gallery, templates: list[Template], badge: int | None
    ) -> tuple[Reason | None, str | None]:
        """The refusal, if any, and the name of the member whose face it is."""
        with self._store.reading() as members:
            if not self._config.needs_badge:
                found = gallery.identify(templates)
            elif (holder := members.with_badge(badge)) is None:
                found = Reason.UNKNOWN_BADGE
            else:
                found = holder if gallery.verify(templates, holder) else Reason.WRONG_BADGE
            if isinstance(found, Reason):
                return found, None
            member = members.get(found)
        return member.refusal(local_time(trusted=self._config.trust_clock)), member.name


def _report_plainly(job: Callable[[], object]) -> None:
    """Our own errors hold no secret, so their words can go into a fault."""
    try:
        job()
    except LivegateError as error:
        raise DeviceError(str(error)) from error
