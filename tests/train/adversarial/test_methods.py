import keras
import numpy as np
import pytest

from livegate.vision.crop import View
from livegate.vision.faces import Face
from livegate_train.adversarial.faces import Cut, move_change
from livegate_train.adversarial.methods import FloatNetwork, Perturber, add_change

VIEW = View(16, 1.0, ("ycbcr.cb",))
IS_LIVE = np.array([True, False, False])
# Bluish, yellowish, and a bluish attack that already passes.
CROPS_RGB = (
    np.array([(100, 100, 110), (100, 100, 90), (100, 100, 110)], np.uint8)[:, None, None].repeat(16, 1).repeat(16, 2)
)


def by_first_channel(view):
    """Calls a face live if that channel is high, and is so sure that cross-entropy has no gradient in float32."""
    pixels, dense = keras.Input(view.shape), keras.layers.Dense(3)
    logits = dense(keras.layers.GlobalAveragePooling2D()(pixels[..., :1]))
    dense.set_weights([np.array([[5000.0, 0, 0]]), np.zeros(3)])
    return FloatNetwork(keras.Model(pixels, {"logits": logits}), view)


@pytest.fixture(scope="module")
def network():
    return by_first_channel(VIEW)


@pytest.mark.parametrize(("colour", "pixel_rgb"), [("hscbb", (180, 123, 120)), ("hscbb-centred", (120, 177, 180))])
def test_the_jump_in_hue_hides_a_weakness_from_the_exact_gradient_only(colour, pixel_rgb):
    network, crops_rgb = by_first_channel(View(16, 1.0, (colour,))), np.full((1, 16, 16, 3), pixel_rgb, np.uint8)
    perturber = Perturber(network, crops_rgb, np.array([False]), 5)
    changes = perturber.naive(0.02), perturber.bim(0.02), perturber.fgsm(0.02)
    assert [network.log_odds(add_change(crops_rgb, change, 0.02))[0] > 0 for change in changes] == [False, True, True]


@pytest.mark.parametrize("method", ["fgsm", "bim", "pgd", "deepfool"])
@pytest.mark.parametrize(("epsilon", "levels", "called_live"), [(0.05, 12, [0, 1, 1]), (0.005, 1, [1, 0, 1])])
def test_a_method_turns_verdicts_wrong_just_when_the_bound_allows(network, method, epsilon, levels, called_live):
    np.random.seed(0)
    perturbed = add_change(CROPS_RGB, getattr(Perturber(network, CROPS_RGB, IS_LIVE, 5), method)(epsilon), epsilon)
    assert (network.log_odds(perturbed) >= 0).tolist() == called_live
    assert 0 < np.abs(perturbed.astype(int) - CROPS_RGB).max() <= levels


def test_fgsm_is_the_sign_of_the_gradient(network):
    change = Perturber(network, CROPS_RGB, IS_LIVE, 1).fgsm(0.05)
    assert np.rint(change[:2, 5, 5]).tolist() == [[12, 12, -12], [-12, -12, 12]]


def test_a_change_stays_a_real_image():
    assert add_change(np.array([2, 250, 9], np.uint8), np.array([-9.0, 9, 99]), 0.05).tolist() == [0, 255, 21]


def test_a_change_moves_to_the_same_part_of_the_face_in_another_view():
    change = np.random.default_rng(0).normal(size=(4, 4, 3)).astype(np.float32)
    tight = Cut(change, View(4, 1, ("rgb",)).places(300, 300, Face(70, 90, 40)))
    wide = Cut(np.zeros((24, 24, 3)), View(24, 3, ("rgb",)).places(300, 300, Face(70, 110, 40)))
    expected = np.zeros((24, 24, 3), np.float32)
    expected[4:12, 8:16] = change.repeat(2, 0).repeat(2, 1)
    assert np.array_equal(move_change(change, tight, wide), expected)
    assert np.array_equal(move_change(change, tight, tight), change)
