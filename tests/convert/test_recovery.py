"""From a run to a bundle and back to a float network."""

import cv2
import numpy as np
import pytest

from livegate import Checker
from livegate.vision.bundle import DEFAULT_BUNDLE, read_manifest, read_network
from livegate.vision.network import Network, live_log_odds
from livegate.vision.pixels import INPUT_LEVELS
from livegate_train.adapt.graft import graft
from livegate_train.networks import build_network
from livegate_train.networks.dinov2 import make_lean
from livegate_train.networks.recovery import recover_convolutions, recover_dinov2
from livegate_train.runs import Run
from livegate_train.simulate.demo import stage_portrait
from tests.media import TOY_RECIPE
from tests.support import invoke, load_recipe, portrait_frame

TINY_DINOV2 = ["network.kind=dinov2", "network.blocks=2", "view.size_px=28", "view.colours=rgb", "fit.epochs=1"]


def views_of(view):
    checker, frame_bgr = Checker(), portrait_frame()
    staged = stage_portrait(frame_bgr, checker.find_faces(frame_bgr)[0]).values()
    frames = [cv2.convertScaleAbs(own, alpha=gain) for own in staged for gain in (0.6, 1)]
    return np.stack([view.of(own, checker.find_faces(own)[0]) for own in frames])


def log_odds(network, views):
    return live_log_odds(network.predict_on_batch(INPUT_LEVELS[views])["logits"])


def int8_log_odds(content, view, views):
    return live_log_odds(np.array(list(map(Network(content, view).logits, views))))


def test_the_default_confirming_network_is_recovered_with_a_fine_tuned_head():
    stage, network = read_manifest(DEFAULT_BUNDLE).confirming.stage, build_network(load_recipe("default-confirming"))
    content = graft(read_network(DEFAULT_BUNDLE, stage), np.random.default_rng(0).normal(0, 0.02, 384), 2)
    recover_dinov2(network, content)
    views = views_of(stage.view)
    np.testing.assert_allclose(log_odds(network, views), int8_log_odds(content, stage.view, views), atol=0.4)


def test_the_default_screening_network_is_recovered():
    stage, network = read_manifest(DEFAULT_BUNDLE).screening, build_network(load_recipe("default-screening"))
    content, views = read_network(DEFAULT_BUNDLE, stage), views_of(stage.view)
    recover_convolutions(network, content, views)
    np.testing.assert_allclose(log_odds(network, views), int8_log_odds(content, stage.view, views), atol=1)


def test_a_lean_network_gives_the_same_answers():
    recipe, rng = load_recipe("scpad", [*TINY_DINOV2, "network.class_token_blocks=2"]), np.random.default_rng(0)
    network, lean = build_network(recipe), build_network(recipe)
    network.set_weights([weight + rng.normal(0, 0.05, weight.shape) for weight in network.get_weights()])
    lean.set_weights(network.get_weights())
    make_lean(lean)
    views = views_of(recipe.view)
    np.testing.assert_allclose(log_odds(lean, views), log_odds(network, views), atol=1e-3)


@pytest.fixture
def train(toy_data, tmp_path):
    def run(name, *settings):
        options = [f"--set={setting}" for setting in settings]
        return invoke("train", *TOY_RECIPE, *options, "--data", toy_data, "--out", tmp_path / name)

    return run


def test_a_share_of_the_starting_weights_is_mixed_back_in(train, tmp_path):
    assert train("start", "fit.epochs=1").exit_code == 0
    for name, share in (("end", 0), ("mixed", 0.25)):
        settings = [f"fit.start_from={tmp_path / 'start'}", "fit.keep=last", f"fit.keep_start={share}", "fit.epochs=1"]
        assert train(name, *settings).exit_code == 0
    start, end, mixed = (
        Run.open(tmp_path / name).best_network().get_weights()[0] for name in ("start", "end", "mixed")
    )
    assert np.abs(end - start).max() > 1e-3
    np.testing.assert_allclose(mixed, 0.25 * start + 0.75 * end, atol=1e-5)


def test_frozen_blocks_stay_as_they_were_and_the_rest_learn(train, tmp_path):
    assert train("a", *TINY_DINOV2).exit_code == 0
    assert train("b", *TINY_DINOV2, "fit.frozen_blocks=1", f"fit.start_from={tmp_path / 'a'}").exit_code == 0
    start, end = (Run.open(tmp_path / name).best_network() for name in "ab")
    unchanged = {
        name: all(map(np.array_equal, start.get_layer(name).get_weights(), end.get_layer(name).get_weights()))
        for name in ("patches", "block0", "block1")
    }
    assert unchanged == {"patches": True, "block0": True, "block1": False}


@pytest.mark.parametrize(
    ("settings", "words"), [(TINY_DINOV2, "it has 12 transformer blocks"), ([], "needs a dinov2 or a mobilenet-v4")]
)
def test_a_bundle_of_another_network_is_no_start(train, settings, words):
    result = train("a", *settings, "fit.start_from=default")
    assert (result.exit_code, words in result.stderr) == (2, True)
