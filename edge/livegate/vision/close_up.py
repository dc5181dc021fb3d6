"""The settings of a format 1 bundle's second look, at the face alone, when the first is not sure."""

import msgspec

from livegate.vision.crop import CropScale, View
from livegate.vision.fraction import Fraction


class MaskCheck(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """As the keys of `CloseUp`, for the chance that the face wears no mask."""

    when_below: Fraction
    at_least: Fraction


class CloseUp(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A score under `when_below` calls for the close-up, whose own score stands if it is under `at_least`."""

    crop_scale: CropScale
    when_below: Fraction
    at_least: Fraction
    masks: MaskCheck | msgspec.UnsetType = msgspec.UNSET

    def view(self, wide: View) -> View:
        return msgspec.structs.replace(wide, crop_scale=self.crop_scale)

    def is_due(self, live_score: float, no_mask_score: float) -> bool:
        may_be_masked = bool(self.masks and no_mask_score < self.masks.when_below)
        return live_score >= 0.5 and (live_score < self.when_below or may_be_masked)
