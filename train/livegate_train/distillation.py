"""Learning from a bundle: its own answers, corrected only where they are plainly wrong.

Hard labels would teach that a simulated attack which looks live is one, and with it that dim or hazy people are.
"""

from functools import cache
from pathlib import Path

import numpy as np

from livegate.vision.bundle import find_bundle
from livegate.vision.checker import Checker
from livegate.vision.faces import Face
from livegate.vision.network import Floats, live_log_odds, to_score
from livegate.vision.pixels import Pixels
from livegate_train.crops import CropSet
from livegate_train.recipe import Distillation

# All in log-odds of live. Beyond the first, a teacher's answer is rounding.
_MOST_SURE = 7.0
_LIVE_AT_LEAST, _ATTACK_AT_MOST = 5.0, -3.5
# An answer that is corrected by more than this came from features that are not worth learning.
_OVERRULED = 2.0
_TOO_LOW_FOR_A_CLOSE_UP = -2.0
_BARE_ALLOWANCE = 3.0

_open = cache(Checker)


class Teacher:
    """A bundle's last network. It is opened in each process that asks it."""

    def __init__(self, settings: Distillation) -> None:
        self.settings = settings

    def opinion(self, image_bgr: Pixels, face: Face) -> Floats:
        """The logits, followed by the features. A close-up and a mask check, if it has them, move the live logit."""
        checker = _open(find_bundle(Path(self.settings.bundle)))
        network, close_up = checker.confirming or checker.screening, checker.manifest.close_up
        logits, features = network.logits(network.view.of(image_bgr, face)), network.last_features()
        if close_up and (wide := live_log_odds(logits)) > _TOO_LOW_FOR_A_CLOSE_UP:
            close = network.answer(close_up.view(network.view).of(image_bgr, face))
            mean, bare = (
                (wide + live_log_odds(np.array(close.logits))) / 2,
                np.clip(close.no_mask_score, 1e-3, 1 - 1e-3),
            )
            change = min(mean, np.log(bare / (1 - bare)) + _BARE_ALLOWANCE) - wide
            logits[0] += change
            features *= abs(change) < _OVERRULED
        return np.concatenate([logits, features])


def corrected_targets(crops: CropSet, settings: Distillation, class_count: int) -> dict[str, Floats]:
    """The logits and the features to learn. Features of zero teach nothing."""
    opinions, faint = crops.opinions()
    logits, features = np.split(opinions, [class_count], axis=1)
    taught = _without_smoothing(live_log_odds(logits), settings.label_smoothing, class_count)
    by_label = np.where(crops.is_live, np.maximum(taught, _LIVE_AT_LEAST), np.minimum(taught, _ATTACK_AT_MOST))
    corrected = np.where(faint, taught, by_label)
    logits[:, 0] += corrected - live_log_odds(logits)
    return {"logits": logits, "features": features * (np.abs(corrected - taught) < _OVERRULED)[:, None]}


def _without_smoothing(log_odds: Floats, smoothing: float, class_count: int) -> Floats:
    """Smoothed labels put a ceiling on the score, under which every live face piles up."""
    least = to_score(np.array(-_MOST_SURE))
    score = ((to_score(log_odds) - smoothing / class_count) / (1 - smoothing)).clip(least, 1 - least)
    return np.log(score / (1 - score))
