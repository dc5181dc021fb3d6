"""A training run's folder: what was trained, on what, and its checkpoints."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from livegate.errors import DataError
from livegate.vision.bundle import MANIFEST_NAME, find_bundle
from livegate_train.crops import CropSet
from livegate_train.networks import build_network
from livegate_train.recipe import Recipe


class Epoch(msgspec.Struct):
    loss: float
    dev_loss: float
    dev_eer: float


class Record(msgspec.Struct):
    """run.json. `crops` are relative to the run's folder; `sources` counts the files of each source."""

    recipe: Recipe
    crops: dict[str, str]
    sources: dict[str, int]
    epochs: list[Epoch] = []

    @property
    def best_epoch(self) -> int:
        """Counted from 1: the lowest development EER, and then the lowest loss; or the last, if the recipe says so."""
        if self.recipe.fit.keep == "last":
            return len(self.epochs)
        ranks = [(epoch.dev_eer, epoch.dev_loss) for epoch in self.epochs]
        return ranks.index(min(ranks)) + 1


class Run:
    def __init__(self, folder: Path, record: Record) -> None:
        self.folder, self.record, self.recipe = folder, record, record.recipe
        self.best_weights = folder / "best.weights.h5"

    @classmethod
    def open(cls, folder: Path) -> "Run":
        try:
            return cls(folder, msgspec.json.decode((folder / "run.json").read_bytes(), type=Record))
        except (OSError, msgspec.DecodeError) as error:
            raise DataError(f"{folder} is not a run that `livegate train` made: {error}") from error

    def save(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "run.part").write_bytes(msgspec.json.format(msgspec.json.encode(self.record)))
        (self.folder / "run.part").replace(self.folder / "run.json")

    def checkpoint(self, epoch: int) -> Path:
        """Weights and optimiser after `epoch`. Numbered, so that run.json and its checkpoint always agree."""
        return self.folder / f"epoch-{epoch}.weights.h5"

    def crops(self, split: str) -> CropSet:
        """`seen` is the share of the training people's crops that `train` leaves out."""
        try:
            crops = CropSet(self.folder / self.record.crops["train" if split == "seen" else split])
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise DataError(f"the crops of {self.folder} are gone or damaged; train again to remake them") from error
        if split not in ("train", "seen"):
            return crops
        ranks = np.random.default_rng(self.recipe.seed).permutation(len(crops))
        kept_back = ranks < self.recipe.split.seen * len(crops)
        return crops.where(kept_back if split == "seen" else ~kept_back)

    def best_network(self) -> Any:
        if not self.record.epochs:
            raise DataError(f"{self.folder} has no finished epoch: run `livegate train` again to resume it")
        network = build_network(self.recipe)
        try:
            network.load_weights(self.best_weights)
        except (OSError, ValueError) as error:
            raise DataError(f"cannot load {self.best_weights}: {error}") from error
        return network


def is_bundle(name: str) -> bool:
    return (find_bundle(Path(name)) / MANIFEST_NAME).exists()


def _is_run(name: str) -> bool:
    return bool(name) and not is_bundle(name)


def trace_lineage(folder: Path) -> tuple[Path, ...]:
    """This run, and every run that it started from or was taught by."""
    folders = [folder]
    for own in folders:
        # One that is gone stays in the list, so that the evaluation says what it could not check.
        with suppress(DataError):
            fit = Run.open(own).recipe.fit
            folders += [
                Path(name) for name in (fit.start_from, fit.teacher) if _is_run(name) and Path(name) not in folders
            ]
    return tuple(folders)
