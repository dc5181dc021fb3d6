"""Error rates, as fractions. A higher score means more likely live, and a score at the threshold is accepted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livegate.errors import DataError
from livegate.vision.network import Floats


@dataclass(frozen=True)
class Rates:
    """APCER is the share of attacks accepted, BPCER the share of live faces rejected."""

    live_count: int
    attack_count: int
    eer: float
    apcer: float
    bpcer: float

    @property
    def hter(self) -> float:
        return (self.apcer + self.bpcer) / 2

    def __str__(self) -> str:
        return (
            f"EER {self.eer:.1%}, attacks accepted {self.apcer:.1%} of {self.attack_count}, "
            f"live rejected {self.bpcer:.1%} of {self.live_count}"
        )


@dataclass(frozen=True)
class Curve:
    """The two rates at every threshold that changes them, from rejecting everyone to accepting everyone."""

    thresholds: Floats
    apcer: Floats
    bpcer: Floats

    @classmethod
    def of(cls, scores: Floats, is_live: NDArray[np.bool_]) -> "Curve":
        if is_live.all() or not is_live.any():
            raise DataError(
                f"error rates need live faces and attacks; there are {is_live.sum()} and {(~is_live).sum()}"
            )
        thresholds, places = rank_scores(scores)
        live, attacks = (np.bincount(places[own], minlength=len(thresholds)).cumsum() for own in (is_live, ~is_live))
        return cls.of_accepted(thresholds, live, attacks)

    @classmethod
    def of_accepted(cls, thresholds: Floats, live: NDArray[Any], attacks: NDArray[Any]) -> "Curve":
        """From how many live faces and attacks each threshold accepts."""
        return cls(thresholds, attacks / attacks[-1], (live[-1] - live) / live[-1])

    def equal_error(self) -> tuple[float, float]:
        # Highest threshold first, so that a tie goes to the stricter one.
        best = np.abs(self.apcer - self.bpcer).argmin()
        return float(self.apcer[best] + self.bpcer[best]) / 2, float(self.thresholds[best])

    def at_apcer(self, limit: float) -> tuple[float, float]:
        """The lowest BPCER that accepts at most `limit` of the attacks, and the strictest threshold for it."""
        best = self.bpcer[: np.searchsorted(self.apcer, limit, "right")].argmin()
        return float(self.bpcer[best]), float(self.thresholds[best])

    def auc(self) -> float:
        return float(1 - np.diff(self.apcer) @ (self.bpcer[1:] + self.bpcer[:-1]) / 2)


def rank_scores(scores: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Falling thresholds, halfway between the scores, and for each score the index of the first that accepts it."""
    if not np.isfinite(scores).all():
        raise DataError("the model gave scores that are not numbers; if it is training, lower the learning rate")
    levels, ranks = np.unique(scores, return_inverse=True)
    # Between neighbouring floats, the middle can round down to the lower one.
    middles = np.maximum((levels[1:] + levels[:-1]) / 2, np.nextafter(levels[:-1], np.inf))
    return np.concatenate([[np.nextafter(levels[-1], np.inf)], middles[::-1], levels[:1]]), len(levels) - ranks


def equal_error(scores: Floats, is_live: NDArray[np.bool_]) -> tuple[float, float]:
    """The equal error rate, and a threshold for it halfway between two scores."""
    return Curve.of(scores, is_live).equal_error()


def measure_rates(scores: Floats, is_live: NDArray[np.bool_], threshold: float) -> Rates:
    eer, _ = equal_error(scores, is_live)
    accepted = scores >= threshold
    apcer, bpcer = float(accepted[~is_live].mean()), float((~accepted[is_live]).mean())
    return Rates(int(is_live.sum()), int((~is_live).sum()), eer, apcer, bpcer)
