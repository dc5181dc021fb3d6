"""DINOv2's vision transformer (Oquab et al., 2023), in operations that TFLite runs."""

from typing import Any

import cv2
import numpy as np
from keras import layers, ops
from numpy.typing import NDArray

from livegate_train.networks.imagenet import Weights, fold_normalisation
from livegate_train.recipe import Dinov2

_WIDTHS = {"small": 384, "base": 768}
_PATCH_PX = 14
HEAD_WIDTH = 64


class Patches(layers.Layer):
    """The class token and a token for each patch, with their positions."""

    def __init__(self, width: int, **options: Any) -> None:
        super().__init__(**options)
        self.projection = layers.Conv2D(width, _PATCH_PX, strides=_PATCH_PX)

    def build(self, shape: tuple[int, ...]) -> None:
        self.side, width = shape[1] // _PATCH_PX, self.projection.filters
        self.projection.build(shape)
        self.positions = self.add_weight(shape=(1, 1 + self.side**2, width), initializer="random_normal")

    def call(self, view: Any) -> Any:
        tokens = ops.reshape(self.projection(view), (-1, self.side**2, self.projection.filters))
        return ops.pad(tokens, ((0, 0), (1, 0), (0, 0))) + self.positions

    def load(self, weights: Weights) -> None:
        kernel, constant = fold_normalisation(weights["embeddings.patch_embeddings.projection.weight"])
        self.projection.set_weights([kernel, weights["embeddings.patch_embeddings.projection.bias"] + constant])
        positions = weights["embeddings.position_embeddings"][0].astype(np.float32)
        positions[0] += weights["embeddings.cls_token"][0, 0]
        self.set_positions(positions)

    def set_positions(self, positions: NDArray[Any]) -> None:
        """The class token's, and then those of a square grid of any size."""
        first, grid = np.split(positions, [1])
        side = round(len(grid) ** 0.5)
        planes = np.ascontiguousarray(grid.T).reshape(-1, side, side)
        grid = np.stack([cv2.resize(plane, (self.side,) * 2, interpolation=cv2.INTER_CUBIC) for plane in planes], -1)
        self.positions.assign(np.concatenate([first, grid.reshape(self.side**2, -1)])[None])


class Block(layers.Layer):
    """With `class_token_only` it reads every token and gives only the first, for a sixth of the work."""

    def __init__(self, width: int, class_token_only: bool, **options: Any) -> None:
        super().__init__(**options)
        self.width, self.class_token_only, self.lean = width, class_token_only, False
        self.norm1, self.norm2 = (layers.LayerNormalization(epsilon=1e-6) for _ in range(2))
        self.query, self.key, self.value, self.merge, self.narrow = (layers.Dense(width) for _ in range(5))
        self.widen = layers.Dense(4 * width, activation="gelu")

    def build(self, shape: tuple[int, ...]) -> None:
        for layer in (self.norm1, self.norm2, self.query, self.key, self.value, self.merge, self.widen):
            layer.build(shape)
        self.narrow.build((*shape[:-1], 4 * self.width))
        self.gain1, self.gain2 = (self.add_weight(shape=(self.width,), initializer="ones") for _ in range(2))

    def call(self, tokens: Any) -> Any:
        seen = asking = self._normalise(self.norm1, tokens)
        if self.class_token_only:
            tokens, asking = tokens[:, :1], asking[:, :1]
        query = self._heads(self.query(asking) * HEAD_WIDTH**-0.5)
        attention = ops.softmax(ops.matmul(query, ops.swapaxes(self._heads(self.key(seen)), 2, 3)))
        mixed = ops.swapaxes(ops.matmul(attention, self._heads(self.value(seen))), 1, 2)
        tokens = tokens + self.merge(ops.reshape(mixed, (-1, tokens.shape[1], self.width))) * self.gain1
        return tokens + self.narrow(self.widen(self._normalise(self.norm2, tokens))) * self.gain2

    def load(self, weights: Weights, prefix: str) -> None:
        for layer, name in (
            (self.norm1, "norm1"),
            (self.query, "attention.attention.query"),
            (self.key, "attention.attention.key"),
            (self.value, "attention.attention.value"),
            (self.merge, "attention.output.dense"),
            (self.norm2, "norm2"),
            (self.widen, "mlp.fc1"),
            (self.narrow, "mlp.fc2"),
        ):
            layer.set_weights([weights[f"{prefix}.{name}.weight"].T, weights[f"{prefix}.{name}.bias"]])
        self.gain1.assign(weights[f"{prefix}.layer_scale1.lambda1"])
        self.gain2.assign(weights[f"{prefix}.layer_scale2.lambda1"])

    def make_lean(self) -> None:
        """Move the norms' gains and shifts into the layers after them, and add only centred values to the tokens."""
        for norm, readers in ((self.norm1, (self.query, self.key, self.value)), (self.norm2, (self.widen,))):
            gain, shift = norm.get_weights()
            for reader in readers:
                kernel, bias = reader.get_weights()
                reader.set_weights([gain[:, None] * kernel, bias + shift @ kernel])
        for writer, gain in ((self.merge, self.gain1), (self.narrow, self.gain2)):
            writer.set_weights([_centred(weight * gain.numpy()) for weight in writer.get_weights()])
            gain.assign(np.ones(self.width))
        self.lean = True

    def _normalise(self, norm: Any, tokens: Any) -> Any:
        if not self.lean:
            return norm(tokens)
        return tokens * ops.rsqrt(ops.mean(ops.square(tokens), -1, keepdims=True) + norm.epsilon)

    def _heads(self, tokens: Any) -> Any:
        return ops.swapaxes(ops.reshape(tokens, (-1, tokens.shape[1], self.width // HEAD_WIDTH, HEAD_WIDTH)), 1, 2)


def features(view: Any, settings: Dinov2) -> Any:
    width = _WIDTHS[settings.size]
    tokens = Patches(width, name="patches")(view)
    for index in range(settings.blocks):
        blocks_above = settings.blocks - 1 - index
        class_token_only = blocks_above < settings.class_token_blocks
        changed = Block(width, class_token_only, name=f"block{index}")(tokens)
        tokens = ops.concatenate([changed, tokens[:, 1:]], 1) if class_token_only and blocks_above else changed
    return layers.LayerNormalization(epsilon=1e-6, dtype="float32", name="norm")(layers.Flatten()(tokens))


def _centred(weight: NDArray[Any]) -> NDArray[Any]:
    return weight - weight.mean(-1, keepdims=True)


def make_lean(network: Any) -> None:
    """The same answers in fewer operations, for export. Tokens whose mean is zero need a norm of 5, and not of 11."""
    patches = network.get_layer("patches")
    patches.set_weights([_centred(weight) for weight in patches.get_weights()])
    for layer in network.layers:
        if isinstance(layer, Block):
            layer.make_lean()


def lower_layers(network: Any, blocks: int) -> list[Any]:
    """From the input up to this many blocks."""
    return [network.get_layer(name) for name in ("patches", *(f"block{index}" for index in range(blocks)))]


def load(network: Any, weights: Weights) -> None:
    network.get_layer("patches").load(weights)
    for index, block in enumerate(layer for layer in network.layers if isinstance(layer, Block)):
        block.load(weights, f"encoder.layer.{index}")
    network.get_layer("norm").set_weights([weights["layernorm.weight"], weights["layernorm.bias"]])
    # A random head would send large, meaningless gradients through the pretrained blocks.
    head = network.get_layer("logits")
    head.kernel.assign(np.zeros(head.kernel.shape))
