"""Scripted faces and scores, and a door on a clock that the test moves."""

import itertools
import time
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np

from livegate.devices.relays import SimulatedRelay
from livegate.door.events import Attempt
from livegate.door.gate import Grant, Policy
from livegate.service.loop import Door
from livegate.vision.cascade import Thresholds
from livegate.vision.faces import Face
from livegate.vision.result import Score

# Noise is bright, sharp and colourful enough for the real quality gate.
_NOISE = np.random.default_rng(0).integers(60, 200, (180, 320, 3), np.uint8)
_serial = itertools.count(1)


@dataclass(frozen=True)
class Person:
    x: float = 80
    size_px: float = 80
    screening: float = 0.9
    confirming: float = 0.9
    confidence: float = 1.0

    @property
    def face(self):
        return Face(self.x, 90, self.size_px, self.confidence)


LIVE = Person()
PHOTO = Person(screening=0.05, confirming=0.05)
GOOD_PHOTO = Person(screening=0.6, confirming=0.1)
DOUBTFUL = Person(screening=0.6, confirming=0.4)


@cache
def _scene(people):
    """Each person has a pattern of their own, so that the door can tell when the picture changes."""
    scene_bgr = _NOISE.copy()
    for person in people:
        left, top, size, _ = person.face.box
        patch = scene_bgr[max(top, 0) : top + size, max(left, 0) : left + size]
        tiles = np.random.default_rng(list(repr((person.screening, person.confirming)).encode())).random((6, 6, 1))
        shades = cv2.resize(tiles, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST)[..., None]
        patch[:] = patch / 2 + 140 * shades
    return scene_bgr


def new_frame(base_bgr=None, people=()):
    frame_bgr = (_scene(people) if base_bgr is None else base_bgr).copy()
    frame_bgr[0, :8, 0] = list(next(_serial).to_bytes(8))
    return frame_bgr


@dataclass(frozen=True, slots=True)
class Screened(Score):
    """Carries the score that the same frame will get from the second stage."""

    confirming: float = 0.0


class ScriptedChecker:
    """Sees `people` in whatever frame it is given."""

    threshold, screening_threshold = 0.5, 0.2
    thresholds = Thresholds(screening=0.2, spoof=0.3, live=0.5)
    knows_non_faces = True
    manifest = SimpleNamespace(name="scripted")
    accelerator, accelerator_problem = "cpu", None

    def __init__(self, *people):
        self.people = people
        self.confirmations = 0
        self.on_confirm = lambda frame_bgr, score: None

    def find_faces(self, frame_bgr):
        self._seen = {person.face: person for person in self.people}
        return sorted(self._seen, key=lambda face: -face.size_px)

    def screen(self, frame_bgr, face):
        person = self._seen[face]
        return Screened(person.screening, "print", person.confirming)

    def confirm(self, frame_bgr, face, screened):
        self.confirmations += 1
        self.on_confirm(frame_bgr, screened.confirming)
        return Score(screened.confirming, "replay")


class ScriptedAuthoriser:
    def __init__(self):
        self.requests, self.answers = [], []

    def ask(self, request, *, wait):
        self.requests.append(request)

    def take_answers(self):
        answers, self.answers = self.answers, []
        return answers


class Rig:
    def __init__(self, policy=Policy.AWAIT_GRANT, relay=None, **options):
        self.now_s = 1000.0
        self.checker, self.authoriser = ScriptedChecker(), ScriptedAuthoriser()
        self.relay = relay or SimulatedRelay(3)
        self.door = Door(
            self.checker,
            clock=lambda: self.now_s,
            policy=policy,
            authoriser=self.authoriser,
            relay=self.relay,
            **options,
        )
        self.events = []

    def frame(self, *people, after_s=0.05, age_s=0, frame_bgr=None):
        self.now_s += after_s
        self.checker.people = people
        self.events += self.door.see(self.now_s - age_s, new_frame(people=people) if frame_bgr is None else frame_bgr)

    def show(self, seconds, *people, fps=20):
        for _ in range(round(seconds * fps)):
            self.frame(*people, after_s=1 / fps)

    def idle(self, seconds):
        self.now_s += seconds
        self.events += self.door.tick()

    def badge(self):
        self.authoriser.answers.append(Grant(self.now_s))

    def reply(self, request=-1, granted=True):
        self.authoriser.answers.append(Grant(self.now_s, self.authoriser.requests[request].attempt_id, granted))

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def outcomes(self):
        return [(attempt.verdict, attempt.reason, attempt.unlocked) for attempt in self.of(Attempt)]


def until(condition, timeout_s=30):
    """Wait for something that another thread or process does. The time-out is long for the sake of busy machines."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.01)
    return value
