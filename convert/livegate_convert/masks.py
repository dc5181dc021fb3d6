"""Joining a mask check to the confirming network whose lower blocks it shares."""

from typing import Any

import keras
import numpy as np
from msgspec.structs import replace

from livegate.errors import BundleError
from livegate.parallel import map_in_order, one_per_thread
from livegate.vision.close_up import CloseUp, MaskCheck
from livegate.vision.network import Network, live_log_odds, to_score
from livegate.vision.pixels import Pixels
from livegate_convert.parity import Parity, each_view, require_parity
from livegate_train.fitting import predict
from livegate_train.networks import on_pixels
from livegate_train.networks.dinov2 import lower_layers
from livegate_train.recipe import Dinov2
from livegate_train.runs import Run

# Placed on real frames for the default bundle (docs/model-card.md), since simulated crops cannot place them.
_MASK_CHECK = MaskCheck(when_below=0.99, at_least=0.5)
_CLOSE_UP = CloseUp(crop_scale=1.6, when_below=0.965, at_least=0.9, masks=_MASK_CHECK)


def join_mask_check(confirming: Run, masks: Run) -> Any:
    """The confirming network with a third output, `bare`: the mask check's log-odds of live."""
    network, check, shared_blocks = confirming.best_network(), masks.best_network(), masks.recipe.fit.frozen_blocks
    architecture = confirming.recipe.network
    if not (
        isinstance(architecture, Dinov2)
        and 0 < shared_blocks < architecture.blocks
        and (masks.recipe.view, masks.recipe.classes) == (confirming.recipe.view, 2)
        and _have_same_weights(lower_layers(network, shared_blocks), shared := lower_layers(check, shared_blocks))
    ):
        raise BundleError(
            f"{masks.folder} is no mask check for {confirming.folder}: it needs two classes, and that dinov2 run as "
            "its fit.start_from, with fit.frozen_blocks"
        )
    upper = keras.Model(shared[-1].output, check.output["logits"], name="masks")
    logits = upper(network.get_layer(shared[-1].name).output)
    return keras.Model(network.input, network.output | {"bare": logits[:, :1] - logits[:, 1:]})


def close_up_for(masks: Run) -> CloseUp:
    simulation = masks.recipe.simulation
    return replace(_CLOSE_UP, crop_scale=simulation.close_up_scale) if simulation else _CLOSE_UP


def require_mask_parity(content: bytes, masks: Run) -> Parity:
    """The joined network in int8, against the mask check alone in float."""
    held_out, view = [masks.crops("dev"), masks.crops("test")], masks.recipe.view
    int8, in_float = one_per_thread(lambda: Network(content, view)), on_pixels(masks.best_network())

    def bare_score(view_pixels: Pixels) -> float:
        int8().logits(view_pixels)
        return int8().last_bare_score()

    return require_parity(
        to_score(live_log_odds(np.concatenate([predict(in_float, crops, masks.recipe) for crops in held_out]))),
        np.array(list(map_in_order(bare_score, each_view(held_out, view)))),
        np.concatenate([crops.is_live for crops in held_out]),
        _MASK_CHECK.at_least,
    )


def _have_same_weights(layers: list[Any], others: list[Any]) -> bool:
    pairs = zip(layers, others, strict=True)
    return all(all(map(np.array_equal, layer.get_weights(), other.get_weights())) for layer, other in pairs)
