"""Whether the int8 network still decides as the float one did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from livegate.errors import BundleError
from livegate.metrics.rates import equal_error
from livegate.vision.cascade import Answer, final_score
from livegate.vision.crop import View
from livegate.vision.network import Floats
from livegate.vision.pixels import Pixels
from livegate_train.crops import CropSet

MAX_EER_LOSS = 0.01
MAX_CHANGED_VERDICTS = 0.01


@dataclass(frozen=True)
class Parity:
    float_eer: float
    int8_eer: float
    changed_verdicts: float

    def __str__(self) -> str:
        return (
            f"EER {self.float_eer:.2%} in float and {self.int8_eer:.2%} in int8; "
            f"{self.changed_verdicts:.2%} of verdicts differ"
        )


def each_view(held_out: list[CropSet], view: View) -> Iterator[Pixels]:
    return (crops.views(np.array([index]), view)[0] for crops in held_out for index in range(len(crops)))


def bundle_scores(logits_by_stage: Sequence[Floats], confirm_above: float) -> Floats:
    """For faces with these screening logits and, if there are two stages, confirming logits."""

    def score(screening: Floats, confirming: Floats) -> float:
        confirmed = Answer(confirming.tolist()).score
        return final_score(Answer(screening.tolist()).score, confirm_above, lambda: confirmed).live_score

    return np.array(list(map(score, logits_by_stage[0], logits_by_stage[-1])))


def require_parity(float_scores: Floats, int8_scores: Floats, is_live: NDArray[np.bool_], threshold: float) -> Parity:
    changed = float(((float_scores >= threshold) != (int8_scores >= threshold)).mean())
    parity = Parity(equal_error(float_scores, is_live)[0], equal_error(int8_scores, is_live)[0], changed)
    if round(parity.int8_eer - parity.float_eer, 9) > MAX_EER_LOSS or changed > MAX_CHANGED_VERDICTS:
        raise BundleError(
            f"int8 changes the model too much on {len(is_live)} held-out faces, so no bundle was written: {parity} "
            f"(the limits are {100 * MAX_EER_LOSS:g} point of EER and {MAX_CHANGED_VERDICTS:.0%} of verdicts). "
            "A model that is unsure of many faces does this: train it longer, or on more people. "
            "So does a mobilenet or inception-v3 that livegate 0.1.0 trained: train it again, with a new --out"
        )
    return parity
