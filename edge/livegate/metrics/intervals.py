"""95% intervals for error rates. Frames of one person or clip err together, so whole groups are resampled."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from livegate.vision.network import Floats

Interval = tuple[float, float]

RESAMPLES = 1000
# With fewer groups there are too few different resamples to mean anything.
MIN_GROUPS = 5
_TAIL = 0.025


def resample(measure: Callable[[Floats], Mapping[str, float]], groups: NDArray[np.intp]) -> dict[str, Interval]:
    """Percentile intervals for the figures that `measure` gives from a weight for each entry.

    `groups` numbers each entry's group from 0. `measure` leaves out a figure that a resample cannot give. One that
    never changes gets no interval, since a width of nothing would claim certainty.
    """
    count, rng = groups.max() + 1, np.random.default_rng(0)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count).astype(float) for _ in range(RESAMPLES))
    values = defaultdict(list)
    for times in draws:
        for name, value in measure(times[groups]).items():
            values[name].append(value)
    ends = {name: np.quantile(own, [_TAIL, 1 - _TAIL]).tolist() for name, own in values.items()}
    return {name: (low, high) for name, (low, high) in ends.items() if high - low > 1e-12}


def widen(interval: Interval | None, rate: float, group_count: int) -> Interval:
    """Resampling knows only the groups that were met, so it flatters a rate near 0 or 1, and cannot move one on it.

    This leaves room for groups that all fail, or all pass, in as great a share as `group_count` draws could miss.
    """
    missable = 1 - _TAIL ** (1 / group_count)
    low, high = interval or (rate, rate)
    return min(low, rate * (1 - missable)), max(high, rate + (1 - rate) * missable)
