"""Error rates by presentation, and the threshold that they justify."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livegate.vision.network import Floats, to_score

# If none of this many attacks passes, under 5% of such attacks do, with 95% confidence.
MIN_ATTACKS_TO_LOOSEN = 60
# A few odd live presentations must not drag the threshold down to themselves.
_LIVE_GIVEN_UP = 0.05
# In log-odds.
_BELOW_LIVE, _ABOVE_ATTACKS, _MAX_FALL = 0.05, 0.5, 1.0
_SUREST = 1 - 1e-6
_TAIL = 0.025


class Errors(NamedTuple):
    wrong: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's exact 95% interval. Resampling would flatter counts this small."""
        return 1 - _upper_bound(self.total - self.wrong, self.total), _upper_bound(self.wrong, self.total)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.wrong} of {self.total} ({low:.1%} to {high:.1%})"


def _upper_bound(wrong: int, total: int) -> float:
    """The rate at which so few errors would be seen only one time in forty."""
    counts = np.arange(wrong + 1)
    log_ways = np.cumsum(np.log([1, *((total + 1 - counts[1:]) / counts[1:])]))
    low, high = 0.0, 1.0
    for _ in range(40):
        rate = (low + high) / 2
        chance = np.exp(log_ways + counts * math.log(rate) + (total - counts) * math.log1p(-rate)).sum()
        low, high = (rate, high) if chance > _TAIL else (low, rate)
    return high


def presentation_score(label: str, frame_scores: Sequence[float] | Floats) -> float:
    """An attack needs only its best moment. A person is turned away by one bad frame of the two that are confirmed."""
    return float(np.quantile(frame_scores, 0.25, method="lower") if label == "live" else np.max(frame_scores))


def count_errors(label: str, scores: Sequence[float] | Floats, threshold: float) -> Errors:
    return Errors(sum(bool(score >= threshold) != (label == "live") for score in scores), len(scores))


def to_log_odds(scores: Sequence[float] | Floats) -> Floats:
    limited = np.clip(scores, 1 - _SUREST, _SUREST)
    return np.log(limited) - np.log1p(-limited)


def choose_threshold(live_scores: Sequence[float], attack_scores: Sequence[float], default: float) -> float:
    """Moves from the bundle's `default` only as far as the presentations' errors ask.

    It comes down at most halfway to the best attack, and never far: the attacks that were not tried may score higher.
    """
    live, (best_attack, start) = np.sort(to_log_odds(live_scores)), to_log_odds([max(attack_scores), default])
    if best_attack >= start:
        next_live = np.min(live[live > best_attack], initial=np.inf)
        chosen = min(best_attack + _ABOVE_ATTACKS, (best_attack + next_live) / 2)
    else:
        floor, wanted = max((best_attack + start) / 2, start - _MAX_FALL), live[int(_LIVE_GIVEN_UP * len(live)) :]
        lowest = np.min(wanted[wanted > floor], initial=np.inf)
        if lowest >= start:
            return default
        chosen = max(lowest - _BELOW_LIVE, floor)
    return float(to_score(np.asarray(chosen)))
