"""Scoring labelled samples on every core. Frames are dropped once scored, so no set has to fit in memory."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from livegate.datasets.samples import LABELS, Sample
from livegate.errors import DataError
from livegate.parallel import map_in_order, one_per_thread
from livegate.vision.checker import Checker
from livegate.vision.faces import Face, FaceFinder
from livegate.vision.network import Floats
from livegate.vision.pixels import Pixels
from livegate.vision.quality import doubt
from livegate.vision.result import RetryReason, Score, Verdict

Made = TypeVar("Made")
# Called from several threads at once.
Scorer = Callable[[Pixels, Face], Score]
QualityGate = Callable[[Pixels, Face], RetryReason | None]

FLAWS = (None, *RetryReason)
_ROW = np.dtype([("sample", "i4"), ("frame", "i4"), ("flaw", "i1"), ("score", "f8"), ("attack", "i1"), ("doubt", "i1")])


@dataclass(frozen=True)
class Entries:
    """Arrays of one length, in which `sample` indexes `samples`."""

    samples: Sequence[Sample]
    sample: NDArray[np.int32]

    @property
    def label(self) -> NDArray[np.int8]:
        """Indexes LABELS, so 0 is live."""
        return np.array([LABELS.index(sample.label) for sample in self.samples], np.int8)[self.sample]

    @property
    def is_live(self) -> NDArray[np.bool_]:
        return self.label == 0

    def groups(self, key: Callable[[Sample], str]) -> NDArray[np.intp]:
        """A number for each entry, counted from 0, that is the same where `key` is."""
        numbers: dict[str, int] = {}
        by_sample = np.array([numbers.setdefault(key(sample), len(numbers)) for sample in self.samples])
        return np.unique(by_sample[self.sample], return_inverse=True)[1]


@dataclass(frozen=True)
class Scores(Entries):
    """One model's answers, with an entry for each frame. `frame` counts within the sample.

    `flaw` indexes FLAWS, so 0 passes the quality gate. `live_score` is NaN where there is no face. If the face is
    rejected, `attack` indexes LABELS for what it is called, and `doubt` FLAWS for why it is a retry instead.
    """

    frame: NDArray[np.int32]
    flaw: NDArray[np.int8]
    live_score: Floats
    attack: NDArray[np.int8]
    doubt: NDArray[np.int8]

    @property
    def found(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.live_score)

    def where(self, chosen: NDArray[Any]) -> "Scores":
        columns = self.sample, self.frame, self.flaw, self.live_score, self.attack, self.doubt
        return Scores(self.samples, *(column[chosen] for column in columns))

    def by_video(self) -> "Scores":
        """An entry for each recording: the mean score of its faces, and the attack that most of them are called."""
        video, found = self.groups(lambda sample: sample.recording), self.found
        first = np.unique(video, return_index=True)[1]
        votes = np.zeros((len(first), len(LABELS)), np.int32)
        np.add.at(votes, (video[found], self.attack[found]), 1)
        with np.errstate(invalid="ignore"):
            means = np.bincount(video[found], self.live_score[found], len(first)) / votes.sum(1)
        flawless = np.zeros(len(first), np.int8)
        return Scores(self.samples, self.sample[first], self.frame[first], flawless, means, votes.argmax(1), flawless)


def map_faces(
    samples: Sequence[Sample], work: Callable[[Pixels, Face], Made], title: str, frame_step: int = 1
) -> Iterator[list[Made | None]]:
    """For each sample in order, `work` on the largest face of each of its frames, or None for a frame with no face."""
    finder = one_per_thread(FaceFinder)

    def on_frame(frame_bgr: Pixels) -> Made | None:
        faces = finder().find(frame_bgr)
        return work(frame_bgr, faces[0]) if faces else None

    made = map_in_order(lambda sample: list(map(on_frame, islice(sample.frames(), 0, None, frame_step))), samples)
    yield from tqdm(made, title, len(samples), unit="file", disable=None, leave=False)


def bundle_scorer(model: Path | None) -> Scorer:
    """Scores as `livegate check` does. None is the default bundle."""
    checker = one_per_thread(lambda: Checker(model))
    return lambda frame_bgr, face: checker().score(frame_bgr, face)


def bundle_gate(model: Path | None) -> QualityGate:
    """The bundle's own gate. It runs no network, so threads can share it."""
    return Checker(model).find_flaw


def score_samples(
    samples: Sequence[Sample], models: Sequence[tuple[QualityGate, Scorer]], title: str = "scoring"
) -> list[Scores]:
    """The scores of each model. A frame is decoded, and its face found, once for all of them."""

    def judge(frame_bgr: Pixels, face: Face) -> list[tuple[RetryReason | None, Score, RetryReason | None]]:
        return [(gate(frame_bgr, face), scorer(frame_bgr, face), doubt(Verdict.SPOOF, face)) for gate, scorer in models]

    def rows() -> Iterator[tuple[int, int, int, float, int, int]]:
        for index, frames in enumerate(map_faces(samples, judge, title)):
            for number, judged in enumerate(frames):
                for flaw, score, unsure in judged or [(None, Score(math.nan), None)] * len(models):
                    if judged and math.isnan(score.live_score):
                        raise DataError(f"{samples[index].path}: the model gave a score that is not a number")
                    attack = LABELS.index(score.attack or "spoof")
                    yield index, number, FLAWS.index(flaw), score.live_score, attack, FLAWS.index(unsure)

    table = np.fromiter(rows(), _ROW).reshape(-1, len(models))
    return [Scores(samples, *(own[name] for name in _ROW.names or ())) for own in table.T]
