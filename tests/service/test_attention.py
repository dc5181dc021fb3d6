"""Which frames are examined, with the real detector."""

import numpy as np
import pytest

from livegate import Checker
from livegate.service.loop import Loop
from livegate.vision.faces import FaceFinder

FPS = 20


class Watch:
    def __init__(self):
        self.loop, self.count = Loop(Checker(), start_job=lambda job: None), 0
        self.noise = np.random.default_rng(0).normal(0, 8, (520, 640, 3))

    def show(self, frame_bgr, count=1):
        """For each frame, how many faces were found, or None if it was passed over."""
        found = []
        for _ in range(count):
            self.count += 1
            noisy_bgr = (frame_bgr + self.noise[self.count % 40 :][:480]).clip(0, 255).astype(np.uint8)
            self.loop.see(self.count / FPS, noisy_bgr)
            seen = self.loop.status.examined.seen
            found.append(len(seen.sightings) if seen.frame_s == self.count / FPS else None)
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
    assert [watch.show(wall((200 + 3 * step, face_bgr)))[0] for step in range(8)] == ([1, None, None] * 3)[:8]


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


def test_a_second_face_that_changes_is_examined_at_once(face_bgr):
    watch = Watch()
    assert watch.show(wall((20, face_bgr), (330, face_bgr)), 4) == [2, None, None, 2]
    assert watch.show(wall((20, face_bgr), (330, face_bgr[::-1]))) != [None]
