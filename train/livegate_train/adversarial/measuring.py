"""`livegate attack`: the error rates of a bundle's int8 screening network on perturbed faces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from livegate.datasets.samples import Sample
from livegate.errors import DataError
from livegate.metrics.rates import Rates, measure_rates
from livegate.vision.checker import Checker
from livegate.vision.network import Floats, live_log_odds, to_score
from livegate.vision.pixels import Pixels
from livegate_train.adversarial.faces import CutFace, draw_batches, move_change
from livegate_train.adversarial.methods import FloatNetwork, Perturber, add_change, to_views, whole_levels
from livegate_train.runs import Run

CLEAN, NOISE, TRANSFER, WORST = "clean", "noise", "transfer", "worst"
# In log-odds, for the median face. Quantising moves it less, and other weights more.
_SAME_NETWORK_GAP = 0.5


@dataclass(frozen=True)
class Settings:
    """`methods` are Perturber's."""

    methods: Sequence[str]
    epsilons: Sequence[float]
    steps: int
    faces: int
    seed: int


@dataclass(frozen=True)
class Row:
    method: str
    epsilon: float
    rates: Rates

    @property
    def acer(self) -> float:
        return self.rates.hter


class Trial:
    """`run` made the bundle and gives the gradients. `transfer_from` is another model, whose changes are tried too."""

    def __init__(self, checker: Checker, run: Path | None, transfer_from: Path | None, settings: Settings) -> None:
        self._int8, self._settings, self._run = checker.screening, settings, run
        self._limit = self._int8.scale.network_log_odds(checker.threshold)
        self._own, self._other = (self._open(folder) if folder else None for folder in (run, transfer_from))
        if self._own and self._own.view != self._int8.view:
            raise self._wrong_run("its view differs")

    def measure(self, samples: Sequence[Sample]) -> list[Row]:
        """The clean row, then each method at each strength. `worst` takes each face's worst score at that strength."""
        settings, views = self._settings, [network.view for network in (self._int8, self._other) if network]
        np.random.seed(settings.seed)
        log_odds: dict[tuple[str, float], list[float]] = defaultdict(list)
        labels: list[bool] = []
        for faces in draw_batches(samples, views, settings.faces, settings.seed):
            crops_rgb = np.stack([face.cuts[0].crop_rgb for face in faces])
            log_odds[CLEAN, 0].extend(clean := self._score(crops_rgb))
            if self._own and not labels:
                self._require_same_network(self._own.log_odds(crops_rgb), clean)
            labels += [face.is_live for face in faces]
            for method, epsilon, change in self._changes(faces, crops_rgb):
                log_odds[method, epsilon].extend(self._score(add_change(crops_rgb, change, epsilon)))
        if not labels:
            raise DataError("no face was found in the test files")

        is_live = np.array(labels)

        def row(method: str, epsilon: float, scores: Floats) -> Row:
            # In log-odds, since perturbed scores round to 0 or 1 and would tie.
            return Row(method, epsilon, measure_rates(scores, is_live, self._limit))

        rows = [row(CLEAN, 0, np.array(log_odds[CLEAN, 0]))]
        for epsilon in settings.epsilons:
            tried = {method: np.array(scores) for (method, own), scores in log_odds.items() if own == epsilon}
            every = np.array([log_odds[CLEAN, 0], *tried.values()])
            tried[WORST] = np.where(is_live, every.min(0), every.max(0))
            rows += [row(method, epsilon, scores) for method, scores in tried.items()]
        return rows

    def _open(self, folder: Path) -> FloatNetwork:
        run = Run.open(folder)
        return FloatNetwork(run.best_network(), run.recipe.view, float(to_score(np.array(self._limit))))

    def _changes(self, faces: list[CutFace], crops_rgb: Pixels) -> Iterator[tuple[str, float, Floats]]:
        is_live, steps = np.array([face.is_live for face in faces]), self._settings.steps
        own = self._own and Perturber(self._own, crops_rgb, is_live, steps)
        other_rgb = np.stack([face.cuts[-1].crop_rgb for face in faces])
        other = self._other and Perturber(self._other, other_rgb, is_live, steps)
        for epsilon in self._settings.epsilons:
            if own:
                yield from ((method, epsilon, getattr(own, method)(epsilon)) for method in self._settings.methods)
            if other:
                pairs = zip(other.pgd(epsilon), faces, strict=True)
                moved = [move_change(change, face.cuts[1], face.cuts[0]) for change, face in pairs]
                yield TRANSFER, epsilon, np.stack(moved)
            yield NOISE, epsilon, np.random.choice([-1.0, 1.0], crops_rgb.shape) * whole_levels(epsilon)

    def _score(self, crops_rgb: Pixels) -> Floats:
        return live_log_odds(np.array([self._int8.logits(pixels) for pixels in to_views(crops_rgb, self._int8.view)]))

    def _require_same_network(self, in_float: Floats, in_int8: Floats) -> None:
        """Another network's gradients would make the bundle look robust. int8 logits end at their calibrated range."""
        gap = np.median(np.abs(in_float.clip(in_int8.min(), in_int8.max()) - in_int8))
        if not gap <= _SAME_NETWORK_GAP:
            raise self._wrong_run(f"their log-odds differ by {gap:.1f} on the median clean face")

    def _wrong_run(self, sign: str) -> DataError:
        return DataError(
            f"{self._run} is not the run of this bundle's screening network: {sign}. "
            "Give another model's run with --transfer-from"
        )
