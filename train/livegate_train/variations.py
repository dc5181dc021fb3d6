"""More pictures for a student to imitate its teacher on.

The teacher is sure of nearly every crop that it was trained on. What it knows about doubtful faces only shows on
pictures between the classes, so these are made by zooming in, blurring and blending. They have no label of their own.
"""

import cv2
import numpy as np

from livegate.vision.pixels import Pixels, resize
from livegate_train.crops import CropSet


class VariedCrops(CropSet):
    """`crops`, followed by `variations` changed copies of each."""

    def __init__(self, crops: CropSet, variations: int, seed: int) -> None:
        vars(self).update(vars(crops))
        rng, count, side_px = np.random.default_rng(seed), variations * len(self.labels), self.images_bgr.shape[1]

        def sometimes(chance: float, low: float, high: float) -> Pixels:
            return (rng.random(count) < chance) * rng.uniform(low, high, count)

        trimmed_px = sometimes(0.6, 0, 0.42) * side_px
        corners_px = rng.beta(3, 3, (2, count)) * trimmed_px
        self._windows = np.stack([*corners_px, side_px - trimmed_px], 1).astype(int)
        self._blurs = sometimes(0.3, 0.002, 0.009)
        self._partner_shares = sometimes(0.45, 0.03, 0.5)
        self._partners = rng.integers(len(self.labels), size=count)

    def __len__(self) -> int:
        return len(self.labels) + len(self._partners)

    def crop(self, index: int, size_px: int) -> Pixels:
        if index < len(self.labels):
            return super().crop(index, size_px)
        copy = index - len(self.labels)
        left, top, side = self._windows[copy].tolist()
        crop_bgr = resize(self.stored(copy % len(self.labels))[top : top + side, left : left + side], size_px, size_px)
        if blur := self._blurs[copy]:
            crop_bgr = cv2.GaussianBlur(crop_bgr, (0, 0), blur * size_px)
        if share := self._partner_shares[copy]:
            crop_bgr = cv2.addWeighted(crop_bgr, 1 - share, super().crop(self._partners[copy], size_px), share, 0)
        return crop_bgr
