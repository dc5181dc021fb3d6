"""Optimisers and learning-rate schedules."""

import re
from typing import Any

import keras

from livegate_train.recipe import Dinov2, Recipe


class LayerwiseAdamW(keras.optimizers.AdamW):
    """Moves a transformer's lower blocks less, which keeps more of what pre-training taught them."""

    def __init__(self, *, blocks: int, layer_decay: float, **options: Any) -> None:
        super().__init__(**options)
        self._blocks, self._layer_decay = blocks, layer_decay
        self._rate_factors: list[float] = []

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self._rate_factors = [self._layer_decay ** self._depth_below_top(variable.path) for variable in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        super().update_step(gradient, variable, learning_rate * self._rate_factors[self._get_variable_index(variable)])

    def _depth_below_top(self, path: str) -> int:
        if block := re.search(r"block(\d+)/", path):
            return self._blocks - 1 - int(block[1])
        return self._blocks if "patches/" in path else 0


def build_optimiser(recipe: Recipe, steps_per_epoch: int) -> Any:
    fit = recipe.fit
    rate = fit.learning_rate
    if fit.schedule == "cosine":
        steps = fit.epochs * steps_per_epoch
        warm_up = max(1, steps // 12)
        rate = keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=rate, warmup_steps=warm_up)
    if fit.optimiser == "rmsprop":
        return keras.optimizers.RMSprop(rate, rho=0.99, weight_decay=fit.weight_decay or None)
    if fit.optimiser == "adam":
        return keras.optimizers.Adam(rate, weight_decay=fit.weight_decay or None)
    options = {"learning_rate": rate, "weight_decay": fit.weight_decay, "global_clipnorm": 1.0}
    if isinstance(recipe.network, Dinov2):
        return LayerwiseAdamW(blocks=recipe.network.blocks, layer_decay=fit.layer_decay, **options)
    return keras.optimizers.AdamW(**options)
