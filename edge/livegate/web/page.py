"""The pages' paths, and what they give."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path

import cv2
import msgspec

from livegate.access.members_settings import MembersConfig
from livegate.access.settings import HookAuthoriserConfig, MqttAuthoriserConfig
from livegate.devices.health import Health
from livegate.devices.settings import ContactConfig
from livegate.door.events import Event, Part
from livegate.door.rules import RULES
from livegate.settings import Choice
from livegate.vision.checker import Checker
from livegate.vision.pixels import Pixels, resize
from livegate.web.installer import Monitor
from livegate.web.prompts import Entry, Outcomes, Prompter
from livegate.web.server import Reply
from livegate.web.settings import KioskConfig
from livegate.web.status import Status

LOOP_STALL_S = 5.0
_ADVICE_INTERVAL_S = 0.15
_PREVIEW_PX = 960
# Any other part can fail because of a verdict: only a spoof sounds the alarm, and only a live face is asked about.
_PUBLIC_PARTS = {Part.CAMERA, Part.RELAY, Part.PROCESS}
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGES = {"/": "/visitor.html", "/installer": "/installer.html", "/installer/": "/installer.html"}
_NO_PICTURE = Reply(b"", status=HTTPStatus.NO_CONTENT)


def _json(value: object, status: HTTPStatus = HTTPStatus.OK) -> Reply:
    return Reply(msgspec.json.encode(value), "application/json", status)


def _jpeg(image: Pixels | None) -> Reply:
    if image is None:
        return _NO_PICTURE
    height, width = image.shape[:2]
    if (scale := _PREVIEW_PX / max(height, width)) < 1:
        image = resize(image, math.ceil(width * scale), math.ceil(height * scale))
    return Reply(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes(), "image/jpeg")


def _terms(authoriser: Choice | None) -> tuple[Entry, float]:
    """What entry takes, and how long a verdict and its authorisation can take."""
    if isinstance(authoriser, HookAuthoriserConfig | MqttAuthoriserConfig):
        return Entry.REPLY, RULES.attempt_s + authoriser.timeout_s
    if isinstance(authoriser, MembersConfig):
        return (Entry.BADGE, RULES.grant_s) if authoriser.needs_badge else (Entry.REPLY, RULES.attempt_s)
    return Entry.BADGE if isinstance(authoriser, ContactConfig) else Entry.FACE, RULES.grant_s


class Page:
    """`follow` only leaves things here, and takes no lock. The work is done by the request that wants it."""

    def __init__(
        self,
        name: str,
        kiosk: KioskConfig,
        authoriser: Choice | None,
        health: Health,
        checker: Checker,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._name, self._texts, self._health, self._clock = name, kiosk.texts, health, clock
        entry, patience_s = _terms(authoriser)
        self._outcomes, self._prompter, self._monitor = Outcomes(entry), Prompter(entry, patience_s), Monitor(checker)
        self._files = {
            f"/{file.name}": Reply(file.read_bytes(), f"{_KINDS[file.suffix]}; charset=utf-8")
            for file in Path(__file__).with_name("static").iterdir()
            if file.suffix in _KINDS
        }
        self._status, self._followed_s, self._advised_s = Status(), clock(), -math.inf
        self._preview: tuple[Pixels | None, Reply] = (None, _NO_PICTURE)
        self._working = threading.Lock()

    def follow(self, events: Sequence[Event], status: Status) -> None:
        """Take one round of the loop, on its thread."""
        now_s = self._clock()
        self._status, self._followed_s = status, now_s
        self._outcomes.follow(now_s, events, status.badges)
        self._monitor.follow(now_s, events, status)

    def respond(self, path: str, trusted: bool) -> Reply:
        """The server lets no path that starts with /installer through without the token."""
        with self._working:
            now_s = self._clock()
            match path:
                case "/prompt":
                    prompt, texts = self._prompt(now_s), self._texts
                    return _json({"prompt": prompt, "text": getattr(texts, prompt), "offline": texts.unavailable})
                case "/preview.jpg":
                    if (frame_bgr := self._frame(now_s)) is not self._preview[0]:
                        self._preview = frame_bgr, _jpeg(frame_bgr)
                    return self._preview[1]
                case "/healthz":
                    faults = sorted(part for part in self._faults(now_s) if trusted or part in _PUBLIC_PARTS)
                    status = HTTPStatus.SERVICE_UNAVAILABLE if faults else HTTPStatus.OK
                    return _json({"ok": not faults, "faults": faults}, status)
                case "/installer/report":
                    report = {"name": self._name, "prompt": self._prompt(now_s), "faults": self._faults(now_s)}
                    return _json(report | self._monitor.report(now_s))
                case "/installer/channels.jpg":
                    return _jpeg(self._monitor.channels(now_s))
        return self._files.get(_PAGES.get(path, path), Reply(b"No such page.\n", status=HTTPStatus.NOT_FOUND))

    def _frame(self, now_s: float) -> Pixels | None:
        return self._status.frame_bgr if now_s - self._followed_s <= LOOP_STALL_S else None

    def _faults(self, now_s: float) -> dict[Part, str]:
        stalled = now_s - self._followed_s > LOOP_STALL_S
        return self._health.faults() | ({Part.PROCESS: "the loop has stalled"} if stalled else {})

    def _prompt(self, now_s: float) -> str:
        # Not for the relay, which is tried again only if someone is let in.
        if self._faults(now_s).keys() & {Part.CAMERA, Part.PROCESS}:
            return "unavailable"
        if now_s - self._advised_s >= _ADVICE_INTERVAL_S:
            self._advised_s, examined = now_s, self._status.examined
            self._prompter.see(now_s, examined.advice if examined else "idle")
        return self._prompter.prompt(now_s, self._outcomes.notice)
