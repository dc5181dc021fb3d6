"""Made-up templates, and a recogniser that reads them off a scripted face."""

import numpy as np

from livegate.access.enrolment import enrol
from livegate.access.rights import Member
from livegate.access.store import Enrolled
from livegate.vision.recognition import TEMPLATE_SIZE, unit


def template(who, like=None, likeness=0.0):
    own = unit(np.random.default_rng(list(who.encode())).standard_normal(TEMPLATE_SIZE).astype(np.float32))
    if like is None:
        return own
    other = template(like)
    return np.float32(likeness) * other + np.float32((1 - likeness**2) ** 0.5) * unit(own - (own @ other) * other)


def add(store, name, face=None, photo=None, **rights):
    with store.changing() as members:
        return enrol(members, Member(name=name, **rights), [Enrolled(template(name) if face is None else face, photo)])


def everyone(store):
    with store.reading() as members:
        return list(members.all().values())


class ScriptedRecogniser:
    """Gives each of `faces` in turn, and the last one from then on."""

    def __init__(self, *faces):
        self.faces, self.frames = list(faces), []

    def template(self, frame_bgr, face):
        self.frames.append(frame_bgr)
        return self.faces.pop(0) if len(self.faces) > 1 else self.faces[0]
