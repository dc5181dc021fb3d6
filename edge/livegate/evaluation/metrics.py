"""Every figure for one model's scores at one threshold (docs/evaluation.md)."""

import math
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livegate.datasets.samples import LABELS
from livegate.datasets.scores import Scores
from livegate.errors import DataError
from livegate.metrics.intervals import MIN_GROUPS, Interval, resample, widen
from livegate.metrics.rates import Curve, rank_scores
from livegate.vision.bundle import THREE_CLASSES
from livegate.vision.network import Floats

APCER_LIMITS_PERCENT = (1, 5, 10)
# Enough to place an interval's ends, and ten times quicker than every threshold of a large set.
_RESAMPLED_THRESHOLDS = 10_000
_MEANS_WITH_BPCER = {"acer": "apcer", "hter": "apcer_pooled"}
_OF_WORST_TYPE = ("apcer", "acer", *(f"bpcer_at_apcer_{limit}" for limit in APCER_LIMITS_PERCENT))


@dataclass(frozen=True)
class Metrics:
    """`figures` are fractions, over the faces that were found. `confusion` counts them by label and then by verdict.

    The intervals come from that many `groups` of the kind `resampled`, which is None if there are too few of either.
    The figures in `too_few` have no interval, because one type of attack comes from too few groups.
    """

    threshold: float
    faces: dict[str, int]
    no_face: dict[str, int]
    figures: dict[str, float]
    intervals: dict[str, Interval]
    resampled: str | None
    groups: int
    too_few: list[str]
    confusion: dict[str, dict[str, int]]


class _Figures:
    """The figures for any weighting of the faces, on curves with one threshold in every `step`."""

    def __init__(self, faces: Scores, threshold: float, classes: tuple[str, ...], step: int = 1) -> None:
        label = faces.label.astype(np.intp)
        self._attack_types = np.unique(label[label > 0]).tolist()
        thresholds, places = rank_scores(faces.live_score)
        self._thresholds = np.append(thresholds[:-1:step], thresholds[-1])
        self._rank_cells = label * len(self._thresholds) + (places + step - 1) // step
        self._verdict_cells = label * len(LABELS) + np.where(faces.live_score >= threshold, 0, faces.attack)
        self._has_live = bool((label == 0).any())
        self._typed = classes == THREE_CLASSES and LABELS.index("spoof") not in self._attack_types

    def confusion(self, weights: Floats) -> NDArray[Any]:
        return np.bincount(self._verdict_cells, weights, len(LABELS) ** 2).reshape(len(LABELS), -1)

    def __call__(self, weights: Floats) -> dict[str, float]:
        confusion = self.confusion(weights)
        # A resample can lack one side altogether, or only one class.
        if (bool(confusion[0].any()), bool(confusion[1:].any())) != (self._has_live, bool(self._attack_types)):
            return {}
        with np.errstate(invalid="ignore"):
            figures = self._of_each_side(confusion)
            if self._has_live and self._attack_types:
                figures |= self._of_both_sides(confusion, figures) | self._over_thresholds(weights)
        return {name: float(value) for name, value in figures.items() if not math.isnan(value)}

    def _of_each_side(self, confusion: Floats) -> dict[str, float]:
        """Not a number for a side that is missing."""
        totals, accepted = confusion.sum(1), confusion[:, 0]
        by_type = {f"apcer_{LABELS[kind]}": accepted[kind] / totals[kind] for kind in self._attack_types}
        return {
            **by_type,
            "apcer": np.fmax.reduce(list(by_type.values()), initial=np.nan),
            "apcer_pooled": accepted[1:].sum() / totals[1:].sum(),
            "bpcer": confusion[0, 1:].sum() / totals[0],
        }

    def _of_both_sides(self, confusion: Floats, rates: dict[str, float]) -> dict[str, float]:
        missed, refused, caught = confusion[1:, 0].sum(), confusion[0, 1:].sum(), confusion[1:, 1:].sum()
        return {
            **{name: (rates[apcer] + rates["bpcer"]) / 2 for name, apcer in _MEANS_WITH_BPCER.items()},
            "accuracy": 1 - (missed + refused) / confusion.sum(),
            **_retrieval("", caught, refused, missed),
            **(_three_class_figures(confusion) if self._typed else {}),
        }

    def _over_thresholds(self, weights: Floats) -> dict[str, float]:
        cells = np.bincount(self._rank_cells, weights, (self._attack_types[-1] + 1) * len(self._thresholds))
        accepted = cells.reshape(-1, len(self._thresholds))[[0, *self._attack_types]].cumsum(1)
        pooled = Curve.of_accepted(self._thresholds, accepted[0], accepted[1:].sum(0))
        worst = Curve(self._thresholds, np.fmax.reduce(accepted[1:] / accepted[1:, -1:]), pooled.bpcer)
        limited = {f"bpcer_at_apcer_{limit}": worst.at_apcer(limit / 100)[0] for limit in APCER_LIMITS_PERCENT}
        return {"eer": pooled.equal_error()[0], "auc": pooled.auc(), **limited}


def _retrieval(suffix: str, hits: float, false_alarms: float, misses: float) -> dict[str, float]:
    """A class that is never named has a precision of 0, as in scikit-learn. One with no member has no figures."""
    if not hits + misses:
        return {}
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
    faces = scores.where(scores.found)
    label, ones = faces.label, np.ones(len(faces.sample))
    if not len(label):
        raise DataError(f"no face was found in any of the {len(scores.sample):,} frames: is the camera upright?")
    measure = _Figures(faces, threshold, classes)
    figures, counts, confusion = measure(ones), count_labels(label), measure.confusion(ones)
    resampled, groups = _choose_groups(faces)
    coarse = _Figures(faces, threshold, classes, 1 + len(label) // _RESAMPLED_THRESHOLDS)
    intervals = _intervals(coarse, figures, label, groups) if resampled else {}
    too_few = _too_few(figures, label, groups) if resampled else []
    return Metrics(
        threshold,
        counts,
        count_labels(scores.label[~scores.found]),
        figures,
        {name: own for name, own in intervals.items() if name not in too_few},
        resampled,
        int(groups.max()) + 1,
        too_few,
        {own: {name: int(confusion[LABELS.index(own), LABELS.index(name)]) for name in classes} for own in counts},
    )


def _choose_groups(faces: Scores) -> tuple[str | None, NDArray[np.intp]]:
    is_live = faces.is_live
    for name, key in (("people", "person"), ("clips", "recording")):
        groups = faces.groups(attrgetter(key))
        if min(len(np.unique(groups[side])) for side in (is_live, ~is_live) if side.any()) >= MIN_GROUPS:
            return name, groups
    return None, groups


def _by_type(label: NDArray[np.int8]) -> dict[str, NDArray[np.bool_]]:
    return {f"apcer_{name}": label == LABELS.index(name) for name in count_labels(label[label > 0])}


def _too_few(figures: dict[str, float], label: NDArray[np.int8], groups: NDArray[np.intp]) -> list[str]:
    thin = [name for name, own in _by_type(label).items() if len(np.unique(groups[own])) < MIN_GROUPS]
    of_thin = [name.replace("apcer", figure) for name in thin for figure in ("apcer", "precision", "recall", "f1")]
    return [name for name in (*of_thin, *_OF_WORST_TYPE) if name in figures] if thin else []


def _intervals(
    measure: _Figures, figures: dict[str, float], label: NDArray[np.int8], groups: NDArray[np.intp]
) -> dict[str, Interval]:
    intervals, by_type = resample(measure, groups), _by_type(label)
    sides = {"apcer_pooled": label > 0, "bpcer": label == 0}
    counts = {name: len(np.unique(groups[own])) for name, own in (by_type | sides).items() if own.any()}
    # A figure of both sides is as unsure as the side with fewer groups.
    fewest = min(counts[name] for name in sides if name in counts)
    intervals = {name: widen(intervals.get(name), own, counts.get(name, fewest)) for name, own in figures.items()}
    if by_type:
        # The worst type may be any of them.
        lows, highs = zip(*(intervals[name] for name in by_type), strict=True)
        intervals["apcer"] = max(lows), max(highs)
    return intervals | (_derived_intervals(intervals, float((label == 0).mean())) if "acer" in figures else {})


def _derived_intervals(intervals: dict[str, Interval], live_share: float) -> dict[str, Interval]:
    """What follows from APCER and BPCER takes its ends from theirs, so that the intervals agree."""
    bpcer, pooled = np.array(intervals["bpcer"]), np.array(intervals["apcer_pooled"])
    ends = {name: (bpcer + intervals[apcer]) / 2 for name, apcer in _MEANS_WITH_BPCER.items()}
    ends |= {"recall": 1 - pooled, "accuracy": 1 - live_share * bpcer - (1 - live_share) * pooled}
    return {name: (float(own.min()), float(own.max())) for name, own in ends.items()}
