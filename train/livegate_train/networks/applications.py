"""MobileNet v1 and InceptionV3, the PAD-CNN paper's other two networks, from Keras's own collection."""

import warnings
from typing import Any

import keras

from livegate_train.recipe import InceptionV3, MobileNet

# From Keras's shift of 0, each ReLU cuts off half its inputs, and the gain of the next batch norm raises any small
# error by a fifth. Over dozens of layers int8's rounding then changes verdicts, and short training does not undo it.
# One deviation above the cut, the rise is 6%.
_INITIAL_SHIFT = 1.0


def _backbone(settings: MobileNet | InceptionV3, shape: tuple[int, ...], weights: str | None) -> Any:
    build = keras.applications.MobileNet if isinstance(settings, MobileNet) else keras.applications.InceptionV3
    # Keras warns of any shape that is not ImageNet's; convolutions take them all.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return build(input_shape=shape, include_top=False, weights=weights, pooling="avg", name="backbone")


def features(view: Any, settings: MobileNet | InceptionV3) -> Any:
    backbone = _backbone(settings, view.shape[1:], None)
    for layer in backbone.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            # At Keras's 0.99 the running statistics need some 500 steps, and until then every face scores alike.
            layer.momentum = 0.9
            layer.beta.assign(keras.ops.full(layer.beta.shape, _INITIAL_SHIFT))
    return backbone(view)


def load(network: Any, settings: MobileNet | InceptionV3) -> None:
    trained = _backbone(settings, network.input_shape[1:], settings.pretrained)
    network.get_layer("backbone").set_weights(trained.get_weights())
