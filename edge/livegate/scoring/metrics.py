"""Every figure for one model's scores at one threshold (docs/evaluation.md)."""

import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from livegate.errors import DataError
from livegate.scoring.intervals import MIN_GROUPS, Interval, rate_interval, resample
from livegate.scoring.rates import Curve, rank_scores
from livegate.scoring.samples import LABELS
from livegate.scoring.scores import Scores
from livegate.vision.bundle import THREE_CLASSES
from livegate.vision.network import Floats

APCER_LIMITS_PERCENT = (1, 5, 10)


@dataclass(frozen=True)
class Metrics:
    """`figures` are fractions, over the faces that were found. `confusion` counts them by label and then by verdict."""

    threshold: float
    faces: dict[str, int]
    no_face: dict[str, int]
    figures: dict[str, float]
    intervals: dict[str, Interval]
    resampled: str
    groups: int
    confusion: dict[str, dict[str, int]]


class _Figures:
    """The figures for any weighting of the faces. What does not depend on the weights is worked out once."""

    def __init__(self, faces: Scores, threshold: float, classes: tuple[str, ...]) -> None:
        label = faces.label.astype(np.intp)
        self._attack_types = np.unique(label[label > 0]).tolist()
        self._thresholds, places = rank_scores(faces.live_score)
        self._rank_cells = label * len(self._thresholds) + places
        self._verdict_cells = label * len(LABELS) + np.where(faces.live_score >= threshold, 0, faces.attack)
        self._typed = classes == THREE_CLASSES and LABELS.index("spoof") not in self._attack_types

    def confusion(self, weights: Floats) -> Floats:
        return np.bincount(self._verdict_cells, weights, len(LABELS) ** 2).reshape(len(LABELS), -1)

    def __call__(self, weights: Floats) -> dict[str, float]:
        figures = self._at_threshold(self.confusion(weights)) | self._over_thresholds(weights)
        return {name: float(value) for name, value in figures.items()}

    def _at_threshold(self, confusion: Floats) -> dict[str, float]:
        totals, accepted = confusion.sum(1), confusion[:, 0]
        by_type = {f"apcer_{LABELS[kind]}": accepted[kind] / totals[kind] for kind in self._attack_types}
        apcer, pooled = np.fmax.reduce(list(by_type.values())), accepted[1:].sum() / totals[1:].sum()
        missed, refused, caught = accepted[1:].sum(), confusion[0, 1:].sum(), confusion[1:, 1:].sum()
        bpcer = refused / totals[0]
        return {
            **by_type,
            "apcer": apcer,
            "apcer_pooled": pooled,
            "bpcer": bpcer,
            "acer": (apcer + bpcer) / 2,
            "hter": (pooled + bpcer) / 2,
            "accuracy": 1 - (missed + refused) / totals.sum(),
            **_retrieval("", caught, refused, missed),
            **(_three_class_figures(confusion) if self._typed else {}),
        }

    def _over_thresholds(self, weights: Floats) -> dict[str, float]:
        cells = np.bincount(self._rank_cells, weights, (self._attack_types[-1] + 1) * len(self._thresholds))
        accepted = cells.reshape(-1, len(self._thresholds))[[0, *self._attack_types]].cumsum(1)
        pooled = Curve.of_accepted(self._thresholds, accepted[0], accepted[1:].sum(0))
        worst = Curve(self._thresholds, np.fmax.reduce(accepted[1:] / accepted[1:, -1:]), pooled.bpcer)
        # A resample can lack one side altogether.
        both = accepted[0, -1] > 0 and accepted[1:, -1].any()
        limited = {
            f"bpcer_at_apcer_{limit}": worst.at_apcer(limit / 100)[0] if both else math.nan
            for limit in APCER_LIMITS_PERCENT
        }
        return {"eer": pooled.equal_error()[0], "auc": pooled.auc(), **limited}


def _retrieval(suffix: str, hits: float, false_alarms: float, misses: float) -> dict[str, float]:
    """A class that is never named has a precision of 0, as in scikit-learn."""
    return {
        f"precision{suffix}": hits / max(hits + false_alarms, 1),
        f"recall{suffix}": hits / (hits + misses),
        f"f1{suffix}": 2 * hits / (2 * hits + false_alarms + misses),
    }


def _three_class_figures(confusion: Floats) -> dict[str, float]:
    figures = {"accuracy_three_classes": confusion.trace() / confusion.sum()}
    for kind, name in enumerate(THREE_CLASSES):
        hits = confusion[kind, kind]
        figures |= _retrieval(f"_{name}", hits, confusion[:, kind].sum() - hits, confusion[kind].sum() - hits)
    return figures


def count_labels(label: NDArray[np.int8]) -> dict[str, int]:
    return {LABELS[kind]: int(count) for kind, count in enumerate(np.bincount(label)) if count}


def measure_metrics(scores: Scores, threshold: float, classes: tuple[str, ...]) -> Metrics:
    """Intervals come from resampling people, or clips where the people are too few."""
    faces = scores.where(scores.found)
    label, ones = faces.label, np.ones(len(faces.sample))
    if label.all() or not label.any():
        raise DataError(
            f"error rates need live faces and attacks; there are {(label == 0).sum()} and {(label > 0).sum()}, "
            f"and {(~scores.found).sum()} frames have no face"
        )
    resampled, groups = "people", faces.groups(attrgetter("person"))
    if groups.max() + 1 < MIN_GROUPS:
        resampled, groups = "clips", faces.groups(attrgetter("recording"))

    measure = _Figures(faces, threshold, classes)
    with np.errstate(invalid="ignore"):
        figures = {name: value for name, value in measure(ones).items() if not math.isnan(value)}
    counts, confusion = count_labels(label), measure.confusion(ones)
    return Metrics(
        threshold,
        counts,
        count_labels(scores.label[~scores.found]),
        figures,
        resample(measure, groups) | _intervals_at_the_ends(figures, label, groups),
        resampled,
        int(groups.max()) + 1,
        {own: {name: int(confusion[LABELS.index(own), LABELS.index(name)]) for name in classes} for own in counts},
    )


def _intervals_at_the_ends(
    figures: dict[str, float], label: NDArray[np.int8], groups: NDArray[np.intp]
) -> dict[str, Interval]:
    """Resampling cannot move a rate of 0 or 1, and "no attack passed" is the claim that most needs its doubt."""
    members = {f"apcer_{name}": label == LABELS.index(name) for name in count_labels(label[label > 0])}
    rarest = min(members.values(), key=lambda own: len(np.unique(groups[own])))
    members |= {"apcer": rarest, "apcer_pooled": label > 0, "bpcer": label == 0}
    return {
        name: interval
        for name, own in members.items()
        if figures[name] in (0, 1) and (interval := rate_interval(np.full(own.sum(), figures[name] == 1), groups[own]))
    }
