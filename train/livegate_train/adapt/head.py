"""A linear correction to the live logit, as small as will put the recordings on the right side of the threshold."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from livegate.vision.cascade import Answer
from livegate.vision.network import Floats
from livegate_train.adapt.features import Confirmed, Screened

# In log-odds: how far from the threshold a recorded face should lie.
_LIVE_MARGIN, _ATTACK_MARGIN = 0.2, 0.3
# A face that misses by more pulls no harder, so that one mislabelled clip cannot bend the head.
_PULL_LIMIT = 1.0
_CAUTION = 3
_STEPS = 200
_LOWEST_ABOVE = 1e-9

Labelled = Sequence[tuple[str, Screened]]


class Correction(NamedTuple):
    weights: Floats
    bias: float

    def answer(self, confirmed: Confirmed) -> Answer:
        live, *attacks = confirmed.answer.logits
        return confirmed.answer._replace(logits=[live + float(confirmed.features @ self.weights) + self.bias, *attacks])


def fit_screening(recorded: Labelled, threshold_log_odds: float, above: float) -> float:
    """The screening score to confirm from: lower, if screening turns away people whom confirming would accept."""
    wronged = [
        face.screening_score
        for label, face in recorded
        if label == "live" and face.screening_score < above and face.wide and face.wide.log_odds >= threshold_log_odds
    ]
    return max(min(wronged) / 2, _LOWEST_ABOVE) if wronged else above


def fit_correction(
    recorded: Labelled, simulated: Labelled, threshold_log_odds: float, anchor: float, above: float
) -> Correction:
    """Each wish is that some faces move up (1) or down (-1) by at least so much. Under zero, it is room to give way."""

    def reached(faces: Labelled, *, live: bool) -> list[Confirmed]:
        return [
            confirmed for label, face in faces if (confirmed := face.confirmed(above)) and (label == "live") == live
        ]

    goal, limit, both = threshold_log_odds + _LIVE_MARGIN, threshold_log_odds - _ATTACK_MARGIN, [*recorded, *simulated]
    wishes: list[tuple[list[Confirmed], int, Callable[[float], float], float]] = [
        (reached(recorded, live=True), 1, lambda old: goal - old, 1),
        (reached(recorded, live=False), -1, lambda old: old - limit, 1),
        (reached(simulated, live=True), 1, lambda old: min(goal - old, 0), 1),
        # No attack may rise, and no live face past its need: the attacks that were not recorded lie just below it.
        (reached(both, live=False), -1, lambda _: 0, _CAUTION),
        (reached(both, live=True), -1, lambda old: min(old - goal, 0), _CAUTION),
    ]
    rows = [
        (confirmed.features, side, shortfall(confirmed.log_odds), weight / len(own))
        for own, side, shortfall, weight in wishes
        for confirmed in own
    ]
    features, sides, shortfalls, shares = map(np.array, zip(*rows, strict=True))
    centre = features.mean(0)
    spread = max(float(np.sqrt(np.square(features - centre).sum(1).mean())), 1e-6)
    inputs = np.column_stack([(features - centre) / spread, np.ones(len(rows))]) * sides[:, None]
    # The loss is convex and never curves more than this, so each step lowers it with no learning rate to choose.
    step = np.linalg.inv(inputs.T * shares @ inputs + anchor * np.eye(inputs.shape[1]))
    solution = np.zeros(inputs.shape[1])
    for _ in range(_STEPS):
        pulls = np.clip(shortfalls - inputs @ solution, 0, _PULL_LIMIT)
        solution += step @ (shares * pulls @ inputs - anchor * solution)
    weights = solution[:-1] / spread
    return Correction(weights, float(solution[-1] - centre @ weights))
