"""From photos, or from a live face at the door, to a member."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from livegate.access.gallery import THRESHOLD
from livegate.access.rights import Member
from livegate.access.store import MAX_TEMPLATES, Enrolled, Members, mean_face
from livegate.errors import ImageError, MemberError
from livegate.vision.crop import crop_face
from livegate.vision.faces import Face, FaceFinder
from livegate.vision.images import read_reduced
from livegate.vision.pixels import Pixels
from livegate.vision.quality import find_flaw
from livegate.vision.recognition import Recogniser
from livegate.vision.result import RetryReason

# Photos of one person, years apart, are nearly always linked by this likeness, and those of two people seldom are.
_SAME_PERSON = 0.4
# A face in the distance cannot be mistaken for the one that is meant.
_OTHER_FACE_SHARE = 0.3
_PHOTO_SCALE, _PHOTO_PX = 1.8, 256
_FLAWS = {
    RetryReason.TOO_SMALL: "the face is too small",
    RetryReason.CUT_OFF: "the face is cut off",
    RetryReason.TILTED: "the face is on its side",
    RetryReason.TOO_DARK: "the face is too dark",
    RetryReason.OVEREXPOSED: "the face is overexposed",
    RetryReason.NO_COLOUR: "the photo has no colour",
    RetryReason.BLURRED: "the face is blurred",
    RetryReason.UNCLEAR: "the face is covered or turned away",
    RetryReason.TORN: "the photo is cut short",
}


def picture_of(recogniser: Recogniser, image_bgr: Pixels, face: Face, *, keep_photo: bool) -> Enrolled:
    template = recogniser.template(image_bgr, face)
    if not keep_photo:
        return Enrolled(template)
    return Enrolled(template, cv2.imencode(".jpg", crop_face(image_bgr, face, _PHOTO_SCALE, _PHOTO_PX))[1].tobytes())


class PhotoReader:
    """Use one in each thread."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser, self._finder = recogniser, FaceFinder()

    def read_file(self, name: str, path: Path, *, keep_photo: bool) -> Enrolled:
        try:
            return self.read(name, read_reduced(path)[0], keep_photo=keep_photo)
        except ImageError as error:
            raise MemberError(f"{name}: {error}") from error

    def read(self, name: str, image_bgr: Pixels, *, keep_photo: bool = False) -> Enrolled:
        """Raises MemberError, with the photo's `name`, unless it shows one face well."""
        faces = [face for face in self._finder.find(image_bgr) if face.is_likely]
        if not faces:
            raise MemberError(f"{name}: no face was found")
        if any(other.size_px >= _OTHER_FACE_SHARE * faces[0].size_px for other in faces[1:]):
            raise MemberError(f"{name}: there is more than one face")
        if flaw := find_flaw(image_bgr, faces[0], may_be_tight=True):
            raise MemberError(f"{name}: {_FLAWS[flaw]}")
        return picture_of(self._recogniser, image_bgr, faces[0], keep_photo=keep_photo)


def enrol(members: Members, member: Member, pictures: Sequence[Enrolled], member_id: int | None = None) -> int:
    """Add a member, or with `member_id` more pictures of one. Gives the id. Raises MemberError, with the reason."""
    if not 0 < len(pictures) <= MAX_TEMPLATES:
        raise MemberError(f"a member takes 1 to {MAX_TEMPLATES} photos at a time, and there are {len(pictures)}")
    if not _are_one_person(pictures):
        raise MemberError("the photos seem to show different people")
    face = mean_face(pictures)
    if (other := members.gallery().look_alike(face, member_id)) is not None:
        raise MemberError(f"that face is already a member's: {members.get(other).name}")
    earlier = [] if member_id is None else members.pictures(member_id)
    if (
        earlier
        and max(face @ each for each in (mean_face(earlier), *(picture.template for picture in earlier))) < THRESHOLD
    ):
        raise MemberError(f"there is already a member called {member.name}, who has another face")
    member_id = members.save(member, member_id)
    members.add_pictures(member_id, pictures)
    return member_id


def _are_one_person(pictures: Sequence[Enrolled]) -> bool:
    """Whether a chain of alike pictures links each to all the others."""
    templates = np.array([picture.template for picture in pictures])
    return bool(np.linalg.matrix_power(templates @ templates.T >= _SAME_PERSON, len(pictures))[0].all())
