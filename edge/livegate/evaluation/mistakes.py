"""Who and what went wrong at the door's threshold, for the report."""

import os
from base64 import b64encode
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.datasets.samples import Sample
from livegate.datasets.scores import Scores
from livegate.evaluation import wording
from livegate.evaluation.outcomes import NO_FACE, OUTCOMES, RETRY, SPOOF, Outcomes
from livegate.evaluation.results import find_face_again, read_frame_again
from livegate.vision.crop import crop_face

_MISTAKES, _PEOPLE, _CLIPS = 6, 10, 10
_PICTURE_FACES, _PICTURE_PX = 3, 200


@dataclass(frozen=True)
class Mistake:
    """`name` is the file's path within the data."""

    person: str
    name: str
    label: str
    outcome: str
    live_score: float | None = None
    jpeg_base64: str | None = None


@dataclass(frozen=True)
class Person:
    """In frames. `refusals` are of live ones, by outcome."""

    name: str
    live: int
    refusals: dict[str, int]
    attacks: int
    let_in: int


def worst_frames(scores: Scores, outcomes: Outcomes, pictures: bool) -> dict[str, list[Mistake]]:
    """Under their headings: the worst first, and only one of each recording, whose frames all look alike."""
    is_live, recording, root = scores.is_live, scores.groups(attrgetter("recording")), _root(outcomes)
    lowest_first, highest_first = (np.argsort(sign * scores.live_score, kind="stable") for sign in (1, -1))

    def worst(order: NDArray[np.intp], wrong: NDArray[np.bool_]) -> list[Mistake]:
        order = order[wrong[order]]
        firsts = np.sort(np.unique(recording[order], return_index=True)[1])
        return [describe(entry) for entry in order[firsts[:_MISTAKES]]]

    def describe(entry: int) -> Mistake:
        sample, found = scores.samples[scores.sample[entry]], outcomes.outcome[entry] != NO_FACE
        name = f"{sample.path.relative_to(root)}{f', frame {scores.frame[entry]}' if sample.is_video else ''}"
        live_score = float(scores.live_score[entry]) if found else None
        jpeg_base64 = _picture(scores, entry, found) if pictures else None
        return Mistake(_person(sample), name, sample.label, _outcome(outcomes, entry), live_score, jpeg_base64)

    return {
        "Attacks let in": worst(highest_first, ~is_live & outcomes.let_in),
        "Real people called an attack": worst(lowest_first, is_live & (outcomes.outcome == SPOOF)),
        "Real people asked to try again": worst(lowest_first, is_live & (outcomes.outcome == RETRY)),
        "Real people with no face found": worst(lowest_first, is_live & (outcomes.outcome == NO_FACE)),
    }


def wrong_clips(clips: Outcomes) -> list[Mistake]:
    """Attacks that got in, and then the real people who were treated worst."""
    is_live, root = clips.is_live, _root(clips)
    wrong = np.flatnonzero(is_live != clips.let_in)
    mistakes = []
    for entry in wrong[np.argsort(clips.outcome[wrong], kind="stable")][:_CLIPS]:
        sample = clips.samples[clips.sample[entry]]
        name = str(sample.path.relative_to(root)) if sample.is_video else f"clip {sample.clip}"
        mistakes.append(Mistake(_person(sample), name, sample.label, _outcome(clips, entry)))
    return mistakes


def worst_people(frames: Outcomes) -> list[Person]:
    """The named people or sources with the most errors."""
    person, is_live = frames.groups(attrgetter("person")), frames.is_live
    firsts, errors = np.unique(person, return_index=True)[1], np.bincount(person, is_live != frames.let_in)
    names = [_person(frames.samples[index]) for index in frames.sample[firsts]]
    people = []
    for number in [own for own in np.argsort(-errors, kind="stable") if errors[own] and names[own]][:_PEOPLE]:
        live, attacks = (person == number) & is_live, (person == number) & ~is_live
        refusals = {name: int((frames.outcome[live] == OUTCOMES.index(name)).sum()) for name in wording.REFUSALS}
        let_in = int(frames.let_in[attacks].sum())
        people.append(Person(names[number], int(live.sum()), refusals, int(attacks.sum()), let_in))
    return people


def _root(outcomes: Outcomes) -> Path:
    return Path(os.path.commonpath({sample.path.parent for sample in outcomes.samples}))


def _person(sample: Sample) -> str:
    return sample.subject or sample.source


def _outcome(outcomes: Outcomes, entry: int) -> str:
    words = wording.REFUSALS.get(OUTCOMES[outcomes.outcome[entry]], "let in")
    return f"{words}: {reason.replace('_', ' ')}" if (reason := outcomes.reason[entry]) else words


def _picture(scores: Scores, entry: int, found: bool) -> str:
    """The face with its surroundings, or else the whole frame."""
    if found:
        picture_bgr = crop_face(*find_face_again(scores, entry), _PICTURE_FACES, _PICTURE_PX)
    else:
        frame_bgr = read_frame_again(scores, entry)
        size_px = [max(1, _PICTURE_PX * side // max(frame_bgr.shape[:2])) for side in frame_bgr.shape[1::-1]]
        picture_bgr = cv2.resize(frame_bgr, size_px, interpolation=cv2.INTER_AREA)
    return b64encode(cv2.imencode(".jpg", picture_bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].data).decode()
