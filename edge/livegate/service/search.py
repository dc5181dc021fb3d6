"""Finding the faces of a large frame for little more than the cost of a small one."""

from collections.abc import Sequence

import cv2
import numpy as np

from livegate.service.attention import THUMBNAIL_PX
from livegate.vision.faces import WINDOW_FACES, Face, FaceFinder, distinct
from livegate.vision.pixels import Pixels
from livegate.vision.quality import MIN_FACE_PX
from livegate.vision.tiles import tile_levels

# Tiles for each examined frame: with nobody in view, and when a face has just come.
_EMPTY_TILES, _ARRIVAL_TILES = 2, 4
# With a face in view, one tile is searched this often, or twice as often while something moves beside it.
_TILE_INTERVAL_S = 0.7
# So that a tile in which nothing seems to change has its turn in the end.
_CHANGE_BY_WAITING = 1e-3
# With a face in view, a tile waits until this share of it has changed.
_MIN_CHANGE = 0.02
# Of a head, in face sizes from its centre.
_CORNERS = np.array([[-1.3], [1.3]])
_MAX_FOLLOWED = 4
# A tile narrower than this many faces could add only a face that is too small to count beside that one.
_MIN_TILE_FACES = 2.0


class Search:
    """Searches round the faces that are known, and in the few tiles that have changed most since their last turn."""

    def __init__(self, finder: FaceFinder, width_px: int, height_px: int) -> None:
        self._finder = finder
        (self._whole,), *levels = tile_levels(width_px, height_px)
        self._tiles = [self._whole, *(tile for level in levels for tile in level)]
        windows = np.array(self._tiles)
        self._centres, self._sides = windows[:, :2] + windows[:, 2:] / 2, windows[:, 2:].max(1)
        scale = self._scale = THUMBNAIL_PX / np.array([width_px, height_px])
        self._first = np.floor(windows[:, :2] * scale).astype(int).T
        self._last = np.ceil((windows[:, :2] + windows[:, 2:]) * scale).astype(int).clip(max=THUMBNAIL_PX).T
        self._change = np.zeros(len(self._tiles))
        self._tiled_s: float | None = None

    def find(self, time_s: float, frame_bgr: Pixels, known: Sequence[Face], stirred: Pixels, alert: bool) -> list[Face]:
        """`stirred` marks what has changed in the thumbnail, and `alert` says that something moves beside a face."""
        self._add_change(stirred, known)
        if self._tiled_s is None:
            # There is no change to go by yet.
            faces, self._tiled_s, self._change[0] = self._finder.find(frame_bgr), time_s, 0
        elif known:
            faces = self._finder.follow(frame_bgr, sorted(known, key=lambda face: -face.size_px)[:_MAX_FOLLOWED])
        else:
            faces, self._change[0] = self._finder.search(frame_bgr, [self._whole]), 0
            if not faces:
                faces = self._search_tiles(time_s, frame_bgr, _EMPTY_TILES, None)
        faces = [face for face in faces if face.size_px >= 0.75 * MIN_FACE_PX]
        if front := next(iter(faces or known), None):
            count = int(time_s - self._tiled_s >= _TILE_INTERVAL_S / (1 + alert)) if known else _ARRIVAL_TILES
            faces = distinct(
                faces + self._search_tiles(time_s, frame_bgr, count, front, faces, _MIN_CHANGE * bool(known))
            )
        return faces

    def _add_change(self, stirred: Pixels, known: Sequence[Face]) -> None:
        for face in known:
            # A face that is followed needs no tile.
            centre = np.array([face.centre_x, face.centre_y])
            (left, top), (right, bottom) = ((centre + face.size_px * _CORNERS) * self._scale).clip(0).astype(int)
            stirred[top:bottom, left:right] = False
        sums, (left, top), (right, bottom) = cv2.integral(stirred.view(np.uint8)), self._first, self._last
        changed = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        self._change += changed / ((right - left) * (bottom - top)) + _CHANGE_BY_WAITING

    def _search_tiles(
        self,
        time_s: float,
        frame_bgr: Pixels,
        count: int,
        front: Face | None,
        found: Sequence[Face] = (),
        least: float = 0,
    ) -> list[Face]:
        if not count:
            return []
        urgency = self._change * (self._change >= least)
        if front:
            distance = np.hypot(*(self._centres - (front.centre_x, front.centre_y)).T) / front.size_px
            urgency *= (self._sides >= _MIN_TILE_FACES * front.size_px) / (2 + distance)
            # The window round a large face is nearly the whole frame already.
            urgency[0] *= WINDOW_FACES * front.size_px < 0.9 * self._sides[0]
        chosen = [index for index in np.argsort(-urgency, kind="stable")[:count] if urgency[index] > 0]
        self._change[chosen], self._tiled_s = 0, time_s
        return self._finder.search(frame_bgr, [self._tiles[index] for index in chosen], found)
