"""Adversarial training: half of each batch is perturbed by PGD against the network as it then is."""

from typing import Any

import numpy as np
from msgspec.structs import replace
from tqdm import trange

from livegate_train.adversarial.methods import FloatNetwork, Perturber, add_change, to_views
from livegate_train.batches import Targets, TrainingBatches
from livegate_train.crops import CropSet
from livegate_train.recipe import Recipe


class AdversarialTrainer:
    """`model` is the compiled model around `network`."""

    def __init__(self, model: Any, network: Any, recipe: Recipe) -> None:
        self._model, self._network, self._recipe = model, FloatNetwork(network, recipe.view), recipe

    def fit_epoch(self, crops: CropSet, targets: Targets, number: int) -> float:
        """Gives the mean loss. Keras's `fit` prepares batches ahead, which would perturb them for older weights."""
        recipe, epsilon = self._recipe, self._recipe.fit.adversarial_epsilon
        batches = TrainingBatches(crops, targets, replace(recipe, view=replace(recipe.view, colours=("rgb",))), number)
        np.random.seed([recipe.seed, number])
        losses = []
        for index in trange(len(batches), unit="batch", disable=None, leave=False):
            crops_rgb, own_targets = batches[index]
            half = slice(len(crops_rgb) // 2, None)
            is_live = own_targets["logits"][half].argmax(1) == 0
            change = Perturber(self._network, crops_rgb[half], is_live, recipe.fit.adversarial_steps).pgd(epsilon)
            crops_rgb[half] = add_change(crops_rgb[half], change, epsilon)
            self._model.reset_metrics()
            logs = self._model.train_on_batch(to_views(crops_rgb, recipe.view), own_targets, return_dict=True)
            losses.append(logs["loss"])
        return float(np.mean(losses))
