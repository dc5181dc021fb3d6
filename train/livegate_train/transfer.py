"""Starting a network from an earlier run, or from a bundle."""

from pathlib import Path
from typing import Any

import numpy as np

from livegate.errors import DataError
from livegate.vision.bundle import find_bundle, read_manifest, read_network
from livegate.vision.network import live_log_odds
from livegate.vision.pixels import Pixels
from livegate_train.batches import Targets
from livegate_train.crops import CropSet
from livegate_train.networks import on_pixels
from livegate_train.networks.recovery import recover_convolutions, recover_dinov2
from livegate_train.recipe import Dinov2, MobileNetV4, Recipe
from livegate_train.runs import Run, is_bundle

_SAMPLE_CROPS = 128


def _sample(crops: CropSet, recipe: Recipe) -> Pixels:
    return crops.views(np.arange(min(len(crops), _SAMPLE_CROPS)), recipe.view)


def start_from(network: Any, recipe: Recipe, train: CropSet) -> None:
    if is_bundle(name := recipe.fit.start_from):
        _recover(find_bundle(Path(name)), network, recipe, train)
    else:
        _transfer(Run.open(Path(name)), network, recipe)


def _recover(bundle: Path, network: Any, recipe: Recipe, train: CropSet) -> None:
    """A DINOv2 starts from the confirming network and a MobileNetV4 from the screening one, at any crop and size."""
    manifest, is_dinov2 = read_manifest(bundle), isinstance(recipe.network, Dinov2)
    stage = manifest.confirming.stage if is_dinov2 and manifest.confirming else manifest.screening
    if not isinstance(recipe.network, Dinov2 | MobileNetV4) or stage.view.colours != recipe.view.colours:
        raise DataError(f"fit.start_from: a bundle needs a dinov2 or a mobilenet-v4, in the colours of {bundle}")
    try:
        if is_dinov2:
            recover_dinov2(network, read_network(bundle, stage))
        else:
            recover_convolutions(network, read_network(bundle, stage), _sample(train, recipe))
    except ValueError as error:
        raise DataError(f"fit.start_from: {bundle / stage.file} is not this recipe's network: {error}") from error


def _transfer(earlier: Run, network: Any, recipe: Recipe) -> None:
    """Every layer starts as the earlier run left it. The last one starts anew if the classes differ.

    A DINOv2 may have fewer blocks, and takes the lowest.
    """
    if (type(earlier.recipe.network), earlier.recipe.view) != (type(recipe.network), recipe.view):
        raise DataError(f"fit.start_from: {earlier.folder} must have this recipe's network.kind and view")
    trained_layers = earlier.best_network().layers
    if isinstance(recipe.network, Dinov2):
        dropped = {f"block{index}" for index in range(recipe.network.blocks, len(trained_layers))}
        trained_layers = [layer for layer in trained_layers if layer.name not in dropped]
    try:
        for trained, layer in zip(trained_layers, network.layers, strict=True):
            if layer.name != "logits" or earlier.recipe.classes == recipe.classes:
                layer.set_weights(trained.get_weights())
    except ValueError as error:
        raise DataError(f"fit.start_from: the network of {earlier.folder} has another size") from error


def match_targets(model: Any, network: Any, train: CropSet, targets: Targets, recipe: Recipe) -> None:
    """Set the last layers to the targets' scale. Getting there by gradients would disturb all that lies below them."""
    views = _sample(train, recipe)
    given = {name: np.array(values, np.float32) for name, values in on_pixels(network).predict_on_batch(views).items()}
    wanted = {name: values[: len(views)] for name, values in targets.items()}
    gain = live_log_odds(wanted["logits"]).std() / (live_log_odds(given["logits"]).std() + 1e-6)
    head = network.get_layer("logits")
    head.set_weights([weight * np.clip(gain, 0.5, 2) for weight in head.get_weights()])
    if given["features"].shape == wanted["features"].shape:
        offsets = (wanted["features"] - given["features"])[wanted["features"].any(1)]
        model.get_layer("to_teacher").set_weights([np.eye(offsets.shape[1]), offsets.sum(0) / max(len(offsets), 1)])
