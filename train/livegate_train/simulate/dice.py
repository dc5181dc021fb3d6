"""The simulator's random numbers."""

import math
import random
from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Colour = tuple[float, float, float]
Option = TypeVar("Option")


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        """Uniform in the logarithm, as suits sizes and gains."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def weighted(self, weights: Mapping[Option, float]) -> Option:
        return self.choices(list(weights), list(weights.values()))[0]

    def sign(self) -> int:
        return self.choice((-1, 1))

    def grey(self, low: float, high: float) -> Colour:
        level = self.uniform(low, high)
        return level * self.uniform(0.96, 1.04), level, level * self.uniform(0.96, 1.04)

    def colour(self, low: float = 0, high: float = 255) -> Colour:
        return self.uniform(low, high), self.uniform(low, high), self.uniform(low, high)

    def normals(self, *shape: int) -> NDArray[np.float32]:
        return np.random.default_rng(self.getrandbits(63)).standard_normal(shape, np.float32)

    def waves(self, width_px: int, height_px: int, cells: int) -> NDArray[np.float32]:
        """A smooth random field with a deviation of about 1."""
        coarse = cv2.resize(self.normals(cells, cells), (32, 32), interpolation=cv2.INTER_CUBIC)
        return np.asarray(cv2.resize(coarse, (width_px, height_px)), np.float32)
