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
from livegate.datasets.samples import Sample
from livegate.datasets.scores import FLAWS, Scores, score_samples
from livegate.evaluation.held_out import HeldOut
from livegate.evaluation.metrics import Metrics, measure_metrics
from livegate.evaluation.models import Model
from livegate.evaluation.outcomes import Counts, Outcomes, judge_frames, play_clips
from livegate.metrics.intervals import MIN_GROUPS
from livegate.metrics.rates import equal_error
from livegate.vision.cascade import Thresholds
from livegate.vision.faces import Face, FaceFinder
from livegate.vision.pixels import Pixels

FORMAT_VERSION = 1
ThresholdChoice = Literal["dev", "own"] | float
ThresholdSource = Literal["dev", "bundle", "run", "given"]


@dataclass(frozen=True)
class Gated:
    """Over every frame, as `livegate check` decides: no face and a `retry` are rejections. None is not measured."""

    apcer: float | None
    apcer_pooled: float | None
    bpcer: float | None
    retries: dict[str, int]


@dataclass(frozen=True)
class AtDoor:
    """At the threshold that a door would use, whichever one the other figures have."""

    threshold: float
    frames: Counts
    clips: Counts | None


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
    door: AtDoor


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
    """`scores` has each model's, by split, and `outcomes` each model's, by frame and by clip."""

    summary: Summary
    scores: list[dict[str, Scores]]
    outcomes: list[tuple[Outcomes, Outcomes | None]]


def evaluate_models(
    models: Sequence[Model],
    held_out: HeldOut,
    choice: ThresholdChoice,
    data: Sequence[Path],
    protocol: str | None,
    fps: float | None = None,
) -> Evaluation:
    """`fps` is the rate of the clips that have no times of their own."""
    scorers = [(model.find_flaw, model.score) for model in models]
    scores: list[dict[str, Scores]] = [{} for _ in models]
    if choice == "dev" and held_out.dev:
        scores = [{"dev": own} for own in score_samples(held_out.dev, scorers, "scoring dev")]
    # Before the long part, since a run's own threshold can fail for want of its crops.
    thresholds = [_thresholds(model, own.get("dev"), choice) for model, own in zip(models, scores, strict=True)]
    for own, test in zip(scores, score_samples(held_out.test, scorers, "scoring test"), strict=True):
        own["test"] = test
    results, outcomes = [], []
    for name, model, own, fixed in zip(_names(models), models, scores, thresholds, strict=True):
        # A run has no band of doubt until it is converted.
        limits = model.checker().thresholds if model.checker else Thresholds(fixed.frame, fixed.frame, fixed.frame)
        frames = judge_frames(own["test"], limits)
        clips = play_clips(held_out.test, model.checker, fps) if model.checker else None
        door = AtDoor(limits.live, frames.count(), clips.count() if clips else None)
        results.append(_measure(name, model, own["test"], fixed, door))
        outcomes.append((frames, clips))
    notes = held_out.notes + _interval_notes(results[0].frames) + _clip_notes(models, held_out.test, fps)
    if not all(model.is_run for model in models):
        notes.append(
            "These files are held out from a bundle only if it was converted from this run."
            if all(map(is_run, data))
            else "A bundle does not list its training files, so nothing checks that it has not seen these."
        )
    paths = [str(path.resolve()) for path in data]
    summary = Summary(livegate=version("livegate"), data=paths, protocol=protocol, notes=notes, models=results)
    return Evaluation(summary, scores, outcomes)


def read_frame_again(scores: Scores, entry: int) -> Pixels:
    return next(islice(scores.samples[scores.sample[entry]].frames(), scores.frame[entry], None))


def find_face_again(scores: Scores, entry: int) -> tuple[Pixels, Face]:
    frame_bgr = read_frame_again(scores, entry)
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


def _measure(name: str, model: Model, test: Scores, thresholds: _Thresholds, door: AtDoor) -> Result:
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
        door,
    )


def _gated(test: Scores, threshold: float) -> Gated:
    passed, label = (test.live_score >= threshold) & (test.flaw == 0), test.label
    by_type = [float(passed[label == kind].mean()) for kind in np.unique(label[label > 0])]
    retries = Counter(str(FLAWS[flaw]) for flaw in test.flaw[test.flaw > 0])
    return Gated(
        max(by_type, default=None),
        float(passed[label > 0].mean()) if by_type else None,
        None if label.all() else float((~passed[label == 0]).mean()),
        dict(retries.most_common()),
    )


def _names(models: Sequence[Model]) -> list[str]:
    """The folders' names, or their paths as given where two are alike."""
    names = [model.folder.resolve().name for model in models]
    return [name if names.count(name) == 1 else str(model.folder) for name, model in zip(names, models, strict=True)]


def _interval_notes(metrics: Metrics) -> list[str]:
    few = f"Too few people to judge: the live faces or the attacks come from fewer than {MIN_GROUPS}"
    if not metrics.resampled:
        return [f"{few} clips, which is too few for intervals."]
    notes = []
    if metrics.resampled == "clips":
        notes.append(f"{few} people, so the intervals resample clips or single pictures, and are too narrow.")
    if thin := [label for label in metrics.faces if f"apcer_{label}" in metrics.too_few]:
        notes.append(
            f"Too few {metrics.resampled} to judge: some types of attack ({', '.join(thin)}) come from fewer than "
            f"{MIN_GROUPS}, so they and the figures for the worst type have no interval."
        )
    return notes


def _clip_notes(models: Sequence[Model], test: Sequence[Sample], fps: float | None) -> list[str]:
    notes = []
    if any(model.is_run for model in models) and any(sample.is_video or sample.clip for sample in test):
        notes.append("A training run cannot drive a door: convert it, to have clips played by the door's rules.")
    if not fps and any(model.checker for model in models) and any(own.clip and not own.is_video for own in test):
        notes.append("Clips of pictures have no frame rate: give --fps, to have them played by the door's rules.")
    return notes
