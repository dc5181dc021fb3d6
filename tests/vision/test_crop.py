import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from livegate.vision.crop import View, crop_face, crop_window
from livegate.vision.faces import Face
from livegate.vision.pixels import resize

sides_px, shares = st.integers(1, 4000), st.floats(0, 1)


@given(sides_px, sides_px, shares, shares, st.floats(2, 5000), st.floats(0.5, 8))
def test_the_window_is_inside_the_image_nearly_square_and_holds_the_face(width_px, height_px, x, y, size_px, scale):
    face = Face(x * width_px, y * height_px, size_px)
    left, top, width, height = crop_window(width_px, height_px, face, scale)
    assert 0 <= left < left + width <= width_px
    assert 0 <= top < top + height <= height_px
    assert max(width, height) <= min(size_px * scale, 4 / 3 * min(width, height)) + 1
    assert left - 0.5 <= face.centre_x <= left + width + 0.5
    assert top - 0.5 <= face.centre_y <= top + height + 0.5


def test_a_window_with_room_is_centred_on_the_face():
    assert crop_window(640, 480, Face(300, 200, 100), 2) == (200, 100, 200, 200)


def test_a_face_in_a_corner_gets_no_padding():
    assert (crop_face(np.full((90, 120, 3), 200, np.uint8), Face(2, 2, 60), 3, 32) == 200).all()


def test_a_view_has_the_shape_that_it_states(frame_bgr):
    view = View(48, 2, ("rgb", "hscbb"))
    assert view.of(frame_bgr, Face(300, 200, 100)).shape == view.shape == (48, 48, 7)


@given(sides_px, sides_px, shares, shares, st.floats(2, 5000))
def test_a_magnified_view_reads_in_order_and_inside_the_image(width_px, height_px, x, y, size_px):
    places = View(32, 4, ("rgb",), 2.5).places(width_px, height_px, Face(x * width_px, y * height_px, size_px))
    for along, length_px in zip(places, (width_px, height_px), strict=True):
        assert (np.diff([-0.501, *along, length_px - 0.499]) >= 0).all()


def test_a_magnified_view_gives_the_face_more_pixels_and_still_reaches_as_far():
    image_bgr = np.zeros((480, 640, 3), np.uint8)
    image_bgr[190:290, 270:370, 0] = image_bgr[:, 120:130, 1] = 255
    plain, magnified = (View(120, 4, ("rgb",), magnify).crop(image_bgr, Face(320, 240, 100)) for magnify in (1, 2.5))
    assert [np.count_nonzero(own[60, :, 0] > 127) for own in (plain, magnified)] == [30, 49]
    assert (magnified[:, 0, 1] == 255).all()


def test_shrinking_averages_noise_instead_of_sampling_it():
    noise = np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8)
    assert resize(noise, 100, 100).std() < noise.std() / 3
