"""The networks. Each takes a view scaled from -1 to 1, and gives `logits` and the `features` that they come from."""

from pathlib import Path
from typing import Any

import keras

from livegate.errors import DataError
from livegate_train.networks import applications, dinov2, mobilenet_v4, pad_cnn, scpad
from livegate_train.networks.imagenet import Weights
from livegate_train.recipe import Dinov2, InceptionV3, MobileNet, MobileNetV4, PadCnn, Recipe, Scpad


def build_network(recipe: Recipe) -> Any:
    view = keras.Input(recipe.view.shape, name="view")
    initialiser = "glorot_uniform"
    match recipe.network:
        case Scpad():
            features = scpad.features(view)
        case PadCnn():
            features, initialiser = pad_cnn.features(view), pad_cnn.INITIALISER
        case MobileNet() | InceptionV3():
            features = applications.features(view, recipe.network)
        case Dinov2():
            features = dinov2.features(view, recipe.network)
        case MobileNetV4():
            features = mobilenet_v4.features(view)
    logits = keras.layers.Dense(recipe.classes, kernel_initializer=initialiser, dtype="float32", name="logits")(
        features
    )
    network = keras.Model(view, {"logits": logits, "features": features}, name="network")
    if recipe.fit.frozen_blocks:
        for layer in dinov2.lower_layers(network, recipe.fit.frozen_blocks):
            layer.trainable = False
    return network


def on_pixels(network: Any) -> Any:
    """The network behind a uint8 input, which is a quarter of the bytes to send to a GPU."""
    pixels = keras.Input(network.input_shape[1:], dtype="uint8")
    return keras.Model(pixels, network(keras.layers.Rescaling(1 / 127.5, -1, dtype="float32")(pixels)))


def load_pretrained(network: Any, recipe: Recipe) -> None:
    """From the recipe's `pretrained`: a file, or a name that Hugging Face or Keras knows."""
    if isinstance(recipe.network, Scpad | PadCnn) or not (name := recipe.network.pretrained):
        return
    try:
        match recipe.network:
            case Dinov2():
                dinov2.load(network, _read_safetensors(name))
            case MobileNetV4():
                mobilenet_v4.load(network, _read_safetensors(name), recipe.view.colours)
            case _:
                applications.load(network, recipe.network)
    except Exception as error:  # The hub, its HTTP client, safetensors and Keras share no error type.
        raise DataError(f"cannot load the pretrained weights {name}: {type(error).__name__}: {error}") from error


def _read_safetensors(name: str) -> Weights:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    return load_file(name if Path(name).suffix == ".safetensors" else hf_hub_download(name, "model.safetensors"))
