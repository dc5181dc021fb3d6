"""What the detector takes for a face and is none. A real hand has everything else that makes a face live."""

from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.material import Material
from livegate_train.simulate.paint import Canvas
from livegate_train.simulate.staging import Hands, room


def no_face(material: Material, canvas: Canvas, dice: Dice) -> Pixels:
    """A room, often with a hand where the face would be."""
    room_bgr, face = room(material, canvas, dice), canvas.face
    if not material.hands or dice.chance(0.3):
        return room_bgr
    tip = face.centre_x + dice.gauss(0, 0.2) * face.size_px, face.centre_y - dice.uniform(0.4, 1) * face.size_px
    hands = Hands(material, dice, dice.uniform(70, 190))
    return hands.draw(room_bgr, tip, dice.gauss(0, 25), face.size_px * dice.uniform(0.6, 1.1), dice.sign())
