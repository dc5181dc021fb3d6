"""Comparing views from a fixed camera by their fine structure, which light and exposure leave as it is."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels, resize

Cells = NDArray[Any]

_CELL_PX, _CELL_COUNT = 8, 108
# In grey levels, as a root mean square. A noisy sensor leaves under half of this.
_MIN_DETAIL = 1.5
_MIN_CORRELATION = 0.7
# With fewer cells of detail, a view is blank.
_MIN_CELLS = 8
# A visitor must leave this share of the known cells in sight. The rest may be an opened door, or other people.
_MIN_SHOWN_SHARE, _MIN_SHOWN_CELLS = 0.2, 4
_SAME_SHARE = 0.5
# A camera on a door frame shakes and creeps.
_SHIFTS_PX = sorted(product(range(-2, 3), repeat=2), key=lambda shift: abs(shift[0]) + abs(shift[1]))
_BLACK, _WHITE = 12, 245


class Shown(Enum):
    """Whether a known view is in sight round a visitor. Of several views, the one that comes first here counts."""

    YES = auto()
    # It has too little detail there to tell.
    UNKNOWN = auto()
    # Its detail could be lost to the exposure, or behind a plain white or black picture.
    CLIPPED = auto()
    NO = auto()


def _by_cell(values: NDArray[Any]) -> Cells:
    return cv2.resize(values, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA)


class Background:
    """One view, as about a hundred square cells."""

    def __init__(self, frame_bgr: Pixels) -> None:
        height, width = frame_bgr.shape[:2]
        cell_px = (height * width / _CELL_COUNT) ** 0.5
        columns, rows = (max(1, round(side / cell_px)) for side in (width, height))
        small_bgr = resize(frame_bgr, columns * _CELL_PX, rows * _CELL_PX, max_halvings=1)
        grey = cv2.cvtColor(small_bgr, cv2.COLOR_BGR2GRAY).astype(np.float32)
        self._detail = cv2.GaussianBlur(grey, (3, 3), 0) - cv2.blur(grey, (7, 7))
        self._cells = grey.reshape(rows, _CELL_PX, columns, _CELL_PX)
        self._level, self._power = _by_cell(grey), _by_cell(self._detail * self._detail)
        self._detailed = self._power >= _MIN_DETAIL**2
        self._x = (np.arange(columns) + 0.5) * width / columns
        self._y = (np.arange(rows)[:, None] + 0.5) * height / rows

    @property
    def is_blank(self) -> bool:
        return bool(np.count_nonzero(self._detailed) < _MIN_CELLS)

    @property
    def is_dark(self) -> bool:
        return self.is_blank and self._level.mean() < 2 * _BLACK

    def is_same(self, other: "Background") -> bool:
        if self.is_blank or other.is_blank:
            return self.is_blank and other.is_blank
        either = self._detailed | other._detailed
        return bool(np.count_nonzero(self._agreement(other, (0, 0)) & either) >= _SAME_SHARE * np.count_nonzero(either))

    def is_blank_around(self, faces: Sequence[Face]) -> bool:
        around = self._around(faces[:1])
        return bool(np.count_nonzero(self._detailed & around) <= _MIN_SHOWN_SHARE * np.count_nonzero(around))

    def shows(self, known: "Background", faces: Sequence[Face] = ()) -> Shown:
        # By the front face alone, or a screen full of faces would leave nothing to compare.
        expected = known._detailed & self._around(faces[:1])
        if np.count_nonzero(expected) < _MIN_CELLS:
            return Shown.UNKNOWN
        # An exposure that suits a face can burn out a bright wall, or lose a dark one.
        expected &= ~((self._level > _WHITE) & known._is_light) & ~((self._level < _BLACK) & known._is_dim)
        if np.count_nonzero(expected) < _MIN_CELLS:
            return Shown.CLIPPED
        expected &= self._around(faces[1:])
        needed = max(_MIN_SHOWN_CELLS, _MIN_SHOWN_SHARE * np.count_nonzero(expected))
        found = any(np.count_nonzero(self._agreement(known, shift) & expected) >= needed for shift in _SHIFTS_PX)
        return Shown.YES if found else Shown.NO

    @cached_property
    def _is_light(self) -> Cells:
        return self._cells.min((1, 3)) > _WHITE / 2

    @cached_property
    def _is_dim(self) -> Cells:
        return self._cells.max((1, 3)) < 4 * _BLACK

    def _agreement(self, other: "Background", shift_px: tuple[int, ...]) -> Cells:
        detail, power = other._detail, other._power
        if any(shift_px):
            detail = np.roll(detail, shift_px, (0, 1))
            power = _by_cell(detail * detail)
        return _by_cell(self._detail * detail) > _MIN_CORRELATION * np.sqrt(self._power * power + 0.01)

    def _around(self, faces: Sequence[Face]) -> Cells:
        """The cells that are clear of each person's head, hair and shoulders."""
        around = np.ones(self._level.shape, bool)
        for face in faces:
            aside, below = abs(self._x - face.centre_x) / face.size_px, (self._y - face.centre_y) / face.size_px
            around &= ~(((aside < 0.8) & (below > -1.1)) | ((aside < 1.6) & (below > 0.7)))
        return around
