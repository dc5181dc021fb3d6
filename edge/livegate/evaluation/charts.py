"""Where the report's charts put things. Positions run from 0 to 1, rightwards and upwards; report.html draws them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from livegate.datasets.samples import LABELS
from livegate.datasets.scores import Scores
from livegate.evaluation.metrics import Metrics, count_labels
from livegate.metrics.rates import Curve
from livegate.vision.network import Floats

Ticks = list[tuple[float, str]]

_BINS = 48
# Scores nearer than this to 0 or 1 share the outermost bins.
_SCORE_MARGIN = 1e-9
_DEVIATES = np.linspace(-4, 4, 801)
_NORMAL_SHARES = np.array([NormalDist().cdf(deviate) for deviate in _DEVIATES])


@dataclass(frozen=True)
class Axis:
    """Runs from the first mark to the last. Lower rates, 0 among them, are drawn on its start."""

    title: str
    marks_percent: tuple[float, ...]
    warp: Callable[[Floats], Floats] = np.asarray

    def place(self, rates: Floats) -> Floats:
        ends = np.array([self.marks_percent[0], self.marks_percent[-1]]) / 100
        low, high = self.warp(ends)
        return (self.warp(np.maximum(rates, ends[0])) - low) / (high - low)

    @property
    def ticks(self) -> Ticks:
        places = self.place(np.array(self.marks_percent) / 100)
        return [(place, f"{mark:g}") for place, mark in zip(places, self.marks_percent, strict=True)]


@dataclass(frozen=True)
class CurveChart:
    """For each model, a line, and the point on it that its threshold gives."""

    x: Axis
    y: Axis
    lines: list[list[list[float]]]
    points: list[list[float]]


@dataclass(frozen=True)
class Histogram:
    """`shares` has each label's bins, as shares of the fullest bin on its side; the attacks' bins stack."""

    shares: dict[str, list[float]]
    ticks: Ticks
    threshold: float


def _probit(rates: Floats) -> Floats:
    return np.interp(rates, _NORMAL_SHARES, _DEVIATES)


def curve_charts(scores: Sequence[Scores], metrics: Sequence[Metrics]) -> dict[str, CurveChart]:
    """There are none without both live faces and attacks."""
    if "eer" not in metrics[0].figures:
        return {}
    curves = [Curve.of(own.live_score[own.found], own.is_live[own.found]) for own in scores]

    def chart(x: Axis, y: Axis, of_bpcer: Callable[[Floats], Floats]) -> CurveChart:
        def place(apcer: Floats, bpcer: Floats) -> list[list[float]]:
            points = np.stack([x.place(apcer), y.place(of_bpcer(bpcer))], -1).round(3)
            return points[np.diff(points, axis=0, prepend=-1).any(1)].tolist()

        chosen = (np.array([[own.figures["apcer_pooled"]], [own.figures["bpcer"]]]) for own in metrics)
        return CurveChart(x, y, [place(own.apcer, own.bpcer) for own in curves], [place(*own)[0] for own in chosen])

    accepted, det_marks = "Attacks accepted, %", (0.1, 0.5, 2, 5, 10, 20, 40, 60, 80)
    roc_axes = Axis(accepted, (0, 20, 40, 60, 80, 100)), Axis("Live accepted, %", (0, 20, 40, 60, 80, 100))
    det_axes = Axis(accepted, det_marks, _probit), Axis("Live rejected, %", det_marks, _probit)
    return {"ROC": chart(*roc_axes, lambda bpcer: 1 - bpcer), "DET": chart(*det_axes, np.asarray)}


def _log_odds(scores: Floats) -> Floats:
    scores = np.clip(scores, _SCORE_MARGIN, 1 - _SCORE_MARGIN)
    return np.log(scores / (1 - scores))


def histogram(scores: Scores, threshold: float) -> Histogram:
    """On an axis of log-odds, since a confident model's scores crowd at 0 and 1."""
    faces = scores.where(scores.found)
    log_odds, label, (line,) = _log_odds(faces.live_score), faces.label, _log_odds(np.array([threshold]))
    low, high = min(log_odds.min(), line) - 0.5, max(log_odds.max(), line) + 0.5
    # The threshold lies on an edge, so that no bar holds both verdicts.
    width = (high - low) / (_BINS - 1)
    edges = line + width * (np.arange(_BINS + 1) - np.ceil((line - low) / width))
    bins = {name: np.histogram(log_odds[label == LABELS.index(name)], edges)[0] for name in count_labels(label)}
    fullest = {is_live: np.histogram(log_odds[(label == 0) == is_live], edges)[0].max() for is_live in (True, False)}

    def place(value: float) -> float:
        return float((value - edges[0]) / (edges[-1] - edges[0]))

    marks = ["0.5", *(mark for nines in range(1, 7) for mark in (f"{10.0**-nines:.{nines}f}", "0." + "9" * nines))]
    ticks: Ticks = []
    for mark, value in zip(marks, _log_odds(np.array(marks, float)), strict=True):
        if 0.03 < place(value) < 0.97 and all(abs(place(value) - other) > 0.15 for other, _ in ticks):
            ticks.append((place(value), mark))
    return Histogram({name: (own / fullest[name == "live"]).tolist() for name, own in bins.items()}, ticks, place(line))
