import json
import shutil

import numpy as np
import pytest

from livegate.vision.network import live_log_odds
from livegate_train import fitting, training
from livegate_train.networks import on_pixels
from livegate_train.runs import Run
from tests.media import TOY_RECIPE
from tests.support import invoke


@pytest.fixture
def train(toy_data):
    return lambda out, *options: invoke("train", *TOY_RECIPE, "--data", toy_data, "--out", out, *options)


def epochs(folder):
    return json.loads((folder / "run.json").read_bytes())["epochs"]


def test_it_learns_from_photos_and_turned_videos_with_each_person_in_one_split(toy_run):
    run = Run.open(toy_run)
    assert [len(run.crops(split)) for split in ("train", "dev", "test")] == [42, 14, 14]
    assert run.record.epochs[-1].loss < run.record.epochs[0].loss / 2
    assert {path.name for path in toy_run.iterdir()} == {"best.weights.h5", "crops", "run.json", "samples.jsonl"}


def test_the_same_seed_gives_the_same_weights_from_cached_crops(train, toy_run, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "crop_samples", lambda *_: pytest.fail("cropped again"))
    assert train(tmp_path, "--cache", toy_run / "crops").exit_code == 0
    assert epochs(tmp_path) == epochs(toy_run)
    np.testing.assert_equal(*(Run.open(folder).best_network().get_weights() for folder in (tmp_path, toy_run)))


def test_an_interrupted_run_goes_on_from_its_last_epoch(train, toy_run, tmp_path, monkeypatch):
    def interrupt_the_third(crops, targets, recipe, epoch, batches=fitting.TrainingBatches):
        if epoch == 3:
            raise KeyboardInterrupt
        return batches(crops, targets, recipe, epoch)

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "TrainingBatches", interrupt_the_third)
        assert (train(tmp_path).exit_code, len(epochs(tmp_path))) == (1, 2)
    resumed = train(tmp_path).stdout
    assert ("Resuming after epoch 2" in resumed, resumed.count("Epoch ")) == (True, 2)
    assert epochs(tmp_path)[:2] == epochs(toy_run)[:2]
    assert epochs(tmp_path)[2]["loss"] < epochs(tmp_path)[1]["loss"]


def test_the_best_epoch_is_kept_and_not_the_last(train, toy_run, tmp_path, monkeypatch):
    dev_eers = iter([0.2, 0.1, 0.3])
    monkeypatch.setattr(fitting, "equal_error", lambda *_: (next(dev_eers), 0))
    assert "Best: epoch 2" in train(tmp_path, "--cache", toy_run / "crops", "--set=fit.epochs=3").stdout
    run = Run.open(tmp_path)
    dev = run.crops("dev")
    log_odds = live_log_odds(fitting.predict(on_pixels(run.best_network()), dev, run.recipe))
    dev_loss = np.logaddexp(0, np.where(dev.is_live, -log_odds, log_odds)).mean()
    assert dev_loss == pytest.approx(run.record.epochs[1].dev_loss, rel=0.01)


def test_a_finished_run_is_neither_trained_again_nor_overwritten(train, toy_run, tmp_path):
    run = shutil.copytree(toy_run, tmp_path / "run")
    again, changed = train(run), train(run, "--set=seed=1")
    assert (again.exit_code, "Epoch " in again.stdout) == (0, False)
    assert (changed.exit_code, "another recipe: choose a new --out" in changed.stderr) == (2, True)
    for name in ("best.weights.h5", "run.json"):
        assert (run / name).read_bytes() == (toy_run / name).read_bytes()


def test_a_damaged_video_is_named(train, tmp_path):
    (tmp_path / "live").mkdir()
    (tmp_path / "live" / "bad.mp4").write_text("junk")
    result = train(tmp_path / "run", "--data", tmp_path)
    assert (result.exit_code, "bad.mp4: not a video" in result.stderr) == (2, True)
