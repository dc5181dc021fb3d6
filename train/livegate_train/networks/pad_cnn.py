"""The PAD-CNN paper's network. The paper gives its layers but not their widths (docs/papers.md)."""

from typing import Any

from keras import layers

INITIALISER = "truncated_normal"


def features(view: Any) -> Any:
    x = view
    for width in (16, 32, 64, 64):
        x = layers.Conv2D(width, 3, padding="same", activation="relu", kernel_initializer=INITIALISER)(x)
        x = layers.MaxPooling2D(2)(x)
    x = layers.Flatten()(layers.Dropout(0.25)(x))
    return layers.Dropout(0.5)(layers.Dense(128, activation="relu", kernel_initializer=INITIALISER)(x))
