"""A second look, at the face alone, when the first is not sure."""

from typing import NamedTuple

import msgspec

from livegate.vision.crop import CropScale, View
from livegate.vision.fraction import Fraction
from livegate.vision.result import Score


class Glance(NamedTuple):
    """One run of the confirming network. `bare_score` is low for a face behind a paper mask."""

    score: Score
    bare_score: float = 1.0


class MaskCheck(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """As the keys of `CloseUp`, for the bare score."""

    when_below: Fraction
    at_least: Fraction


class CloseUp(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A trimmed print can pass by its surroundings, and a mask's edge is too fine for the wide view."""

    crop_scale: CropScale
    when_below: Fraction
    at_least: Fraction
    masks: MaskCheck | msgspec.UnsetType = msgspec.UNSET

    def view(self, wide: View) -> View:
        return msgspec.structs.replace(wide, crop_scale=self.crop_scale)

    def is_due(self, wide: Glance) -> bool:
        may_be_masked = bool(self.masks and wide.bare_score < self.masks.when_below)
        return wide.score.live_score >= 0.5 and (wide.score.live_score < self.when_below or may_be_masked)

    def settle(self, wide: Glance, close: Glance) -> Score:
        """It can only lower a score. One that is not a number stands too."""
        score = wide.score
        if not close.score.live_score >= min(self.at_least, score.live_score):
            score = close.score
        if self.masks and close.bare_score < self.masks.at_least and close.bare_score < score.live_score:
            return Score(close.bare_score, score.attack and "print")
        return score
