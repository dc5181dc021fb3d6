import keras
import numpy as np
import pytest

from livegate.errors import DataError
from livegate_train.networks import build_network, load_pretrained
from livegate_train.networks.imagenet import fold_normalisation
from livegate_train.optimisers import build_optimiser
from tests.support import load_recipe


def test_scpad_has_the_features_and_parameters_that_its_paper_states():
    network = build_network(load_recipe("scpad"))
    assert next(layer for layer in network.layers if layer.name.startswith("flatten")).output.shape[-1] == 4096
    assert 2.1e6 < network.count_params() < 2.2e6


def test_pad_cnn_is_the_smallest_of_its_papers_networks_and_each_takes_any_colours_and_three_classes():
    networks = [
        build_network(load_recipe(name, ["classes=3", "view.colours=hscbb"]))
        for name in ("pad-cnn", "mobilenet", "inception-v3")
    ]
    assert {(own.input_shape, own.output["logits"].shape) for own in networks} == {((None, 224, 224, 4), (None, 3))}
    assert [round(own.count_params() / 1e6, 1) for own in networks] == [1.7, 3.2, 21.8]


@pytest.mark.parametrize(("name", "size_px"), [("mobilenet", 64), ("inception-v3", 75)])
def test_a_new_deep_network_does_not_amplify_rounding_errors(name, size_px):
    """As Keras initialises them, an error grows 100 and 400 times against the signal, and int8 changes verdicts."""
    keras.utils.set_random_seed(0)
    recipe, rng = load_recipe(name, [f"view.size_px={size_px}"]), np.random.default_rng(0)
    network, views = build_network(recipe), rng.uniform(-1, 1, (16, *recipe.view.shape))
    errors = rng.normal(0, 1e-4, views.shape)
    exact, disturbed = (np.array(network(own, training=True)["features"]) for own in (views, views + errors))
    assert (disturbed - exact).std() / exact.std(0).mean() < 20 * errors.std() / views.std()


def test_mobilenet_starts_from_a_keras_weights_file(tmp_path):
    given = keras.applications.MobileNet((128, 128, 3), include_top=False, weights=None)
    given.save_weights(path := tmp_path / "given.weights.h5")
    recipe = load_recipe("mobilenet", ["view.size_px=32", f"network.pretrained={path}"])
    load_pretrained(network := build_network(recipe), recipe)
    np.testing.assert_equal(network.get_weights()[:-2], given.get_weights())


def test_a_folded_kernel_gives_what_imagenet_normalisation_would():
    rng = np.random.default_rng(0)
    torch_kernel, levels = rng.normal(size=(5, 3, 2, 2)), rng.integers(0, 256, (2, 2, 3))
    expected = np.einsum("oihw,hwi->o", torch_kernel, (levels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
    kernel, constant = fold_normalisation(torch_kernel)
    assert np.einsum("hwio,hwi->o", kernel, levels / 127.5 - 1) + constant == pytest.approx(expected)


def test_lower_blocks_move_less():
    recipe = load_recipe(
        "default-confirming", ["network.blocks=2", "view.size_px=28", "fit.schedule=constant", "fit.frozen_blocks=0"]
    )
    network = build_network(recipe)
    biases = [network.get_layer(f"block{index}").merge.bias for index in (0, 1)]
    build_optimiser(recipe, 1).apply([np.ones(bias.shape, np.float32) for bias in biases], biases)
    assert biases[0].numpy() == pytest.approx(recipe.fit.layer_decay * biases[1].numpy())
    assert biases[1].numpy().all()


def test_pretrained_weights_that_cannot_be_read_are_named(tmp_path):
    recipe = load_recipe("default-screening", [f"network.pretrained={tmp_path}/gone.safetensors"])
    with pytest.raises(DataError, match=r"gone\.safetensors"):
        load_pretrained(None, recipe)
