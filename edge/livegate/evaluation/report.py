"""The HTML report: one file, with no script and nothing to fetch."""

from base64 import b64encode
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import cv2
import jinja2
import numpy as np
from numpy.typing import NDArray

from livegate.datasets.run_samples import is_run
from livegate.datasets.scores import Scores
from livegate.evaluation import wording
from livegate.evaluation.charts import curve_charts, histogram
from livegate.evaluation.results import Evaluation, find_face_again
from livegate.metrics.intervals import RESAMPLES
from livegate.vision.crop import crop_face

_MISTAKES, _PEOPLE = 6, 10
_PICTURE_FACES, _PICTURE_PX = 3, 200


@dataclass(frozen=True)
class _Mistake:
    name: str
    label: str
    live_score: float
    jpeg_base64: str | None


@dataclass(frozen=True)
class _Person:
    name: str
    live: int
    rejected: int
    attacks: int
    accepted: int


def render_report(evaluation: Evaluation, *, pictures: bool) -> str:
    summary, tests = evaluation.summary, [by_split["test"] for by_split in evaluation.scores]
    levels = {"frame": (tests, [model.frames for model in summary.models])}
    if videos := [model.videos for model in summary.models if model.videos]:
        levels["video"] = [test.by_video() for test in tests], videos
    details = []
    for model, test in zip(summary.models, tests, strict=True):
        threshold, faces = model.frames.threshold, test.where(test.found)
        wrong = (faces.live_score >= threshold) != faces.is_live
        details.append(
            {
                "histogram": histogram(faces, threshold),
                "people": _worst_people(faces, wrong),
                "accepted": _worst_mistakes(faces.where(wrong & ~faces.is_live), threshold, pictures),
                "rejected": _worst_mistakes(faces.where(wrong & faces.is_live), threshold, pictures),
            }
        )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("livegate.evaluation", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        summary=summary,
        title=", ".join(_data_name(Path(path)) for path in summary.data),
        levels={unit: (metrics, curve_charts(scores, metrics)) for unit, (scores, metrics) in levels.items()},
        details=details,
        wording=wording,
        resamples=RESAMPLES,
    )


def _data_name(path: Path) -> str:
    return f"the held-out files of {path.name}" if is_run(path) else path.name


def _worst_mistakes(wrong: Scores, threshold: float, pictures: bool) -> list[_Mistake]:
    """The furthest from the threshold, and only one of each recording, whose frames all look alike."""
    order = np.argsort(-np.abs(wrong.live_score - threshold), kind="stable")
    firsts = np.unique(wrong.groups(attrgetter("recording"))[order], return_index=True)[1]
    mistakes = []
    for entry in order[np.sort(firsts)[:_MISTAKES]]:
        sample, jpeg_base64 = wrong.samples[wrong.sample[entry]], None
        if pictures:
            crop_bgr = crop_face(*find_face_again(wrong, entry), _PICTURE_FACES, _PICTURE_PX)
            jpeg_base64 = b64encode(cv2.imencode(".jpg", crop_bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].data).decode()
        name = "/".join(sample.path.parts[-2:]) + (f", frame {wrong.frame[entry]}" if sample.is_video else "")
        mistakes.append(_Mistake(name, sample.label, wrong.live_score[entry], jpeg_base64))
    return mistakes


def _worst_people(faces: Scores, wrong: NDArray[np.bool_]) -> list[_Person]:
    """The named people or sources with the most errors."""
    person, is_live = faces.groups(attrgetter("person")), faces.is_live
    sides = is_live, is_live & wrong, ~is_live, ~is_live & wrong
    tallies = np.array([np.bincount(person, side) for side in sides], int).T
    firsts = np.unique(person, return_index=True)[1]
    people = []
    errors = np.bincount(person, wrong)
    for number in np.argsort(-errors, kind="stable")[: min(_PEOPLE, np.count_nonzero(errors))]:
        sample = faces.samples[faces.sample[firsts[number]]]
        if name := sample.subject or sample.source:
            people.append(_Person(name, *tallies[number].tolist()))
    return people
