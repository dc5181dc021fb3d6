import shutil

import numpy as np
import pytest

from livegate.vision.network import live_log_odds
from livegate_train.crops import Crop, cached_crops
from livegate_train.distillation import corrected_targets
from livegate_train.losses import softened_divergence
from livegate_train.recipe import Distillation
from livegate_train.runs import Run
from tests.support import invoke


def targets(tmp_path, rows, **settings):
    image_bgr = np.zeros((2, 2, 3), np.uint8)
    crops = [Crop(image_bgr, label, True, faint, np.array([log_odds, 0, 1])) for label, faint, log_odds in rows]
    taught = corrected_targets(cached_crops(tmp_path / "train", lambda: crops), Distillation(bundle="", **settings), 2)
    return live_log_odds(taught["logits"]).tolist(), taught["features"].ravel().tolist()


def test_the_teacher_is_corrected_only_where_a_crop_plainly_shows_its_label(tmp_path):
    rows = [("live", False, 6), ("live", False, -1), ("spoof", False, -6), ("spoof", False, 3), ("spoof", True, 3)]
    log_odds, features = targets(tmp_path, rows)
    assert (log_odds, features) == (pytest.approx([6, 5, -6, -3.5, 3], abs=1e-3), [1, 0, 1, 0, 1])


def test_the_ceiling_of_smoothed_labels_is_lifted(tmp_path):
    ceiling = np.log(0.95 / 0.05)
    log_odds, _ = targets(tmp_path, [("live", True, ceiling), ("spoof", True, 0)], label_smoothing=0.1)
    assert log_odds == pytest.approx([7, 0], abs=1e-3)


def test_a_few_attacks_among_crops_that_look_live_lower_the_best_answer():
    taught = np.float32([[6, 0]] * 8 + [[-6, 0]] * 2)
    losses = {live: np.mean(softened_divergence(taught, np.float32([[live, 0]] * 10))) for live in range(-6, 7)}
    assert min(losses, key=losses.get) == 2


def test_the_default_bundle_can_teach_and_start_its_successor(toy_data, tmp_path):
    settings = ["simulation.images=16", "simulation.held_out_images=8", "fit.epochs=1", "fit.batch_size=8"]
    settings += ["fit.start_from=default", "distillation.bundle=default", "distillation.label_smoothing=0"]
    options = [f"--set={setting}" for setting in settings]
    shutil.copytree(toy_data / "live", tmp_path / "data/live")
    result = invoke("train", "default-screening", *options, "--data", tmp_path / "data", "--out", tmp_path)
    assert result.exit_code == 0, result.output
    opinions, _ = Run.open(tmp_path).crops("train").opinions()
    assert opinions.shape == (16, 3 + 384)
    assert live_log_odds(opinions[::2, :3]).mean() > live_log_odds(opinions[1::2, :3]).mean() + 3
