import os

import cv2
import numpy as np
import pytest

from livegate.datasets.samples import Sample
from livegate.errors import DataError
from livegate.vision.crop import View
from livegate.vision.faces import FaceFinder
from livegate_train.crops import Crop, cached_crops, crop_samples, fingerprint

CROPS = [Crop(np.full((16, 16, 3), level, np.uint8), label) for level, label in ((1, "live"), (2, "print"))]


def test_training_sees_the_very_pixels_that_the_door_sees(tmp_path, frame_bgr):
    view = View(40, 1.5, ("rgb", "hscbb"))
    cv2.imwrite(str(face := tmp_path / "face.png"), frame_bgr)
    cv2.imwrite(str(blank := tmp_path / "blank.png"), 0 * frame_bgr)
    samples = [Sample(blank, "live"), Sample(face, "live"), Sample(face, "print")]
    crops = cached_crops(tmp_path / "train", lambda: crop_samples(samples, view, "train"))
    assert (crops.labels.tolist(), crops.faceless) == (["live", "print"], 1)
    at_the_door = view.of(frame_bgr, FaceFinder().find(frame_bgr)[0])
    plain, mirrored = crops.views(np.arange(2), view, np.array([False, True]))
    np.testing.assert_array_equal([plain, mirrored[:, ::-1]], [at_the_door] * 2)


def test_a_complete_set_is_not_made_again(tmp_path):
    cached_crops(tmp_path / "train", lambda: CROPS)
    assert len(cached_crops(tmp_path / "train", lambda: CROPS * 2)) == 2


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 9)], ids=["deleted", "truncated"])
@pytest.mark.parametrize("name", ["train.bgr", "train.json"])
def test_a_damaged_set_is_made_again(tmp_path, name, damage):
    cached_crops(tmp_path / "train", lambda: CROPS)
    damage(tmp_path / name)
    assert cached_crops(tmp_path / "train", lambda: CROPS * 2).images_bgr[:, 0, 0, 0].tolist() == [1, 2, 1, 2]


def test_a_split_with_one_class_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"dev split has 1 live faces and 0 attacks.*1 of its frames have no face"):
        cached_crops(tmp_path / "dev-0", lambda: [CROPS[0], Crop(None, "print")])


def test_the_fingerprint_follows_the_file_its_label_and_the_settings(tmp_path):
    (path := tmp_path / "a.jpg").write_text("a")
    first = fingerprint([Sample(path, "live")], 40)
    assert first == fingerprint([Sample(path, "live")], 40)
    assert first not in (fingerprint([Sample(path, "print")], 40), fingerprint([Sample(path, "live")], 41))
    path.write_text("ab")
    assert first != fingerprint([Sample(path, "live")], 40)
