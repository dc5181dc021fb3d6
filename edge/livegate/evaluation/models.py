"""A model to evaluate, whatever runs it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from livegate.datasets.scores import QualityGate, Scorer
from livegate.parallel import one_per_thread
from livegate.vision.bundle import DEFAULT_BUNDLE
from livegate.vision.checker import Checker
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.result import Score

_TIMING_S, _MIN_TIMINGS = 0.2, 5


@dataclass(frozen=True)
class Model:
    """A bundle, or a training run in float. `stages` are its networks by role, each with its crop, for timing.

    A run's `lineage` is its own folder, and those of the runs that it started from or was taught by.
    A bundle's `checker` gives each thread one of its own, at the door's threshold.
    """

    folder: Path
    lineage: tuple[Path, ...]
    classes: tuple[str, ...]
    size_bytes: int
    parameters: int | None
    score: Scorer
    stages: dict[str, Scorer]
    own_threshold: Callable[[], float]
    find_flaw: QualityGate
    checker: Callable[[], Checker] | None = None

    @property
    def is_run(self) -> bool:
        return bool(self.lineage)

    def latency_ms(self, frame_bgr: Pixels, face: Face) -> dict[str, float]:
        """Each stage's median on one face."""
        # A bundle runs in this thread, whose own clock leaves out other jobs. Keras uses many threads, or a GPU.
        clock, medians = time.perf_counter if self.is_run else time.thread_time, {}
        for role, stage in self.stages.items():
            times_s: list[float] = []
            while len(times_s) < _MIN_TIMINGS or sum(times_s) < _TIMING_S:
                start_s = clock()
                stage(frame_bgr, face)
                times_s.append(clock() - start_s)
            medians[role] = 1000 * statistics.median(times_s)
        return medians


def open_bundle(folder: Path = DEFAULT_BUNDLE, door_threshold: float | None = None) -> Model:
    own_checker = one_per_thread(lambda: Checker(folder, threshold=door_threshold))
    checker = own_checker()
    manifest = checker.manifest
    stages: dict[str, Scorer] = {"screening": checker.screen}
    files = [manifest.screening.file]
    if manifest.confirming:
        stages["confirming"] = lambda frame_bgr, face: checker.confirm(frame_bgr, face, Score(1.0))
        files.append(manifest.confirming.stage.file)
    size_bytes = sum((folder / name).stat().st_size for name in files)
    return Model(
        folder,
        (),
        manifest.classes,
        size_bytes,
        None,
        lambda frame_bgr, face: own_checker().score(frame_bgr, face),
        stages,
        lambda: manifest.threshold,
        checker.find_flaw,
        own_checker,
    )
