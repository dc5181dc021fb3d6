"""A training set of real and simulated crops, half of them live."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
from tqdm import tqdm

from livegate.errors import DataError
from livegate.scoring.samples import Sample
from livegate.vision.crop import crop_window
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels, resize
from livegate_train.crops import Crop
from livegate_train.processes import map_numbers
from livegate_train.recipe import Recipe, Simulation
from livegate_train.simulate.attacks import print_attack, replay_attack
from livegate_train.simulate.camera import disguise, film
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.live import live_in_new_room, vary_live
from livegate_train.simulate.masks import wear_mask
from livegate_train.simulate.material import Material, Picture, prepare_photos
from livegate_train.simulate.paint import Canvas
from livegate_train.simulate.staging import draw_person

# Scenes are drawn larger than the crop, as a camera sees more than the network does.
_OVERSAMPLING = 1.35
_OWN_ROOM_SHARE = 0.62


@dataclass(frozen=True)
class Simulator:
    material: Material
    settings: Simulation
    crop_scale: float
    seed: str

    def crop(self, number: int) -> Crop:
        """The same crop for the same seed and number, wherever it is made."""
        dice, material = Dice(f"{self.seed}/{number}"), self.material
        scale = self.settings.close_up_scale if dice.chance(self.settings.close_ups) else self.crop_scale
        masked = number % 2 and dice.chance(self.settings.masks)
        label, real = "live", dice.chance(_OWN_ROOM_SHARE)
        if number % 2 and not masked:
            real = bool(material.attacks) and dice.chance(self.settings.real_attacks)
            label = dice.choice(("print", "replay"))
        if not real:
            canvas = self._any_canvas(scale, dice)
            stage = {"live": live_in_new_room, "print": print_attack, "replay": replay_attack}[label]
            scene_bgr, face = stage(material, canvas, dice), canvas.face
        elif label == "live":
            picture = self._reframe(draw_person(material, dice, portrait_chance=0.1), scale, dice)
            scene_bgr, face = vary_live(material, picture, dice), picture.face
        else:
            photo = material.attacks.draw(dice)
            picture = self._reframe(photo.decode(), scale, dice)
            scene_bgr, face, label = picture.image_bgr, picture.face, photo.label
        strength = min(1, dice.uniform(0, 1.3) + 0.25 * (not real))
        if masked:
            scene_bgr, label, real = wear_mask(material, Picture(scene_bgr, face), dice), "print", False
        image_bgr = film(scene_bgr, face, dice, strength)
        if label != "live" and dice.chance(0.04):
            image_bgr = disguise(image_bgr, dice)
        return Crop(resize(image_bgr, self.settings.size_px, self.settings.size_px), label, simulated=not real)

    def _window(self, width_px: int, height_px: int, face: Face, scale: float, dice: Dice) -> Canvas:
        """The door's crop for a detector that is a little off."""
        x, y = (centre + dice.gauss(0, 0.04) * face.size_px for centre in (face.centre_x, face.centre_y))
        found = Face(x, y, face.size_px * math.exp(dice.gauss(0, 0.08)))
        left, top, width, height = crop_window(width_px, height_px, found, scale)
        zoom = _OVERSAMPLING * self.settings.size_px / math.sqrt(width * height)
        roll_deg = dice.gauss(0, dice.choice((3, 3, 7, 15)))
        moved = Face(
            (face.centre_x - left) * zoom, (face.centre_y - top) * zoom, face.size_px * zoom, roll_deg=roll_deg
        )
        return Canvas(round(width * zoom), round(height * zoom), moved)

    def _any_canvas(self, scale: float, dice: Dice) -> Canvas:
        """One spread of sizes and places for every class, so that neither gives the label away."""
        width_px, height_px = dice.choice(((640, 480), (640, 480), (640, 480), (854, 480), (480, 640)))
        size_px = 480 * dice.triangular(0.13, 0.62, 0.28)
        x, y = (
            min(max(dice.gauss(0.5, 0.15) * length, 0.5 * size_px), length - 0.5 * size_px)
            for length in (width_px, height_px)
        )
        return self._window(width_px, height_px, Face(x, y, size_px), scale, dice)

    def _reframe(self, picture: Picture, scale: float, dice: Dice) -> Picture:
        """A real frame's crop, at times as a camera with a narrower view would give it."""
        face, (height, width) = picture.face, picture.image_bgr.shape[:2]
        left = top = 0
        if dice.chance(0.4):
            left, top, width, height = crop_window(width, height, face, self.crop_scale * dice.uniform(0.6, 1.2))
        canvas = self._window(width, height, Face(face.centre_x - left, face.centre_y - top, face.size_px), scale, dice)
        matrix = cv2.getRotationMatrix2D(
            (face.centre_x, face.centre_y), canvas.face.roll_deg / 2, canvas.face.size_px / face.size_px
        )
        matrix[0, 2] += canvas.face.centre_x - face.centre_x
        matrix[1, 2] += canvas.face.centre_y - face.centre_y

        def warp(image: Pixels) -> Pixels:
            return cv2.warpAffine(image, matrix, canvas.size, borderMode=cv2.BORDER_REFLECT)

        return Picture(warp(picture.image_bgr), canvas.face, None if picture.matte is None else warp(picture.matte))


def simulate_crops(samples: Sequence[Sample], recipe: Recipe, split: str) -> Iterator[Crop]:
    assert recipe.simulation
    material = Material(prepare_photos(samples, split))
    if not material.frames:
        raise DataError(f"no face was found in the live samples of the {split} split")
    simulator = Simulator(material, recipe.simulation, recipe.view.crop_scale, f"{recipe.seed}/{split}")
    count = recipe.simulation.images if split == "train" else recipe.simulation.held_out_images
    yield from tqdm(map_numbers(simulator.crop, count), f"simulating {split}", count, unit="crop", disable=None)
