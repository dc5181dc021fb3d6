"""Telling a new picture from one that the camera has sent before."""

import zlib
from collections import deque

from livegate.vision.pixels import Pixels

# A stuck driver can cycle through its few buffers instead of repeating one.
_REMEMBERED_FRAMES = 8
_SAMPLED_ROWS = 48


class Repeats:
    def __init__(self) -> None:
        self._checksums: deque[int] = deque(maxlen=_REMEMBERED_FRAMES)

    def is_repeat(self, frame_bgr: Pixels) -> bool:
        checksum = zlib.crc32(frame_bgr[:: max(1, len(frame_bgr) // _SAMPLED_ROWS)].tobytes())
        if checksum in self._checksums:
            return True
        self._checksums.append(checksum)
        return False
