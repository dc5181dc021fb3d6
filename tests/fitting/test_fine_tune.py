import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from livegate import Checker
from livegate.calibration.presentations import Presentation
from livegate.datasets.samples import Sample
from livegate.errors import DataError
from livegate.vision.bundle import DEFAULT_BUNDLE, read_manifest, read_network
from livegate.vision.cascade import Answer
from livegate.vision.close_up import CloseUp, MaskCheck
from livegate.vision.network import Network
from livegate_train.adapt import tuning
from livegate_train.adapt.features import Confirmed, FeatureReader, Screened
from livegate_train.adapt.graft import graft
from livegate_train.adapt.head import Correction, fit_correction, fit_screening
from livegate_train.adapt.judging import HeldOutTest, objection
from livegate_train.adapt.settings import Adapt, Adaptation
from tests.fitting.clips import frame, write_clip
from tests.support import invoke


def faces(label, log_odds, axis, seed=0, screening_score=0.9):
    """Faces whose features lie along one axis. The threshold in these tests is at log-odds 0."""
    noise = np.random.default_rng(seed).normal(0, 0.05, (20, 8))
    return [
        (label, Screened(Confirmed(Answer([log_odds, 0]), np.eye(8)[axis] + each), screening_score)) for each in noise
    ]


def test_the_head_mends_what_was_recorded_and_does_not_forget_what_was_not():
    recorded, prints = faces("live", -0.1, 0) + faces("replay", 0.1, 1), faces("print", -0.05, 2)

    def accepted(simulated):
        head = fit_correction(recorded, simulated, 0, 0.03, 0.02).answer
        unseen = faces("live", -0.1, 0, 1), faces("replay", 0.1, 1, 1), faces("print", -0.05, 2, 1)
        return [sum(head(face.wide).score.live_score >= 0.5 for _, face in own) for own in unseen]

    assert accepted(prints) == [20, 0, 0]
    recorded = faces("live", -0.3, 0) + faces("replay", -5, 1)
    assert accepted([])[2] > accepted(prints)[2]


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        ([2, 0, 0, 0], None),
        ([2, 2, 0, 0], "more replay clips"),
        ([2, 0, 2, 0], "more simulated print"),
        ([2, 0, 0, 2], "fitted on"),
        ([0, 0, 0, 0, -2], "reject more live"),
    ],
)
def test_a_head_that_is_worse_on_any_kind_of_attack_is_objected_to(moves, words):
    kinds = faces("live", -1, 0), faces("live", 1, 4), faces("replay", -1, 1)
    held_out = [Presentation([Sample(Path(), own[0][0])], [face for _, face in own]) for own in kinds]
    test = HeldOutTest(held_out, faces("print", -1, 2), faces("replay", -1, 3), 0.5)
    head = Correction(np.pad(moves, (0, 8 - len(moves))), 0)
    reason = objection(test.run(lambda seen: seen.answer, 0.02), test.run(head.answer, 0.02))
    assert words in reason if words else reason is None


def test_screening_is_relaxed_only_for_people_whom_confirming_accepts_and_is_judged_too():
    wronged, stopped = faces("live", 1, 0, screening_score=0.016), faces("print", 1, 1, screening_score=0.01)
    assert fit_screening(stopped + faces("live", -1, 0, screening_score=0.01), 0, 0.02) == 0.02
    assert fit_screening(wronged, 0, 0.02) == 0.008
    test = HeldOutTest([Presentation([Sample(Path(), "live")], [face for _, face in wronged])], stopped, [], 0.5)
    before, after = (test.run(lambda seen: seen.answer, above) for above in (0.02, 0.008))
    assert (before.frames["live frames"].wrong, after.frames["live frames"].wrong) == (20, 0)
    assert "more simulated print" in objection(before, after)


def test_a_head_that_gets_a_print_past_the_close_up_is_objected_to():
    (_, wide), (_, close) = faces("print", 3.2, 0)[0], faces("print", -1, 1)[0]
    clips = [Presentation([Sample(Path(), "print")], [wide._replace(close=close.wide)])]
    test = HeldOutTest(clips, [], [], 0.957, CloseUp(1.6, 0.965, 0.9))
    before = test.run(lambda seen: seen.answer, 0.02)
    surer = test.run(Correction(np.zeros(8), 0.2).answer, 0.02)
    assert "more print" in objection(before, surer)


def test_no_head_gets_a_mask_past_the_mask_check():
    ((_, face), *_) = faces("print", 5, 0)
    masked = face.wide._replace(answer=Answer([5, 0], no_mask_score=0.01))
    test = HeldOutTest([], [], [], 0.957, CloseUp(1.6, 0.965, 0.9, MaskCheck(0.99, 0.1)))
    head = Correction(np.zeros(8), 4).answer
    assert test.live_score(face._replace(close=face.wide), head, 0.02) > 0.999
    assert test.live_score(face._replace(wide=masked, close=masked), head, 0.02) == 0.01


def test_each_label_is_held_out_unless_the_manifest_chooses():
    def split(labels, named=()):
        samples = (Sample(Path(f"{n}"), label, split="test" * (n in named)) for n, label in enumerate(labels))
        parts = tuning.split_presentations(
            [Presentation([sample], [None]) for sample in samples], Adaptation(name="", adapt=Adapt())
        )
        return [[clip.label for clip in part] for part in parts]

    assert split(["live"] * 6 + ["print"] * 3 + ["replay"])[1] == ["live", "live", "print", "replay"]
    assert split(["live"] * 6 + ["print"] * 3, named=(0, 7, 8)) == [
        ["live"] * 5 + ["print"],
        ["live", "print", "print"],
    ]
    with pytest.raises(DataError, match="there are 6 and 2"):
        split(["live"] * 6 + ["print"] * 2)


def test_a_graft_moves_the_live_logit_by_the_correction_and_nothing_else():
    stage = read_manifest(DEFAULT_BUNDLE).confirming.stage
    content, rng = read_network(DEFAULT_BUNDLE, stage), np.random.default_rng(0)
    pixels, weights = rng.integers(0, 256, stage.view.shape, np.uint8), rng.normal(0, 0.01, 384)
    old, new = Network(content, stage.view), Network(graft(content, weights, 0.5), stage.view)
    features = old.features(pixels)
    np.testing.assert_allclose(new.logits(pixels) - old.logits(pixels), [features @ weights + 0.5, 0, 0], atol=1e-4)
    np.testing.assert_array_equal(new.features(pixels), features)


@pytest.fixture
def tune(tmp_path, monkeypatch):
    """With few simulated crops, and attacks that are the portrait itself, which the default bundle accepts."""
    simulate = FeatureReader.simulate
    monkeypatch.setattr(FeatureReader, "simulate", lambda self, live, _, *rest: simulate(self, live, 4, *rest))
    for take in range(6):
        write_clip(tmp_path / "data", "live" if take < 3 else "replay", take, frame_count=1)
    return lambda *options: invoke("train", "fine-tune", "--data", tmp_path / "data", "--out", tmp_path / "b", *options)


def test_the_recipe_writes_an_ordinary_bundle_and_never_over_another(tune, tmp_path):
    result = tune()
    assert result.exit_code == 0, result.output
    assert "replay clips accepted" in result.stdout
    checker = Checker(tmp_path / "b")
    assert checker.check(frame(3)).live_score < Checker().check(frame(3)).live_score
    assert checker.manifest.provenance["adapted"][0]["from"]["name"] == "default"
    assert "not empty" in tune().stderr


def test_the_written_bundle_scores_as_the_head_was_judged(tmp_path):
    manifest, face = read_manifest(DEFAULT_BUNDLE), Checker().find_faces(frame(0))[0]
    correction = Correction(np.random.default_rng(0).normal(0, 0.01, 384), -2.0)
    tuning._write_bundle(DEFAULT_BUNDLE, manifest, correction, tmp_path)
    judged = HeldOutTest([], [], [], 0.5).live_score(
        FeatureReader(DEFAULT_BUNDLE, manifest.confirming).read(frame(0), face),
        correction.answer,
        manifest.confirming.above,
    )
    assert Checker(tmp_path).score(frame(0), face).live_score == pytest.approx(judged, abs=1e-4)


def test_a_head_that_lets_attacks_in_is_not_written(tune, tmp_path, monkeypatch):
    monkeypatch.setattr(
        FeatureReader, "simulate", lambda *_: [("print", Screened(Confirmed(Answer([0, 0]), np.zeros(384)), 1))]
    )
    monkeypatch.setattr(tuning, "fit_correction", lambda *_: Correction(np.zeros(384), 50.0))
    result = tune()
    assert (result.exit_code, (tmp_path / "b").exists()) == (2, False)
    assert "it would accept more simulated print" in result.stderr


def test_fine_tuning_needs_no_keras():
    code = "import sys, livegate_train.adapt.tuning; assert not {'keras', 'tensorflow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
