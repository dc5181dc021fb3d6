"""A verdict for one image, and its steps for callers that follow a face over time."""

import os
from pathlib import Path

from livegate.errors import BundleError, ImageError
from livegate.vision.accelerator import CPU, AcceleratorError, open_accelerated, require_accelerator_name
from livegate.vision.bundle import DEFAULT_BUNDLE, read_manifest
from livegate.vision.cascade import confirmed_score, final_score
from livegate.vision.faces import Face, FaceFinder
from livegate.vision.network import open_network
from livegate.vision.pixels import Pixels, require_bgr
from livegate.vision.quality import doubt, find_flaw
from livegate.vision.result import Result, RetryReason, Score, Verdict


class Checker:
    """Judges faces with the bundle in the folder `model`, or the default one. Use one Checker in each thread;
    only `confirm` may run on a thread of its own.

    The confirming network runs on `threads` cores. `threshold` replaces the bundle's. The screening network runs on
    `accelerator` (docs/performance.md); if that fails, `cpu_fallback` carries on without it. The attribute
    `accelerator` names the one in use, and `accelerator_problem` says why it is not the one asked for.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int = 1,
        threshold: float | None = None,
        accelerator: str | os.PathLike[str] = CPU,
        cpu_fallback: bool = False,
    ) -> None:
        folder = DEFAULT_BUNDLE if model is None else Path(model)
        self.manifest = read_manifest(folder)
        confirming, class_count = self.manifest.confirming, len(self.manifest.classes)
        self.threshold = self.manifest.threshold if threshold is None else threshold
        if not 0 < self.threshold < 1:
            raise BundleError(f"the threshold must be above 0 and below 1, and is {threshold}")
        self.thresholds = self.manifest.thresholds(self.threshold)
        self.screening_threshold = self.thresholds.screening
        self.knows_non_faces = bool(self.manifest.knows_non_faces)
        self.screening = self._cpu_screening = open_network(folder, self.manifest.screening, class_count)
        self.confirming = open_network(folder, confirming.stage, class_count, threads) if confirming else None
        close_up = self.manifest.close_up
        if self.confirming and close_up and close_up.masks and not self.confirming.finds_masks:
            raise BundleError(f"{folder} has close_up.masks, but its confirming network does not look for masks")
        self.finder = FaceFinder()
        self.accelerator, self._cpu_fallback = require_accelerator_name(os.fspath(accelerator)), cpu_fallback
        self.accelerator_problem: str | None = None
        self._deciding = self.confirming
        if self.accelerator != CPU:
            # Not `_cpu_screening`, which another thread uses after a fall-back.
            self._deciding = self.confirming or open_network(folder, self.manifest.screening, class_count)
            try:
                self.screening = open_accelerated(folder, self.accelerator)
            except AcceleratorError as error:
                self._fall_back(error)

    def check(self, image_bgr: Pixels) -> Result:
        """Judge the largest face in a uint8 BGR image of shape (height, width, 3)."""
        faces = self.find_faces(image_bgr)
        if not faces:
            return Result(Verdict.NO_FACE)
        face = faces[0]
        score = self.score(image_bgr, face)
        verdict = self.thresholds.verdict(score)
        if verdict is Verdict.ERROR:
            return Result(verdict, box=face.box, reason="the model gave a score that is not a number")
        if reason := self.find_flaw(image_bgr, face) or doubt(verdict, face):
            return Result(Verdict.RETRY, score.live_score, box=face.box, reason=reason)
        return Result(verdict, score.live_score, score.attack if verdict is Verdict.SPOOF else None, face.box)

    def find_faces(self, image_bgr: Pixels) -> list[Face]:
        """Largest first."""
        require_bgr(image_bgr)
        if image_bgr.size == 0:
            raise ImageError(f"the image has no pixels: its shape is {image_bgr.shape}")
        return self.finder.find(image_bgr)

    def find_flaw(self, image_bgr: Pixels, face: Face, *, may_be_tight: bool = False) -> RetryReason | None:
        """The quality gate, as it stands for this bundle."""
        return find_flaw(image_bgr, face, self.knows_non_faces, may_be_tight=may_be_tight)

    def score(self, image_bgr: Pixels, face: Face) -> Score:
        """The score of every stage that this face needs."""
        screened = self.screen(image_bgr, face)
        return final_score(screened, self.screening_threshold, lambda: self.confirm(image_bgr, face, screened))

    def screen(self, image_bgr: Pixels, face: Face) -> Score:
        """The quick first stage. It can reject a face, but never pass one."""
        try:
            return self.screening.answer(self.screening.view.of(image_bgr, face)).score
        except RuntimeError as error:
            if self.accelerator == CPU:
                raise
            self._fall_back(AcceleratorError(f"the accelerator {self.accelerator} stopped working: {error}"))
            return self.screen(image_bgr, face)

    def confirm(self, image_bgr: Pixels, face: Face, screened: Score) -> Score:
        """The score to hold against `threshold`; for a bundle with one stage, the screening network's.

        It always comes from the CPU: a failing accelerator may leave the last face's answer in place.
        """
        if not (network := self._deciding):
            return screened
        return confirmed_score(
            network.answer(network.view.of(image_bgr, face)),
            self.manifest.close_up,
            lambda close_up: network.answer(close_up.view(network.view).of(image_bgr, face)),
        )

    def _fall_back(self, error: AcceleratorError) -> None:
        if not self._cpu_fallback:
            raise error
        self.screening, self.accelerator, self.accelerator_problem = self._cpu_screening, CPU, str(error)
