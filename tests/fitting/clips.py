"""Presentations made from the one portrait."""

from functools import cache

import cv2
import numpy as np

from tests.support import portrait_frame


@cache
def _portrait():
    return cv2.resize(portrait_frame(), (320, 240), interpolation=cv2.INTER_AREA)


def frame(take, index=0, live_score=0.0):
    """Each take has a background of its own. The top left corner carries a score, for `corner_score`."""
    frame_bgr = np.roll(_portrait(), index, 1)
    frame_bgr[:, :24] = np.random.default_rng(take).integers(0, 256, (12, 1, 3)).repeat(20, 0)
    frame_bgr[:4, :4] = round(250 * live_score)
    return frame_bgr


def corner_score(frame_bgr):
    return frame_bgr[0, 0, 0] / 250


def write_clip(root, label, take, live_score=0.0, frame_count=3):
    (folder := root / label / "ana" / f"take {take}").mkdir(parents=True)
    for index in range(frame_count):
        cv2.imwrite(str(folder / f"{index}.bmp"), frame(take, index, live_score))
    return folder
