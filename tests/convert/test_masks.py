import cv2
import numpy as np
import pytest

from livegate import Checker
from livegate.vision.network import live_log_odds, to_score
from livegate.vision.pixels import INPUT_LEVELS
from livegate_train.runs import Run
from tests.media import TOY_RECIPE, toy_frame
from tests.support import invoke

TINY_DINOV2 = ["network.kind=dinov2", "view.size_px=28", "view.colours=rgb", "fit.learning_rate=1e-4", "fit.epochs=2"]


@pytest.fixture(scope="module")
def runs(toy_data, tmp_path_factory):
    """A screening and a confirming run on the same crops, and a mask check that is one block shorter."""
    folder = tmp_path_factory.mktemp("runs")
    for name, settings in {
        "screening": ["view.size_px=28"],
        "confirming": [*TINY_DINOV2, "network.blocks=3"],
        "masks": [*TINY_DINOV2, "network.blocks=2", "fit.frozen_blocks=1", f"fit.start_from={folder / 'confirming'}"],
    }.items():
        options = [f"--set={setting}" for setting in settings]
        assert invoke("train", *TOY_RECIPE, *options, "--data", toy_data, "--out", folder / name).exit_code == 0
    return folder


def convert(runs, masks, out):
    return invoke(
        "convert", runs / "screening", "--confirm", runs / "confirming", "--masks", runs / masks, "--out", out
    )


def test_frozen_blocks_stay_as_they_were_and_the_rest_learn(runs):
    start, end = (Run.open(runs / name).best_network() for name in ("confirming", "masks"))
    unchanged = {
        name: all(map(np.array_equal, start.get_layer(name).get_weights(), end.get_layer(name).get_weights()))
        for name in ("patches", "block0", "block1")
    }
    assert unchanged == {"patches": True, "block0": True, "block1": False}


def test_one_network_answers_as_both_runs_do(runs, tmp_path):
    assert convert(runs, "masks", tmp_path).exit_code == 0
    checker = Checker(tmp_path)
    assert checker.manifest.confirming.close_up.masks
    confirming, masks = (Run.open(runs / name).best_network() for name in ("confirming", "masks"))
    for label in ("live", "replay"):
        pixels = cv2.resize(toy_frame(label, 99), (28, 28))[..., ::-1].copy()
        live, bare = (
            to_score(live_log_odds(own(INPUT_LEVELS[pixels[None]])["logits"].numpy()[0])) for own in (confirming, masks)
        )
        assert to_score(live_log_odds(checker.confirming.logits(pixels))) == pytest.approx(live, abs=0.02)
        assert checker.confirming.last_bare_score() == pytest.approx(bare, abs=0.02)


def test_a_run_that_shares_no_blocks_is_refused(runs, tmp_path):
    assert "is no mask check for" in convert(runs, "confirming", tmp_path / "out").stderr
    assert "needs --confirm" in invoke("convert", runs / "screening", "--masks", runs, "--out", tmp_path).stderr
    assert not (tmp_path / "out").exists()
