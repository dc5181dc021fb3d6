"""95% intervals for error rates. Frames of one person or clip err together, so whole groups are resampled."""

from collections.abc import Callable, Mapping
from typing import Any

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

    `groups` numbers each entry's group from 0. A figure that is NaN in a resample leaves that resample out, and one
    that never changes gets no interval, since a width of nothing would claim certainty.
    """
    count, rng = groups.max() + 1, np.random.default_rng(0)
    if count < MIN_GROUPS:
        return {}
    draws = (np.bincount(rng.integers(count, size=count), minlength=count).astype(float) for _ in range(RESAMPLES))
    with np.errstate(invalid="ignore"):
        measured = [measure(times[groups]) for times in draws]
    intervals = {}
    for name in measured[0]:
        values = np.array([figures[name] for figures in measured])
        if len(values := values[~np.isnan(values)]):
            low, high = np.quantile(values, [_TAIL, 1 - _TAIL]).tolist()
            if high - low > 1e-12:
                intervals[name] = low, high
    return intervals


def rate_interval(is_error: NDArray[np.bool_], groups: NDArray[Any]) -> Interval | None:
    """For the share of errors among entries whose `groups` are any names or numbers. None if the groups are too few.

    With no error, it reaches to the highest share of failing groups that would often show none; likewise with no pass.
    """
    names, numbers = np.unique(groups, return_inverse=True)
    if is_error.all() or not is_error.any():
        reach = 1 - _TAIL ** (1 / len(names))
        return (1 - reach, 1.0) if is_error.all() else (0.0, reach)
    sizes, errors = np.bincount(numbers), np.bincount(numbers, is_error)
    return resample(lambda times: {"rate": times @ errors / (times @ sizes)}, np.arange(len(names))).get("rate")
