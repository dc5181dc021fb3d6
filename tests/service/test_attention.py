"""Which frames are examined, with the real detector."""

import numpy as np
import pytest

from livegate.door.rules import RULES
from livegate.service.attention import Attention
from livegate.vision.faces import FaceFinder

FPS = 20


class Watch:
    def __init__(self):
        self.attention, self.finder, self.count = Attention(RULES), FaceFinder(), 0
        self.noise = np.random.default_rng(0).normal(0, 8, (520, 640, 3))

    def show(self, frame_bgr, count=1):
        """For each frame, how many faces were found, or None if it was passed over."""
        found = []
        for _ in range(count):
            self.count += 1
            noisy_bgr = (frame_bgr + self.noise[self.count % 40 :][:480]).clip(0, 255).astype(np.uint8)
            if self.attention.wants(self.count / FPS, noisy_bgr):
                faces = self.finder.find(noisy_bgr)
                self.attention.note(self.count / FPS, noisy_bgr, faces)
                found.append(len(faces))
            else:
                found.append(None)
        return found


@pytest.fixture
def face_bgr(frame_bgr):
    left, top, size, _ = FaceFinder().find(frame_bgr)[0].box
    return frame_bgr[top - size // 4 : top + size + size // 4, left - size // 4 : left + size + size // 4]


def wall(*placed, level=90):
    scene_bgr = np.full((480, 640, 3), level, np.uint8)
    for left, picture_bgr in placed:
        scene_bgr[100 : 100 + len(picture_bgr), left : left + picture_bgr.shape[1]] = picture_bgr
    return scene_bgr


def test_a_still_noisy_scene_is_examined_once_a_second():
    watch = Watch()
    watch.show(wall(), FPS)
    assert watch.show(wall(), 3 * FPS).count(0) == 3


@pytest.mark.parametrize("waited_frames", [2, 21, 30, 31, 32])
@pytest.mark.parametrize("dimming", [1, 3])
def test_a_person_who_walks_up_is_seen_within_a_fifth_of_a_second(face_bgr, waited_frames, dimming):
    watch = Watch()
    watch.show(wall() // dimming, waited_frames)
    assert 1 in watch.show(wall((200, face_bgr)) // dimming, 3)


def test_a_face_that_drifts_is_examined_on_every_third_frame(face_bgr):
    watch = Watch()
    assert [watch.show(wall((200 + 3 * step, face_bgr)))[0] for step in range(9)] == [1, None, None] * 3


@pytest.mark.parametrize("change", ["swapped", "jumped", "gone", "joined"])
def test_a_change_of_face_is_examined_at_once(face_bgr, change):
    watch = Watch()
    assert watch.show(wall((20, face_bgr)), 4)[-1] == 1
    placed = {
        "swapped": [(20, face_bgr[::-1])],
        "jumped": [(120, face_bgr)],
        "gone": [],
        "joined": [(20, face_bgr), (330, face_bgr)],
    }[change]
    assert watch.show(wall(*placed)) != [None]


def test_two_faces_are_examined_on_every_frame(face_bgr):
    assert Watch().show(wall((20, face_bgr), (330, face_bgr)), 5) == [2] * 5
