"""Measuring each model on the held-out files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from livegate.datasets.run_samples import is_run
from livegate.datasets.scores import FLAWS, Scores, score_samples
from livegate.evaluation.held_out import HeldOut
from livegate.evaluation.metrics import Metrics, measure_metrics
from livegate.evaluation.models import Model
from livegate.metrics.intervals import MIN_GROUPS
from livegate.metrics.rates import equal_error
from livegate.vision.faces import Face, FaceFinder
from livegate.vision.pixels import Pixels

FORMAT_VERSION = 1
ThresholdChoice = Literal["dev", "own"] | float
ThresholdSource = Literal["dev", "bundle", "run", "given"]


@dataclass(frozen=True)
class Gated:
    """Over every frame, as `livegate check` decides: no face and a `retry` are rejections."""

    apcer: float
    bpcer: float
    retries: dict[str, int]


@dataclass(frozen=True)
class Result:
    name: str
    path: str
    precision: Literal["float", "int8"]
    size_bytes: int
    parameters: int | None
    latency_ms: dict[str, float]
    threshold_from: ThresholdSource
    frames: Metrics
    videos: Metrics | None
    gated: Gated


@dataclass(frozen=True, kw_only=True)
class Summary:
    """results.json."""

    format_version: int = FORMAT_VERSION
    livegate: str
    data: list[str]
    protocol: str | None
    notes: list[str]
    models: list[Result]


@dataclass(frozen=True)
class Evaluation:
    """`scores` has each model's, by split."""

    summary: Summary
    scores: list[dict[str, Scores]]


def evaluate_models(
    models: Sequence[Model], held_out: HeldOut, choice: ThresholdChoice, data: Sequence[Path], protocol: str | None
) -> Evaluation:
    scorers = [model.score for model in models]
    scores: list[dict[str, Scores]] = [{} for _ in models]
    if choice == "dev" and held_out.dev:
        scores = [{"dev": own} for own in score_samples(held_out.dev, scorers, "scoring dev")]
    # Before the long part, since a run's own threshold can fail for want of its crops.
    thresholds = [_thresholds(model, own.get("dev"), choice) for model, own in zip(models, scores, strict=True)]
    for own, test in zip(scores, score_samples(held_out.test, scorers, "scoring test"), strict=True):
        own["test"] = test
    results = [
        _measure(name, model, own["test"], fixed)
        for name, model, own, fixed in zip(_names(models), models, scores, thresholds, strict=True)
    ]
    notes = held_out.notes + _interval_notes(results[0].frames)
    if not all(model.is_run for model in models):
        notes.append(
            "These files are held out from a bundle only if it was converted from this run."
            if all(map(is_run, data))
            else "A bundle does not list its training files, so nothing checks that it has not seen these."
        )
    paths = [str(path.resolve()) for path in data]
    summary = Summary(livegate=version("livegate"), data=paths, protocol=protocol, notes=notes, models=results)
    return Evaluation(summary, scores)


def find_face_again(scores: Scores, entry: int) -> tuple[Pixels, Face]:
    frame_bgr = next(islice(scores.samples[scores.sample[entry]].frames(), scores.frame[entry], None))
    return frame_bgr, FaceFinder().find(frame_bgr)[0]


@dataclass(frozen=True)
class _Thresholds:
    source: ThresholdSource
    frame: float
    video: float


def _thresholds(model: Model, dev: Scores | None, choice: ThresholdChoice) -> _Thresholds:
    if isinstance(choice, float):
        return _Thresholds("given", choice, choice)
    if dev:
        faces = dev.where(dev.found)
        return _Thresholds("dev", *(equal_error(own.live_score, own.is_live)[1] for own in (faces, faces.by_video())))
    threshold = model.own_threshold()
    return _Thresholds("run" if model.is_run else "bundle", threshold, threshold)


def _measure(name: str, model: Model, test: Scores, thresholds: _Thresholds) -> Result:
    frames, videos = measure_metrics(test, thresholds.frame, model.classes), test.by_video()
    return Result(
        name,
        str(model.folder.resolve()),
        "float" if model.is_run else "int8",
        model.size_bytes,
        model.parameters,
        model.latency_ms(*find_face_again(test, int(test.found.argmax()))),
        thresholds.source,
        frames,
        measure_metrics(videos, thresholds.video, model.classes) if len(videos.sample) < len(test.sample) else None,
        _gated(test, thresholds.frame),
    )


def _gated(test: Scores, threshold: float) -> Gated:
    passed, label = (test.live_score >= threshold) & (test.flaw == 0), test.label
    apcer = max(passed[label == kind].mean() for kind in np.unique(label[label > 0]))
    retries = Counter(str(FLAWS[flaw]) for flaw in test.flaw[test.flaw > 0])
    return Gated(float(apcer), float((~passed[label == 0]).mean()), dict(retries.most_common()))


def _names(models: Sequence[Model]) -> list[str]:
    """The folders' names, or their paths as given where two are alike."""
    names = [model.folder.resolve().name for model in models]
    return [name if names.count(name) == 1 else str(model.folder) for name, model in zip(names, models, strict=True)]


def _interval_notes(metrics: Metrics) -> list[str]:
    few = f"The live faces or the attacks come from fewer than {MIN_GROUPS}"
    if metrics.resampled == "clips":
        return [f"{few} people, so the intervals resample clips or single pictures, and are too narrow."]
    return [] if metrics.resampled else [f"{few} clips, which is too few for intervals."]
