import keras
import numpy as np
import pytest

from livegate.errors import BundleError
from livegate.vision.crop import View
from livegate.vision.network import Network
from livegate_convert.quantise import to_full_int8
from livegate_train.networks import build_network
from tests.support import is_one_partition, load_recipe


@pytest.mark.parametrize(("name", "size_px"), [("scpad", 40), ("pad-cnn", 32), ("mobilenet", 32), ("inception-v3", 75)])
def test_each_of_the_papers_networks_is_one_xnnpack_partition(name, size_px):
    recipe = load_recipe(name, [f"view.size_px={size_px}"])
    views = np.random.default_rng(0).integers(0, 256, (2, *recipe.view.shape), np.uint8)
    assert is_one_partition(to_full_int8(build_network(recipe), views))


@pytest.mark.parametrize(("function", "name"), [(keras.ops.sin, "SIN"), (keras.ops.erf, "FlexErf")])
def test_an_operation_with_no_int8_form_is_refused_by_name(function, name):
    view = keras.Input((16, 16, 3))
    network = keras.Model(view, keras.layers.Conv2D(2, 1)(function(keras.layers.Conv2D(2, 1)(view))))
    with pytest.raises(BundleError, match=f"(?s)int8.*{name}"):
        to_full_int8(network, np.random.default_rng(0).integers(0, 256, (2, 16, 16, 3), np.uint8))


@pytest.mark.parametrize("calibrated", [(0, 255), (64, 192)], ids=str)
def test_black_and_white_stop_at_the_calibrated_range_and_do_not_wrap_round(calibrated):
    view = keras.Input((16, 16, 3))
    mean_level = keras.Model(view, {"logits": keras.layers.GlobalAveragePooling2D()(view)})
    content = to_full_int8(mean_level, np.array([np.full((16, 16, 3), level, np.uint8) for level in calibrated]))
    network = Network(content, View(16, 1, ("rgb",)))
    levels = [127.5 * (network.logits(np.full((16, 16, 3), level, np.uint8))[0] + 1) for level in (0, 255)]
    assert levels == pytest.approx(calibrated, abs=1.5)


def test_the_int8_input_keeps_all_pixel_levels_but_one_apart():
    view = keras.Input((16, 16, 3))
    network = keras.Model(view, {"logits": keras.layers.Reshape((-1,))(view)})
    ramp = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    assert len(set(Network(to_full_int8(network, ramp[None]), View(16, 1, ("rgb",))).logits(ramp))) == 255


def test_average_pooling_keeps_its_values_up_to_the_edges():
    view = keras.Input((16, 16, 3))
    pooled = keras.layers.AveragePooling2D(3, strides=1, padding="same")(view)
    network = keras.Model(view, {"logits": keras.layers.Reshape((-1,))(pooled)})
    views = np.random.default_rng(0).integers(128, 256, (2, 16, 16, 3), np.uint8)
    logits = Network(to_full_int8(network, views), View(16, 1, ("rgb",))).logits(views[0])
    np.testing.assert_allclose(logits, network(views[:1] / 127.5 - 1)["logits"][0], atol=0.01)
