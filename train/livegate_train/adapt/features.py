"""What the frozen networks make of recorded and of simulated faces."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from livegate.datasets.samples import Sample
from livegate.errors import BundleError
from livegate.parallel import map_in_order, one_per_thread
from livegate.vision.bundle import Confirmation
from livegate.vision.cascade import Answer
from livegate.vision.checker import Checker
from livegate.vision.faces import Face
from livegate.vision.network import Floats, live_log_odds
from livegate.vision.pixels import Pixels
from livegate_train.recipe import Simulation
from livegate_train.simulate.dataset import Simulator
from livegate_train.simulate.material import Material, prepare_photos

# The simulator's odd crops are attacks. Live ones only have to stay where they are, so few are needed.
_ATTACKS_PER_LIVE = 8


class Confirmed(NamedTuple):
    """The confirming network's answer for a face, and the features that it came from."""

    answer: Answer
    features: Floats

    @property
    def log_odds(self) -> float:
        return float(live_log_odds(np.array(self.answer.logits)))


class Screened(NamedTuple):
    """`wide` is None if the confirming network was not run, because the screening score was too low to matter."""

    wide: Confirmed | None
    screening_score: float
    close: Confirmed | None = None

    def confirmed(self, above: float) -> Confirmed | None:
        """The wide answer, unless a bundle that confirms from `above` would reject the face before it."""
        return self.wide if self.screening_score >= above else None


def _require_numbers(values: list[float]) -> None:
    if not np.isfinite(values).all():
        raise BundleError("the model gave a score that is not a number")


class FeatureReader:
    """Safe to use from several threads."""

    def __init__(self, model: Path, confirmation: Confirmation) -> None:
        self._checker, self._view = one_per_thread(lambda: Checker(model)), confirmation.stage.view
        self._close_view = confirmation.close_up.view(self._view) if confirmation.close_up else None

    def read(self, frame_bgr: Pixels, face: Face) -> Screened:
        """With the close-up too, since the new head decides whether it counts."""
        close = self._confirm(self._close_view.of(frame_bgr, face)) if self._close_view else None
        return self._wide(frame_bgr, face, 0)._replace(close=close)

    def _wide(self, frame_bgr: Pixels, face: Face, above: float) -> Screened:
        screening_score = self._checker().screen(frame_bgr, face).live_score
        _require_numbers([screening_score])
        confirmed = self._confirm(self._view.of(frame_bgr, face)) if screening_score >= above else None
        return Screened(confirmed, screening_score)

    def _confirm(self, view_pixels: Pixels) -> Confirmed:
        network = self._checker().confirming
        assert network
        answer, features = network.answer(view_pixels), network.last_features()
        _require_numbers([answer.score.live_score, *features])
        return Confirmed(answer, features)

    def simulate(
        self, live: Sequence[Sample], attack_count: int, seed: str, above: float
    ) -> list[tuple[str, Screened]]:
        """Prints, screens and cut-outs of these people, and the same people in other light and rooms, with labels."""
        settings = Simulation(images=attack_count, size_px=self._view.size_px)
        simulator = Simulator(Material(prepare_photos(live, "faces")), settings, self._view, seed)

        def draw(number: int) -> tuple[str, Screened]:
            scene = simulator.scene(number, simulator.material)
            # With no close-up, which could only stop more attacks.
            return scene.label, self._wide(scene.image_bgr, scene.face, above)

        numbers = [*range(1, 2 * attack_count, 2), *range(0, 2 * attack_count, 2 * _ATTACKS_PER_LIVE)]
        return list(tqdm(map_in_order(draw, numbers), "simulating", len(numbers), disable=None, leave=False))
