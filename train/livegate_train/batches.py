"""Batches for Keras, the same for a given seed and epoch on every back end."""

from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from livegate.parallel import core_count
from livegate.vision.crop import View
from livegate.vision.pixels import Pixels
from livegate_train.crops import CropSet
from livegate_train.recipe import Recipe

Targets = dict[str, NDArray[Any]]


def one_hot_labels(crops: CropSet, recipe: Recipe) -> NDArray[np.float32]:
    labels = crops.labels if recipe.classes == 3 else np.where(crops.is_live, "live", "spoof")
    return (labels[:, None] == np.array(recipe.class_names)).astype(np.float32)


class OrderedViews(keras.utils.PyDataset):
    """Every crop once. The last batch is filled from the start, since a new batch size is compiled anew."""

    def __init__(self, crops: CropSet, view: View, batch_size: int) -> None:
        super().__init__(workers=min(core_count(), 6), max_queue_size=12)
        self._crops, self._view, self._batch_size = crops, view, min(batch_size, len(crops))
        self._order = np.arange(len(crops))

    def __len__(self) -> int:
        return -(-len(self._order) // self._batch_size)

    def __getitem__(self, index: int) -> Any:
        return self._crops.views(self._chosen(index), self._view)

    def _chosen(self, index: int) -> NDArray[np.intp]:
        return self._order.take(np.arange(index * self._batch_size, (index + 1) * self._batch_size), mode="wrap")


class TrainingBatches(OrderedViews):
    def __init__(self, crops: CropSet, targets: Targets, recipe: Recipe, epoch: int) -> None:
        super().__init__(crops, recipe.view, recipe.fit.batch_size)
        rng = np.random.default_rng([recipe.seed, epoch])
        self._targets = targets
        self._order = rng.permutation(len(crops))
        self._mirrored = recipe.fit.mirror & (rng.random(len(crops)) < 0.5)
        if recipe.fit.undersample:
            # Each epoch draws anew from the larger classes, so that none of their crops goes to waste.
            classes = targets["logits"].argmax(1)[self._order]
            members = [self._order[classes == own] for own in np.unique(classes)]
            smallest = min(map(len, members))
            self._order = rng.permutation(np.concatenate([own[:smallest] for own in members]))

    def __getitem__(self, index: int) -> tuple[Pixels, Targets]:
        chosen = self._chosen(index)
        views = self._crops.views(chosen, self._view, self._mirrored[chosen])
        return views, {name: values[chosen] for name, values in self._targets.items()}
