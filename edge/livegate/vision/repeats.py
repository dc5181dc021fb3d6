"""Telling a new picture from one that the camera has sent before."""

import zlib
from collections import deque

from livegate.vision.pixels import Pixels

# A stuck driver can cycle through its few buffers instead of repeating one.
_REMEMBERED_FRAMES = 8
# As many as 48 rows of a 640x480 frame.
_SAMPLED_BYTES = 92_160


class Repeats:
    def __init__(self) -> None:
        self._checksums: deque[int] = deque(maxlen=_REMEMBERED_FRAMES)

    def is_repeat(self, frame_bgr: Pixels) -> bool:
        checksum = zlib.crc32(frame_bgr[:: max(1, frame_bgr.size // _SAMPLED_BYTES)].tobytes())
        if checksum in self._checksums:
            return True
        self._checksums.append(checksum)
        return False
