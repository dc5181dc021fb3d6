"""Testing on each fold of a protocol, and the figures' mean and spread over them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from livegate.datasets.reading import list_folds
from livegate.datasets.run_samples import FILE_NAME, read_run_samples
from livegate.errors import DataError
from livegate.evaluation.held_out import HeldOut
from livegate.evaluation.metrics import Metrics
from livegate.evaluation.results import FORMAT_VERSION, Summary


class Fold(NamedTuple):
    name: str
    model: Path
    data: Path
    protocol: str | None


@dataclass(frozen=True)
class Spread:
    """`sd` is the sample standard deviation of the folds' `values`."""

    mean: float
    sd: float
    values: list[float]


@dataclass(frozen=True, kw_only=True)
class FoldSummary:
    """folds.json. `folds` are the folders of their own results, and only figures that every fold has are given."""

    format_version: int = FORMAT_VERSION
    livegate: str
    folds: list[str]
    notes: list[str]
    frames: dict[str, Spread]
    videos: dict[str, Spread] | None


def plan_folds(models: Sequence[Path], data: Sequence[Path], protocol: str | None) -> list[Fold]:
    """A fold for each of the protocol's, or else for each of `data`. There is one model for all, or one for each."""
    parts: list[tuple[str, Path, str | None]] = [(str(number), own, protocol) for number, own in enumerate(data, 1)]
    if protocol and len(data) == 1:
        parts = [(name, data[0], name) for name in list_folds(data[0], protocol)]
    if len(parts) < 2:
        raise DataError("--folds needs two folds or more: give a training run or a --data for each")
    if len(models) not in (1, len(parts)):
        raise DataError(f"there are {len(parts)} folds and {len(models)} models: give one model, or one for each fold")
    in_turn = list(models) * (len(parts) // len(models))
    return [Fold(f"fold-{name}", model, path, own) for (name, path, own), model in zip(parts, in_turn, strict=True)]


def require_own_folds(folds: Sequence[Fold], held_outs: Sequence[HeldOut]) -> None:
    """On another fold, a run meets the very camera or screen that the fold is meant to keep from it."""
    tests = [{(sample.label, sample.path.name) for sample in held_out.test} for held_out in held_outs]
    for fold, test in zip(folds, tests, strict=True):
        if fold.protocol and (fold.model / FILE_NAME).exists():
            listed = (sample for sample, _ in read_run_samples(fold.model))
            own = {(sample.label, sample.path.name) for sample in listed if sample.split == "test"}
            if own != test and own in tests:
                raise DataError(
                    f"{fold.model} was trained for {folds[tests.index(own)].name}, not {fold.name}: "
                    "give a run for each fold, in order"
                )


def summarise_folds(folds: Sequence[Fold], summaries: Sequence[Summary]) -> FoldSummary:
    results = [summary.models[0] for summary in summaries]
    videos = [result.videos for result in results if result.videos]
    return FoldSummary(
        livegate=summaries[0].livegate,
        folds=[fold.name for fold in folds],
        notes=list(dict.fromkeys(note for summary in summaries for note in summary.notes)),
        frames=_spreads([result.frames for result in results]),
        videos=_spreads(videos) if len(videos) == len(results) else None,
    )


def _spreads(by_fold: list[Metrics]) -> dict[str, Spread]:
    shared = [name for name in by_fold[0].figures if all(name in own.figures for own in by_fold)]
    values = {name: [own.figures[name] for own in by_fold] for name in shared}
    return {name: Spread(statistics.mean(own), statistics.stdev(own), own) for name, own in values.items()}
