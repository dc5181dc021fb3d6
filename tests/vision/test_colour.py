import numpy as np
import pytest
from skimage.color import rgb2hsv, rgb2lab, rgb2ycbcr

from livegate import LivegateError, hscbb
from livegate.vision.colour import convert_colours, count_channels


def equations(image_bgr):
    """The paper's equations 3 to 7 in float64, unrounded."""
    blue, green, red = np.moveaxis(image_bgr.astype(np.float64), -1, 0)
    highest, lowest = np.maximum.reduce([red, green, blue]), np.minimum.reduce([red, green, blue])
    root = np.sqrt((red - green) ** 2 + (red - blue) * (green - blue))
    cosine = np.divide((red - green) + (red - blue), 2 * root, out=np.ones_like(root), where=root > 0)
    angle = np.arccos(cosine.clip(-1, 1))
    hue = np.where(blue <= green, angle, 2 * np.pi - angle)
    saturation = (highest - lowest) / np.maximum(highest, 1)
    cb = 128 - 0.148 * red - 0.291 * green + 0.439 * blue

    level = np.arange(256) / 255
    linear_bgr = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)[image_bgr]
    ratios = linear_bgr @ [0.072169, 0.715160, 0.212671], linear_bgr @ [0.950227, 0.119193, 0.019334] / 1.088754
    f_y, f_z = (np.where(t > (6 / 29) ** 3, np.cbrt(t), t / (3 * (6 / 29) ** 2) + 4 / 29) for t in ratios)
    return np.stack([255 * hue / (2 * np.pi), 255 * saturation, cb, 200 * (f_y - f_z) + 128], -1)


@pytest.fixture
def noise_bgr():
    return np.random.default_rng(0).integers(0, 256, (150, 131, 3), np.uint8)


def test_every_colour_is_within_one_level_of_the_equations():
    plane_bgr = np.empty((256, 256, 3), np.uint8)
    plane_bgr[..., 1], plane_bgr[..., 2] = np.ogrid[:256, :256]
    worst = np.zeros(4)
    for blue in range(256):
        plane_bgr[..., 0] = blue
        miss = np.abs(hscbb(plane_bgr) - equations(plane_bgr))
        miss[..., 0] = np.minimum(miss[..., 0], 255 - miss[..., 0])
        worst = np.maximum(worst, miss.max((0, 1)))
    assert (worst <= 1).all(), worst


@pytest.mark.parametrize("level", [0, 1, 128, 255])
def test_greys_have_no_hue_saturation_or_colour(level):
    assert hscbb(np.full((1, 1, 3), level, np.uint8)).tolist() == [[[0, 0, 128, 128]]]


@pytest.mark.parametrize(
    "view",
    [
        pytest.param(lambda image: image[3:40, 5:18], id="window"),
        pytest.param(lambda image: image[::-1, ::3], id="strided"),
        pytest.param(lambda image: image.swapaxes(0, 1), id="transposed"),
        pytest.param(lambda image: image[:1, :1], id="one pixel"),
        pytest.param(lambda image: image[:1, :4], id="four pixels"),
        pytest.param(lambda image: image[:, :1], id="one column"),
        pytest.param(lambda image: image[:0], id="empty"),
        pytest.param(lambda image: image.reshape(2, 3, 25, 131, -1), id="batches"),
        pytest.param(lambda image: np.broadcast_to(image[:1, :1], (5, 3277, image.shape[-1])), id="a chunk and one"),
    ],
)
def test_a_view_or_a_batch_converts_as_the_whole_image_does(noise_bgr, view):
    noise_bgr.flags.writeable = False
    np.testing.assert_array_equal(hscbb(view(noise_bgr)), view(hscbb(noise_bgr)), strict=True)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((2, 2, 3), np.float32), "uint8.*float32"),
        (np.zeros((2, 3), np.uint8), r"shape.*\(2, 3\)"),
        (np.zeros((2, 2, 4), np.uint8), r"shape.*\(2, 2, 4\)"),
        (None, "NumPy array.*NoneType"),
    ],
)
def test_a_wrong_array_is_refused_by_name(image, message):
    with pytest.raises(LivegateError, match=message):
        hscbb(image)


def test_colour_spaces_stand_side_by_side_and_centring_turns_only_the_hue(noise_bgr):
    expected = np.dstack([noise_bgr[..., ::-1], hscbb(noise_bgr) + np.array([128, 0, 0, 0], np.uint8)])
    np.testing.assert_array_equal(convert_colours(noise_bgr, ["rgb", "hscbb-centred"]), expected)
    assert count_channels(["rgb", "hscbb-centred"]) == 7


@pytest.mark.parametrize(
    ("colours", "reference", "levels"),
    [
        (["ycbcr"], rgb2ycbcr, 1),
        (["lab"], lambda image_rgb: rgb2lab(image_rgb) * (2.55, 1, 1) + (0, 128, 128), 3),
        (["hsv.s", "hsv.v"], lambda image_rgb: 255 * rgb2hsv(image_rgb)[..., 1:], 1),
    ],
)
def test_the_other_spaces_agree_with_scikit_image(noise_bgr, colours, reference, levels):
    np.testing.assert_allclose(convert_colours(noise_bgr, colours), reference(noise_bgr[..., ::-1]), atol=levels)


@pytest.mark.parametrize("channels", ["rgb r g b", "hsv h s v", "ycbcr y cb cr", "lab l a b", "hscbb h s cb b"])
def test_a_channel_is_that_plane_of_its_space(noise_bgr, channels):
    space, *names = channels.split()
    whole, singles = convert_colours(noise_bgr, [space]), [f"{space}.{name}" for name in names]
    np.testing.assert_array_equal(convert_colours(noise_bgr, singles), whole, strict=True)
    np.testing.assert_array_equal(convert_colours(noise_bgr, singles[1:2]), whole[..., 1:2], strict=True)


def test_hscbb_is_four_of_the_twelve_channels(noise_bgr):
    gathered = convert_colours(noise_bgr, ["hsv.h", "hsv.s", "ycbcr.cb", "lab.b"])
    np.testing.assert_allclose(gathered.astype(int), hscbb(noise_bgr), atol=2)
