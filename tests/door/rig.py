"""Scripted faces and scores, and a door on a clock that the test moves."""

import itertools
import time
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace

import cv2
import numpy as np

from livegate.devices.relays import SimulatedRelay
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt
from livegate.door.messages import Badge, Granted, Refused
from livegate.service.loop import Loop
from livegate.vision.cascade import Thresholds
from livegate.vision.checker import Checker
from livegate.vision.faces import Face
from livegate.vision.result import Score

# Noise is bright, sharp and colourful enough for the real quality gate.
_NOISE = np.random.default_rng(0).integers(60, 200, (180, 320, 3), np.uint8)
_serial = itertools.count(1)


@dataclass(frozen=True)
class Person:
    """`looks` tells people apart, who otherwise look alike if their scores are. Only a `still` one does not sway."""

    x: float = 80
    size_px: float = 80
    screening: float = 0.9
    confirming: float = 0.9
    confidence: float = 1.0
    looks: str = ""
    still: bool = False

    @property
    def face(self):
        return Face(self.x, 90, self.size_px, self.confidence)


LIVE = Person()
PHOTO = Person(screening=0.05, confirming=0.05)
GOOD_PHOTO = Person(screening=0.6, confirming=0.1)
DOUBTFUL = Person(screening=0.6, confirming=0.4)
OPENED = ("live", None, True)


@lru_cache(256)
def _scene(patterns, swayed):
    """Each person has a pattern of their own, so that the door can tell when the picture changes."""
    scene_bgr = _NOISE.copy()
    for (left, top, size, _), looks, still in patterns:
        left += 3 * (swayed and not still)
        patch = scene_bgr[max(top, 0) : top + size, max(left, 0) : left + size]
        tiles = np.random.default_rng(list(looks.encode())).random((6, 6, 1))
        shades = cv2.resize(tiles, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST)[..., None]
        patch[:] = patch / 2 + 140 * shades
    return scene_bgr


def new_frame(base_bgr=None, people=(), swayed=False):
    patterns = tuple((one.face.box, one.looks or repr((one.screening, one.confirming)), one.still) for one in people)
    frame_bgr = (_scene(patterns, swayed) if base_bgr is None else base_bgr).copy()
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
    find_flaw = Checker.find_flaw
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
        self.requests, self.answers, self.on_ask = [], [], lambda: None

    def ask(self, request, *, wait):
        self.requests.append(request)
        self.on_ask()

    def take_answers(self):
        answers, self.answers = self.answers, []
        return answers


class Rig:
    """Each confirmation takes `confirm_s` on a worker, which is played here by a list of jobs."""

    def __init__(self, policy=Policy.AWAIT_BADGE, relay=None, confirm_s=0, authoriser=None, **options):
        self.now_s, self.confirm_s = 1000.0, confirm_s
        self.checker, self.authoriser = ScriptedChecker(), authoriser or ScriptedAuthoriser()
        self.relay = relay or SimulatedRelay(3)
        self.loop = Loop(
            self.checker,
            clock=lambda: self.now_s,
            policy=policy,
            authoriser=self.authoriser,
            relay=self.relay,
            sensors=[self.sense],
            **{"start_job": self.start_job} | options,
        )
        self.events, self.jobs, self.sensed = [], [], []

    def sense(self):
        sensed, self.sensed = self.sensed, []
        return sensed

    def start_job(self, job):
        self.jobs.append((self.now_s + self.confirm_s, job)) if self.confirm_s else job()

    def pass_time(self, seconds):
        end_s = self.now_s + seconds
        while self.jobs and self.jobs[0][0] <= end_s:
            self.now_s, job = self.jobs.pop(0)
            job()
            self.take(self.loop.tick())
        self.now_s = end_s

    def take(self, events):
        self.events += events

    def frame(self, *people, after_s=0.05, age_s=0, frame_bgr=None):
        self.pass_time(after_s)
        self.checker.people = people
        if frame_bgr is None:
            frame_bgr = new_frame(people=people, swayed=self.now_s % 0.8 < 0.4)
        self.take(self.loop.see(self.now_s - age_s, frame_bgr))

    def show(self, seconds, *people, fps=20):
        for _ in range(round(seconds * fps)):
            self.frame(*people, after_s=1 / fps)

    def idle(self, seconds):
        self.pass_time(seconds)
        self.take(self.loop.tick())

    def badge(self, number=None):
        self.sensed.append(Badge(self.now_s, number))

    def reply(self, request=-1, granted=True):
        attempt_id = self.authoriser.requests[request].attempt_id
        self.authoriser.answers.append(Granted(self.now_s, attempt_id) if granted else Refused(attempt_id))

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
