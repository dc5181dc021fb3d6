from collections import deque
from itertools import pairwise

import numpy as np
import pytest

from livegate.devices.metering import EV_LIMITS, GOOD_LEVELS, FaceMeter
from livegate.vision.faces import Face

FACE = Face(20, 20, 30)


def film(level, script, fps=20, face=FACE):
    """The face's level and the compensation in each frame. `script` has a sign for each second: `f` is a face.

    As in libcamera, a control takes four frames to arrive, and the exposure then moves a fifth of the way in each.
    """
    meter, on_the_way, gain, frames = FaceMeter(), deque([0.0] * 4), 1.0, []
    for index in range(len(script) * fps):
        on_the_way.append(ev := meter.advance(index / fps))
        gain += 0.2 * (2 ** on_the_way.popleft() - gain)
        frames.append((min(255, level * gain ** (1 / 2.2)), ev))
        if index % 3 == 0:
            frame_bgr = np.full((40, 40, 3), round(frames[-1][0]), np.uint8)
            meter.see(index / fps, frame_bgr, [face] * (script[index // fps] == "f"))
    return frames


@pytest.mark.parametrize("fps", [10, 20])
@pytest.mark.parametrize("level", [45, 60, 215])
def test_a_dark_or_bright_face_is_brought_near_the_band_smoothly_and_the_empty_scene_comes_back(level, fps):
    levels = [level for level, _ in film(level, "fff" + "." * 6, fps)]
    assert GOOD_LEVELS[0] - 8 < levels[3 * fps] < GOOD_LEVELS[1] + 8
    assert max(max(pair) / min(pair) for pair in pairwise(levels[::3])) < 1.2
    assert levels[-1] == pytest.approx(level, abs=1)


@pytest.mark.parametrize(("level", "face"), [(90, FACE), (170, FACE), (30, Face(20, 20, 30, confidence=0.5))])
def test_a_well_lit_face_and_what_may_be_no_face_move_nothing(level, face):
    assert {ev for _, ev in film(level, "ff", face=face)} == {0}


def test_the_compensation_has_limits():
    assert (film(900, "f" * 5)[-1][1], film(0, "f" * 5)[-1][1]) == EV_LIMITS
