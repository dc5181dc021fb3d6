from itertools import product
from typing import get_args

import numpy as np
import pytest
from keras import ops

from livegate import hscbb
from livegate.vision.colour import Colour, convert_colours
from livegate_train.adversarial.colours import convert_smoothly

EDGES = list(product((0, 1, 10, 11, 128, 254, 255), repeat=3))
PIXELS_BGR = np.concatenate([EDGES, np.random.default_rng(0).integers(256, size=(20_000, 3))]).astype(np.uint8)[None]
PIXELS_RGB = ops.convert_to_tensor(PIXELS_BGR[..., ::-1].astype(np.float32))


def test_hscbb_is_within_one_level_of_the_doors():
    assert np.abs(np.array(convert_smoothly(PIXELS_RGB, ["hscbb"])) - hscbb(PIXELS_BGR)).max() <= 1


@pytest.mark.parametrize("colour", get_args(Colour))
def test_every_colour_input_matches_the_real_one_and_has_a_finite_gradient(colour):
    gap = np.abs(np.array(convert_smoothly(PIXELS_RGB, [colour], 3.0)) - convert_colours(PIXELS_BGR, [colour]))
    # OpenCV's 8-bit Lab comes from coarse tables.
    assert gap.max() <= (3 if colour.startswith("lab") else 1)
    slopes = np.array(ops.grad(lambda rgb: ops.sum(convert_smoothly(rgb, [colour], 3.0)))(PIXELS_RGB))
    assert np.isfinite(slopes).all()
    assert slopes.any(-1).mean() > 0.98
