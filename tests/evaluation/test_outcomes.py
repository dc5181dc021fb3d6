"""The counts are held to what `check` and the door themselves answer."""

import shutil
from dataclasses import replace

import cv2
import msgspec
import pytest

from livegate import Checker, read_image
from livegate.bench.footage import moving_portrait
from livegate.calibration.presentations import gather_presentations
from livegate.datasets.samples import Sample
from livegate.datasets.scores import bundle_gate, score_samples
from livegate.evaluation.held_out import HeldOut
from livegate.evaluation.models import open_bundle
from livegate.evaluation.outcomes import OUTCOMES, _conclude, judge_frames, play_clips
from livegate.evaluation.results import evaluate_models
from livegate.vision.bundle import DEFAULT_BUNDLE, read_manifest, write_manifest
from livegate.vision.faces import FaceFinder
from tests.media import write_video


def framed(frame_bgr):
    return cv2.rectangle(frame_bgr.copy(), (170, 30), (460, 380), (10, 10, 10), 40)


@pytest.fixture
def photos(tmp_path, frame_bgr):
    frames_bgr = frame_bgr, framed(frame_bgr), cv2.GaussianBlur(frame_bgr, (0, 0), 8), frame_bgr * 0
    for index, own in enumerate(frames_bgr):
        cv2.imwrite(str(tmp_path / f"{index}.bmp"), own)
    return [Sample(tmp_path / f"{index}.bmp", "live") for index in range(len(frames_bgr))]


@pytest.fixture
def half_found(monkeypatch):
    find = FaceFinder.find
    monkeypatch.setattr(FaceFinder, "find", lambda *own: [replace(face, confidence=0.7) for face in find(*own)])


@pytest.mark.parametrize(
    ("threshold", "is_half_found", "first_two"),
    [(None, False, ["live", "spoof"]), (0.999999, False, ["retry", "spoof"]), (None, True, ["live", "retry"])],
)
def test_each_frame_is_counted_as_check_decides(photos, request, threshold, is_half_found, first_two):
    if is_half_found:
        request.getfixturevalue("half_found")
    model = open_bundle(door_threshold=threshold)
    (scores,) = score_samples(photos, [(model.find_flaw, model.score)])
    outcomes = judge_frames(scores, model.checker().thresholds)
    checked = [model.checker().check(read_image(photo.path)) for photo in photos]
    assert [OUTCOMES[own] for own in outcomes.outcome] == [own.verdict for own in checked]
    assert list(outcomes.reason) == [own.reason for own in checked]
    assert [own.verdict for own in checked] == [*first_two, "retry", "no_face"]


def test_each_bundle_is_measured_behind_its_own_gate(photos, half_found, tmp_path):
    wary = shutil.copytree(DEFAULT_BUNDLE, tmp_path / "wary")
    write_manifest(wary, msgspec.structs.replace(read_manifest(wary), knows_non_faces=False))
    evaluation = evaluate_models([open_bundle(), open_bundle(wary)], HeldOut([], photos[:1], []), "own", [], None)
    assert [model.gated.retries for model in evaluation.summary.models] == [{}, {"unclear": 1}]
    judged = [gather_presentations(photos[:1], bundle_gate(own), lambda *_: 1)[0].judged for own in (None, wary)]
    assert judged == [[1], []]


def test_the_counts_keep_the_doors_threshold_when_dev_fixes_another(photos):
    dev = [photos[0], replace(photos[1], label="print")]
    (model,) = evaluate_models([open_bundle()], HeldOut(dev, photos, []), "dev", [], None).summary.models
    assert model.door.threshold == Checker().threshold != model.frames.threshold


def test_clips_are_played_by_the_doors_rules(tmp_path):
    frames_bgr = [frame_bgr for _, frame_bgr in moving_portrait()]
    clips = {
        "whole": frames_bgr,
        "framed": map(framed, frames_bgr),
        "brief": frames_bgr[:3],
        "empty": [frames_bgr[0] * 0],
    }
    samples = [Sample(write_video(tmp_path / f"{name}.mp4", own), "live", name) for name, own in clips.items()]
    for index, frame_bgr in enumerate(frames_bgr):
        cv2.imwrite(str(path := tmp_path / f"{index}.bmp"), frame_bgr)
        samples.append(Sample(path, "replay", clip="a"))

    counts = play_clips(samples, Checker, 20).count()
    assert counts.outcomes["live"] == {"live": 1, "live_after_spoof": 0, "spoof": 1, "retry": 1, "no_face": 1}
    assert (counts.outcomes["replay"]["live"], counts.people, counts.people_turned_away) == (1, 4, 3)
    assert play_clips(samples[4:], Checker, None) is None


@pytest.mark.parametrize(
    ("verdicts", "outcome"),
    [("retry live spoof", "live"), ("spoof retry live", "live_after_spoof"), ("retry spoof retry", "spoof")],
)
def test_one_live_attempt_lets_a_clip_in(verdicts, outcome):
    assert OUTCOMES[_conclude([(verdict, None) for verdict in verdicts.split()])[0]] == outcome
