"""Whether a face can be judged at all."""

import cv2

from livegate.vision.crop import crop_face, crop_window
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.result import RetryReason, Verdict

MIN_FACE_PX = 64
# Of the image's shorter side. A larger face leaves no room to see the edges of a screen or a print.
_MAX_FACE_SHARE = 0.55
# Of an upright image's height and width, for a door that has other guards against a screen that fills the view.
_MAX_UPRIGHT_SHARES = 0.45, 0.8
_MIN_VISIBLE_SHARE = 0.85
_MAX_ROLL_DEG = 45
# Low, so that dark skin in ordinary light is judged and not sent away.
_MIN_BRIGHTNESS = 24
_MAX_CLIPPED_SHARE = 0.6
_MIN_CHROMA_SPREAD = 1.5
_MIN_SHARPNESS = 0.19
_MAX_FLAT_SHARE = 0.15

# What libjpeg and FFmpeg paint where the end of a frame is missing. The networks take that band for a screen's edge.
_DECODER_FILLS_BGR = {(128, 128, 128), (0, 135, 0)}

_PATCH_PX = 64
# The box's corners hold hair and background.
_SKIN = slice(8, 56), slice(12, 52)


def find_flaw(
    image_bgr: Pixels, face: Face, knows_non_faces: bool = True, *, may_be_tight: bool = False
) -> RetryReason | None:
    """The first thing that the person should put right, or None. A model that has only seen faces may pass a hand."""
    if face.size_px > _MAX_FACE_SHARE * min(image_bgr.shape[:2]) and not may_be_tight:
        return RetryReason.TOO_CLOSE
    return (
        _framing_flaw(image_bgr.shape[1], image_bgr.shape[0], face)
        or (RetryReason.TORN if _is_torn(image_bgr) else None)
        or _picture_flaw(crop_face(image_bgr, face, 1, _PATCH_PX))
        or (None if (face.is_likely if knows_non_faces else face.is_sure) else RetryReason.UNCLEAR)
    )


def is_starved(image_bgr: Pixels, face: Face) -> bool:
    """Whether a video encoder that is short of bits has smoothed the face's grain away, as when a stream starts."""
    left, top, width, height = crop_window(image_bgr.shape[1], image_bgr.shape[0], face, 1)
    grey = cv2.cvtColor(image_bgr[top : top + height, left : left + width], cv2.COLOR_BGR2GRAY)
    return cv2.countNonZero(cv2.Laplacian(grey, cv2.CV_16S)) < (1 - _MAX_FLAT_SHARE) * grey.size


def fits_upright(image_bgr: Pixels, face: Face) -> bool:
    """Whether the surroundings show above and below a face that leaves no room beside it."""
    return all(face.size_px <= share * side for share, side in zip(_MAX_UPRIGHT_SHARES, image_bgr.shape, strict=False))


def doubt(verdict: Verdict, face: Face) -> RetryReason | None:
    """Why this verdict of the networks is a `retry`. What may be no face can pass, but is never called a spoof."""
    if verdict in (Verdict.SPOOF, Verdict.RETRY) and not face.is_sure:
        return RetryReason.UNCLEAR
    return RetryReason.UNSURE if verdict is Verdict.RETRY else None


def _framing_flaw(width_px: int, height_px: int, face: Face) -> RetryReason | None:
    if face.size_px < MIN_FACE_PX:
        return RetryReason.TOO_SMALL
    left, top, size, _ = face.box
    visible_area = (min(left + size, width_px) - max(left, 0)) * (min(top + size, height_px) - max(top, 0))
    if visible_area < _MIN_VISIBLE_SHARE * size**2:
        return RetryReason.CUT_OFF
    if abs(face.roll_deg) > _MAX_ROLL_DEG:
        return RetryReason.TILTED
    return None


def _is_torn(image_bgr: Pixels) -> bool:
    fill_bgr = image_bgr[-1, 0]
    if tuple(fill_bgr.tolist()) not in _DECODER_FILLS_BGR:
        return False
    return bool((image_bgr[-1] == fill_bgr).all() and not (image_bgr[0] == fill_bgr).all())


def _picture_flaw(patch_bgr: Pixels) -> RetryReason | None:
    patch_ycc = cv2.cvtColor(patch_bgr, cv2.COLOR_BGR2YCrCb)
    luma = cv2.extractChannel(patch_ycc, 0)
    mean, contrast = (value.item() for value in cv2.meanStdDev(luma[_SKIN]))
    if mean < _MIN_BRIGHTNESS:
        return RetryReason.TOO_DARK
    if (luma[_SKIN] >= 250).mean() > _MAX_CLIPPED_SHARE:
        return RetryReason.OVEREXPOSED
    # The spread, not the level: a night-mode picture can be evenly tinted. Dim light also takes colour away.
    if cv2.meanStdDev(patch_ycc)[1][1:].max() < _MIN_CHROMA_SPREAD:
        return RetryReason.TOO_DARK if mean < 2 * _MIN_BRIGHTNESS else RetryReason.NO_COLOUR
    # Relative to the contrast, so that a dim or dark face does not count as blurred.
    detail = cv2.meanStdDev(cv2.Laplacian(luma, cv2.CV_16S)[_SKIN])[1].item()
    if detail < _MIN_SHARPNESS * (contrast + 1):
        return RetryReason.BLURRED
    return None
