"""A training set of real and simulated crops, half of them live."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import cv2
from msgspec import structs
from tqdm import tqdm

from livegate.datasets.samples import Sample
from livegate.errors import DataError
from livegate.vision.crop import View
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.crops import Crop
from livegate_train.distillation import Teacher
from livegate_train.processes import map_numbers
from livegate_train.recipe import Recipe, Simulation, Variety
from livegate_train.simulate.attacks import print_attack, replay_attack
from livegate_train.simulate.camera import disguise, film
from livegate_train.simulate.coverings import choose_covering
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.framing import Framing
from livegate_train.simulate.hardships import afflict
from livegate_train.simulate.holding import light_glass
from livegate_train.simulate.live import live_in_new_room, vary_live
from livegate_train.simulate.masks import wear_mask
from livegate_train.simulate.material import Material, Picture, prepare_photos
from livegate_train.simulate.paint import Canvas
from livegate_train.simulate.sheets import as_filmed_from_screen
from livegate_train.simulate.staging import draw_person, room
from livegate_train.simulate.things import no_face

_OWN_ROOM_SHARE = 0.62
# A sheet that fills more of the view than this may show no edge.
_EDGELESS_SHARE = 0.93


class Scene(NamedTuple):
    """A crop's whole window. `face` is where the detector puts the face."""

    image_bgr: Pixels
    face: Face
    label: str
    kind: Literal["filmed", "staged", "masked", "faint"]


@dataclass(frozen=True)
class Simulator:
    """Draws numbered scenes: the same one for the same seed and number, wherever it is made. Odd ones are attacks."""

    material: Material
    settings: Simulation
    view: View
    seed: str
    variety: Variety = field(default_factory=Variety)
    teacher: Teacher | None = None

    def crop(self, number: int) -> Crop:
        """The teacher is shown the same scene with no covering and no hardship, which it would take for an attack."""
        dice = Dice(f"{self.seed}/{number}/variety")
        covered = dice.chance(self.variety.coverings)
        scene = self.scene(number, self.material.wearing(choose_covering(dice)) if covered else self.material)
        opinion = None
        if self.teacher:
            plain = self.scene(number, self.material) if covered else scene
            opinion = self.teacher.opinion(plain.image_bgr, plain.face)
        image_bgr = scene.image_bgr
        if dice.chance(self.variety.hardships):
            image_bgr = afflict(image_bgr, scene.face, dice)
        crop_bgr = structs.replace(self.view, size_px=self.settings.size_px).squeeze(image_bgr, scene.face)
        return Crop(crop_bgr, scene.label, scene.kind != "filmed", scene.kind == "faint", opinion)

    def scene(self, number: int, material: Material) -> Scene:
        dice = Dice(f"{self.seed}/{number}")
        view = structs.replace(self.view, size_px=self.settings.size_px)
        if dice.chance(self.settings.close_ups):
            view = structs.replace(view, crop_scale=self.settings.close_up_scale)
        scene = (self._attack if number % 2 else self._live)(material, Framing(view, dice), dice)
        if self.teacher and dice.chance(self.teacher.settings.blends):
            scene = _blend(scene, material, dice)
        strength = min(1, dice.uniform(0, 1.3) + 0.25 * (scene.kind in ("staged", "faint")))
        image_bgr = film(scene.image_bgr, scene.face, dice, strength)
        if scene.label != "live" and dice.chance(0.04):
            image_bgr = disguise(image_bgr, scene.face, dice)
        x, y = (
            centre + dice.gauss(0, 0.03) * scene.face.size_px for centre in (scene.face.centre_x, scene.face.centre_y)
        )
        return scene._replace(image_bgr=image_bgr, face=Face(x, y, scene.face.size_px * dice.between(0.92, 1.08)))

    def _live(self, material: Material, framing: Framing, dice: Dice) -> Scene:
        if not dice.chance(_OWN_ROOM_SHARE):
            canvas = framing.any_canvas()
            return Scene(live_in_new_room(material, canvas, dice), canvas.face, "live", "staged")
        picture = framing.reframe(draw_person(material, dice, portrait_chance=0.1))
        return Scene(vary_live(material, picture, dice), picture.face, "live", "filmed")

    def _attack(self, material: Material, framing: Framing, dice: Dice) -> Scene:
        if dice.chance(self.variety.things):
            canvas = framing.any_canvas()
            return Scene(no_face(material, canvas, dice), canvas.face, "print", "staged")
        if dice.chance(self.settings.masks):
            wearer = self._live(material, framing, dice)
            # A covering in the mask's own picture would hide its edge.
            masked_bgr = wear_mask(material.wearing(None), Picture(wearer.image_bgr, wearer.face), dice)
            return Scene(masked_bgr, wearer.face, "print", "masked")
        if material.attacks and dice.chance(self.settings.real_attacks):
            photo = material.attacks.draw(dice)
            picture = framing.reframe(photo.decode())
            return Scene(picture.image_bgr, picture.face, photo.label, "filmed")
        label, stage = dice.choice((("print", print_attack), ("replay", replay_attack)))
        picture = stage(material, framing.any_canvas(), dice)
        assert picture.matte is not None
        edgeless = picture.matte.mean() > _EDGELESS_SHARE * 255
        return Scene(picture.image_bgr, picture.face, label, "faint" if edgeless else "staged")


def _blend(scene: Scene, material: Material, dice: Dice) -> Scene:
    """A teacher is sure of nearly every scene. What it knows about doubtful ones only shows between the classes."""
    canvas, share = Canvas.of(scene.image_bgr, scene.face), dice.uniform(0.1, 0.5)
    if scene.label == "live" and dice.chance(0.5):
        # All of a screen's look, and none of its edges.
        shown_bgr = as_filmed_from_screen(Picture(scene.image_bgr, scene.face), dice, 2 * share)
        other_bgr, share = light_glass(shown_bgr, canvas, room(material, canvas, dice), dice, 2 * share), 1
    elif scene.label == "live":
        other_bgr = dice.choice((print_attack, replay_attack))(material, canvas, dice).image_bgr
    else:
        other_bgr = live_in_new_room(material, canvas, dice)
    image_bgr = cv2.addWeighted(scene.image_bgr, 1 - share, other_bgr, share, 0)
    return scene._replace(image_bgr=image_bgr, kind="faint")


def simulate_crops(samples: Sequence[Sample], recipe: Recipe, split: str) -> Iterator[Crop]:
    assert recipe.simulation
    material = Material(prepare_photos(samples, split))
    if not material.frames:
        raise DataError(f"no face was found in the live samples of the {split} split")
    teacher = Teacher(recipe.distillation) if recipe.distillation and split == "train" else None
    simulator = Simulator(material, recipe.simulation, recipe.view, f"{recipe.seed}/{split}", recipe.variety, teacher)
    count = recipe.simulation.images if split == "train" else recipe.simulation.held_out_images
    yield from tqdm(map_numbers(simulator.crop, count), f"simulating {split}", count, unit="crop", disable=None)
