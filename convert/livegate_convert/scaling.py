"""Putting a network's scores on a scale that holds for real frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livegate.datasets.samples import Sample
from livegate.datasets.scores import map_faces
from livegate.errors import DataError
from livegate.parallel import one_per_thread
from livegate.vision.cascade import ScoreScale
from livegate.vision.crop import View
from livegate.vision.faces import Face
from livegate.vision.network import Floats, Network, live_log_odds, to_score
from livegate.vision.pixels import Pixels
from livegate.vision.quality import find_flaw

_MIN_FACES = 20
_STEPS = 5000


def measure_scale(content: bytes, view: View, samples: Sequence[Sample]) -> ScoreScale:
    """On the faces that pass the quality gate, since the others are never judged."""
    network = one_per_thread(lambda: Network(content, view))

    def log_odds(frame_bgr: Pixels, face: Face) -> Any:
        return None if find_flaw(frame_bgr, face) else live_log_odds(network().logits(view.of(frame_bgr, face)))

    by_sample = zip(samples, map_faces(samples, log_odds, "scaling"), strict=True)
    faces = [(own, sample.label == "live") for sample, frames in by_sample for own in frames if own is not None]
    return fit_scale(np.array([own for own, _ in faces]), np.array([is_live for _, is_live in faces], bool))


def fit_scale(log_odds: Floats, is_live: NDArray[np.bool_]) -> ScoreScale:
    """A logistic fit (Platt scaling), with live faces and attacks weighted equally."""
    live_count, attack_count = int(is_live.sum()), int((~is_live).sum())
    if min(live_count, attack_count) < _MIN_FACES:
        raise DataError(
            f"--scale-on needs {_MIN_FACES} live faces and as many attacks that pass the quality gate, and there are "
            f"{live_count} and {attack_count}"
        )
    # Short of 1 and 0, so that the slope stays finite when the classes do not overlap.
    targets = np.where(is_live, (live_count + 1) / (live_count + 2), 1 / (attack_count + 2))
    weights = np.where(is_live, 1 / live_count, 1 / attack_count)
    inputs = np.column_stack([log_odds, np.ones(len(log_odds))])
    # The loss never curves more than this, so each step lowers it.
    step, line = np.linalg.pinv(inputs.T * weights @ inputs / 4), np.zeros(2)
    for _ in range(_STEPS):
        line += step @ (weights * (targets - to_score(inputs @ line)) @ inputs)
    slope, offset = line.round(3).tolist()
    if slope <= 0:
        raise DataError("the network does not score the live faces of --scale-on above its attacks: check the labels")
    return ScoreScale(slope, offset)
