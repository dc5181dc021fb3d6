"""What a door would do with the test files, in counts: with each frame alone, and with whole clips."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from livegate import play
from livegate.datasets.samples import LABELS, Sample
from livegate.datasets.scores import FLAWS, Entries, Scores
from livegate.files import name_order
from livegate.parallel import map_in_order
from livegate.vision.cascade import Thresholds
from livegate.vision.checker import Checker
from livegate.vision.pixels import Pixels
from livegate.vision.result import RetryReason, Verdict
from livegate.vision.video import RAW_FPS

OUTCOMES = ("live", "live_after_spoof", "spoof", "retry", "no_face")
LIVE, LIVE_AFTER_SPOOF, SPOOF, RETRY, NO_FACE = range(len(OUTCOMES))


@dataclass(frozen=True)
class Counts:
    """`outcomes` are by label. `retries` are the reasons given to live faces.

    `people` are those with a name and a live face, and `people_turned_away` those of them who were, at least once.
    """

    outcomes: dict[str, dict[str, int]]
    retries: dict[str, int]
    people: int
    people_turned_away: int


@dataclass(frozen=True)
class Outcomes(Entries):
    """An entry for each frame, or for each clip. `outcome` indexes OUTCOMES, and `reason` says why it is a retry."""

    outcome: NDArray[np.intp]
    reason: NDArray[np.object_]

    @property
    def let_in(self) -> NDArray[np.bool_]:
        return self.outcome <= LIVE_AFTER_SPOOF

    def count(self) -> Counts:
        label, is_live = self.label, self.is_live
        outcomes = {
            LABELS[kind]: {name: int((self.outcome[label == kind] == own).sum()) for own, name in enumerate(OUTCOMES)}
            for kind in np.unique(label)
        }
        retries = Counter(map(str, self.reason[is_live & (self.outcome == RETRY)]))
        named = is_live & np.array([bool(sample.subject) for sample in self.samples])[self.sample]
        person = self.groups(attrgetter("person"))
        people, turned_away = (len(np.unique(person[own])) for own in (named, named & ~self.let_in))
        return Counts(outcomes, dict(retries.most_common()), people, turned_away)


def judge_frames(scores: Scores, thresholds: Thresholds) -> Outcomes:
    """As `livegate check` decides."""
    passes, fails = scores.live_score >= thresholds.live, scores.live_score < thresholds.spoof
    reason = np.select(
        [scores.flaw > 0, passes, scores.doubt > 0, fails],
        [scores.flaw, 0, scores.doubt, 0],
        FLAWS.index(RetryReason.UNSURE),
    )
    outcome = np.select([~scores.found, reason > 0, passes], [NO_FACE, RETRY, LIVE], SPOOF)
    return Outcomes(scores.samples, scores.sample, outcome, np.array(FLAWS, object)[reason * scores.found])


def play_clips(samples: Sequence[Sample], checker: Callable[[], Checker], fps: float | None) -> Outcomes | None:
    """Each video before a door of its own. Pictures have no times, so their clips are played only at a given `fps`."""
    clips = defaultdict(list)
    for index, sample in enumerate(samples):
        if sample.is_video or (sample.clip and fps):
            clips[sample.recording].append(index)
    if not clips:
        return None

    def play_clip(indices: list[int]) -> tuple[int, str | None]:
        frames = _timed_frames([samples[index] for index in indices], fps or RAW_FPS)
        events = (event.as_dict() for event in play(checker(), frames))
        return _conclude([(event["verdict"], event["reason"]) for event in events if event["event"] == "attempt"])

    played = tqdm(
        map_in_order(play_clip, clips.values()), "playing", len(clips), unit="clip", disable=None, leave=False
    )
    outcome, reason = zip(*played, strict=True)
    firsts = np.array([indices[0] for indices in clips.values()], np.int32)
    return Outcomes(samples, firsts, np.array(outcome), np.array(reason, object))


def _timed_frames(clip: list[Sample], fps: float) -> Iterator[tuple[float, Pixels]]:
    for number, sample in enumerate(sorted(clip, key=lambda sample: name_order(sample.path))):
        for time_s, frame_bgr in sample.timed_frames(raw_fps=fps):
            yield number / fps + time_s, frame_bgr


def _conclude(attempts: list[tuple[str, str | None]]) -> tuple[int, str | None]:
    """One live attempt is enough, for a person and for an attack."""
    verdicts = [verdict for verdict, _ in attempts]
    if Verdict.LIVE in verdicts:
        return LIVE_AFTER_SPOOF if Verdict.SPOOF in verdicts[: verdicts.index(Verdict.LIVE)] else LIVE, None
    if Verdict.SPOOF in verdicts:
        return SPOOF, None
    return (RETRY, attempts[0][1]) if attempts else (NO_FACE, None)
