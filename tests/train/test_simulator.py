from collections import Counter
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from livegate.datasets.samples import Sample
from livegate.parallel import map_in_order
from livegate.vision.crop import View
from livegate.vision.faces import Face, FaceFinder
from livegate_train.crops import Crop, cached_crops
from livegate_train.recipe import Distillation, Simulation, Variety
from livegate_train.simulate.dataset import Simulator
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.masks import wear_mask
from livegate_train.simulate.material import Material, prepare_photos
from livegate_train.simulate.mattes import hand_matte
from livegate_train.simulate.paint import face_brightness
from livegate_train.variations import VariedCrops
from tests.support import portrait_frame


def hand_on_wall():
    return cv2.ellipse(np.full((200, 200, 3), 200, np.uint8), (100, 150), (35, 90), 0, 0, 360, (110, 140, 205), -1)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("material")
    scene = cv2.resize(np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8), (400, 300))
    files = [
        (portrait_frame(), "live", "frame"),
        (portrait_frame(), "replay", "frame"),
        (np.full_like(scene, 128), "live", "frame"),
        (scene, "", "scene"),
        (hand_on_wall(), "", "hand"),
    ]
    samples = [Sample(folder / f"{index}.png", label, kind=kind) for index, (_, label, kind) in enumerate(files)]
    for sample, (image, _, _) in zip(samples, files, strict=True):
        cv2.imwrite(str(sample.path), image)
    return prepare_photos(samples, "test")


def simulate(photos, count, seed="a", variety=None, teacher=None, **shares):
    settings, view = Simulation(images=count, size_px=64, **shares), View(64, 3, ("rgb",))
    simulator = Simulator(Material(photos), settings, view, seed, variety or Variety(), teacher)
    return list(map_in_order(simulator.crop, range(count)))


def test_a_frame_with_no_face_is_left_out_and_people_and_hands_are_cut_out(photos):
    assert [(photo.label, photo.kind, bool(photo.matte_png)) for photo in photos] == [
        ("live", "frame", True),
        ("replay", "frame", False),
        ("", "scene", False),
        ("", "hand", True),
    ]


def test_a_hand_is_cut_from_its_wall_and_a_bare_wall_has_none():
    matte = hand_matte(hand_on_wall())
    assert (matte[150, 100], matte[20, 20]) == (255, 0)
    assert hand_matte(np.full((200, 200, 3), 200, np.uint8)) is None


def test_half_the_crops_are_live_and_only_real_attacks_are_marked_real(photos):
    crops = simulate(photos, 400)
    kinds = Counter((crop.label, crop.simulated) for crop in crops)
    assert kinds["live", True] + kinds["live", False] == 200
    assert set(kinds) == {("live", True), ("live", False), ("print", True), ("replay", True), ("replay", False)}
    assert {(crop.image_bgr.shape, crop.image_bgr.dtype.name) for crop in crops} == {((64, 64, 3), "uint8")}


def test_live_frames_alone_are_enough(photos):
    assert {crop.label for crop in simulate(photos[:1], 100)} == {"live", "print", "replay"}


def test_masks_are_simulated_prints_and_leave_the_live_crops_as_they_were(photos):
    masked, plain = simulate(photos, 200, masks=1), simulate(photos, 200)
    assert {(crop.label, crop.simulated) for crop in masked[1::2]} == {("print", True)}
    assert all(np.array_equal(a.image_bgr, b.image_bgr) for a, b in zip(masked[::2], plain[::2], strict=True))


@pytest.mark.parametrize("variety", [Variety(coverings=1), Variety(hardships=1)], ids=["coverings", "hardships"])
def test_variety_befalls_live_faces_and_attacks_alike_and_the_teacher_sees_none_of_it(photos, variety):
    teacher = SimpleNamespace(settings=Distillation(bundle=""), opinion=lambda image_bgr, _: image_bgr)
    plain, varied = (simulate(photos, 120, "a", own, teacher, real_attacks=0, masks=0.2) for own in (None, variety))
    assert all(np.array_equal(a.opinion, b.opinion) and a.label == b.label for a, b in zip(plain, varied, strict=True))
    changes = [cv2.absdiff(a.image_bgr, b.image_bgr).mean() for a, b in zip(plain, varied, strict=True)]
    assert min(np.median(changes[::2]), np.median(changes[1::2])) > 3


def test_things_are_attacks_that_seldom_show_a_face(photos):
    crops = simulate(photos, 40, variety=Variety(things=1))[1::2]
    assert {crop.label for crop in crops} == {"print"}
    assert sum(bool(FaceFinder().find(crop.image_bgr)) for crop in crops) <= 2


def test_a_mask_covers_the_face_and_leaves_the_surroundings(photos):
    wearer = photos[0].decode()
    changes = [cv2.absdiff(wear_mask(Material(photos[:1]), wearer, Dice(seed)), wearer.image_bgr) for seed in range(40)]
    assert np.median([face_brightness(change, wearer.face) for change in changes]) > 10
    assert not any(change[:, :8].any() for change in changes)


def test_a_doubtful_detection_is_not_material(tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "a.png"), portrait_frame())
    monkeypatch.setattr(FaceFinder, "find", lambda *_: [Face(100, 100, 150, confidence=0.6)])
    assert prepare_photos([Sample(tmp_path / "a.png", "live")], "test") == []


def test_the_seed_decides_the_crops(photos):
    first, again, other = (np.stack([crop.image_bgr for crop in simulate(photos, 20, seed)]) for seed in "aab")
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_brightness_does_not_give_the_label_away(photos):
    crops = simulate(photos, 400, real_attacks=0)
    live, attacks = (np.array([crop.image_bgr.mean() for crop in crops[start::2]]) for start in (0, 1))
    assert 0.3 < (live[:, None] > attacks).mean() < 0.7


def test_teacher_and_student_see_the_same_variations_at_their_own_sizes(tmp_path):
    frame = cv2.resize(portrait_frame(), (128, 128), interpolation=cv2.INTER_AREA)
    plain = cached_crops(tmp_path / "train", lambda: [Crop(frame, "live"), Crop(255 - frame, "print")])
    large, small = (
        VariedCrops(plain, 10, seed=1).views(np.arange(22), View(size_px, 3, ("rgb",))) for size_px in (128, 64)
    )
    assert np.array_equal(large[0], frame[..., ::-1])
    assert len({view.tobytes() for view in large}) > 12
    shrunk = np.stack([cv2.resize(view, (64, 64), interpolation=cv2.INTER_AREA) for view in large])
    assert np.abs(shrunk.astype(int) - small).mean((1, 2, 3)).max() < 4
