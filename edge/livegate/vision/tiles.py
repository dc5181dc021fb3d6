"""Windows of a large picture. The detector shrinks what it is given to 128 px, so it needs them for small faces."""

import math
from functools import lru_cache

import numpy as np

# Left, top, width and height.
Window = tuple[int, int, int, int]

# Up to this size, one pass finds most faces that are large enough to judge.
MAX_UNTILED_PX = 800
# The detector is sure of a face of a seventh of its window, which is 64 px here.
_FINEST_PX = 448
# Tiles overlap by more than their smallest face, and the next size takes over before a face is too large for that.
_STRIDE_SHARE, _SIZE_STEP = 0.78, 2.5
# A picture that is larger than 4K has coarser tiles, not more of them.
_MAX_ACROSS = 9.2


@lru_cache(maxsize=8)
def tile_levels(width_px: int, height_px: int) -> tuple[tuple[Window, ...], ...]:
    """The whole picture, and then ever finer tilings of it."""
    longer_px, levels = max(width_px, height_px), []
    side_px = max(_FINEST_PX, longer_px / _MAX_ACROSS)
    while longer_px > MAX_UNTILED_PX and side_px < 0.75 * longer_px:
        columns, rows = (_starts(length_px, round(side_px)) for length_px in (width_px, height_px))
        size = min(round(side_px), width_px), min(round(side_px), height_px)
        levels.append(tuple((left, top, *size) for top in rows for left in columns))
        side_px *= _SIZE_STEP
    return ((0, 0, width_px, height_px),), *reversed(levels)


def _starts(length_px: int, side_px: int) -> list[int]:
    room_px = max(0, length_px - side_px)
    return np.linspace(0, room_px, 1 + math.ceil(room_px / (_STRIDE_SHARE * side_px))).astype(int).tolist()
