"""The Adversarial Robustness Toolbox's methods, on the RGB pixels of face crops."""

import math
import warnings
from functools import cached_property
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from livegate.vision.crop import View
from livegate.vision.network import Floats, live_log_odds
from livegate.vision.pixels import Pixels
from livegate_train.adversarial.colours import convert_smoothly
from livegate_train.networks import on_pixels

with warnings.catch_warnings(action="ignore"):  # It lists the frameworks that it does not find.
    from art.attacks import evasion
    from art.estimators import BaseEstimator, LossGradientsMixin
    from art.estimators.classification import ClassGradientsMixin, ClassifierMixin

# The steps of BIM and PGD add up to this many times the bound, so that they can cross it and turn back.
_REACH = 2.5
_DEEPFOOL_OVERSHOOT = 0.02


def whole_levels(epsilon: float) -> int:
    """The most that a pixel of an 8-bit image can change within the bound."""
    return math.floor(255 * epsilon + 1e-6)


def add_change(crops_rgb: Pixels, change: NDArray[Any], epsilon: float) -> Pixels:
    """A real image again: `change` is in levels, and is rounded and held to the bound."""
    bound = whole_levels(epsilon)
    return (crops_rgb + np.rint(change).clip(-bound, bound)).clip(0, 255).astype(np.uint8)


def to_views(crops_rgb: Pixels, view: View) -> Pixels:
    return view.of_crops(np.ascontiguousarray(crops_rgb[..., ::-1]))


class _Gradient(keras.Model):
    """Of the live log-odds by the RGB levels. A model, because every back end compiles a model's prediction."""

    def __init__(self, network: Any, view: View) -> None:
        super().__init__(name="gradient", dtype="float32")
        self._network, self._colours = network, view.colours

    def call(self, inputs: tuple[Any, Any, Any]) -> Any:
        crops_rgb, views, step_levels = (ops.cast(values, "float32") for values in inputs)

        def log_odds(rgb: Any) -> Any:
            # The network sees the door's own rounded view; only the slope comes from the smooth conversion.
            smooth = convert_smoothly(rgb, self._colours, step_levels)
            logits = self._network((views + (smooth - ops.stop_gradient(smooth))) / 127.5 - 1, training=False)["logits"]
            return ops.sum(logits[:, 0] - ops.logsumexp(logits[:, 1:], -1))

        return ops.grad(log_odds)(crops_rgb)


class FloatNetwork(ClassGradientsMixin, ClassifierMixin, LossGradientsMixin, BaseEstimator):
    """A Keras network as the toolbox sees it: RGB from 0 to 1 in, and two classes that meet at `threshold` out.

    The toolbox's own Keras wrapper fails under Keras 3, and its TensorFlow one would rule out the other back ends.
    """

    def __init__(self, network: Any, view: View, threshold: float = 0.5) -> None:
        super().__init__(model=network, clip_values=(0, 1))
        self.view, self.nb_classes, self._boundary = view, 2, math.log(threshold / (1 - threshold))
        self._forward, self._gradient = on_pixels(network), _Gradient(network, view)
        # For `convert_smoothly`. The toolbox does not pass its step on.
        self.step_levels = 0.0

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.view.size_px, self.view.size_px, 3

    def log_odds(self, crops_rgb: Pixels) -> Floats:
        return live_log_odds(self._forward.predict_on_batch(to_views(crops_rgb, self.view))["logits"])

    def predict(self, x: Floats, **_: Any) -> Floats:
        margin = self.log_odds(np.rint(255 * x).astype(np.uint8)) - self._boundary
        return np.stack([margin, -margin], 1)

    def class_gradient(self, x: Floats, **_: Any) -> Floats:
        crops_rgb = np.rint(255 * x).astype(np.uint8)
        steps = np.full((len(x), 1, 1), self.step_levels, np.float32)
        slope = 255 * self._gradient.predict_on_batch((crops_rgb, to_views(crops_rgb, self.view), steps))
        return np.stack([slope, -slope], 1)

    def loss_gradient(self, x: Floats, y: Floats, **_: Any) -> Floats:
        """The direction of cross-entropy's gradient, which itself rounds to nothing where a network is sure."""
        return self.class_gradient(x)[np.arange(len(x)), y.argmin(1)]

    def fit(self, *_: Any, **__: Any) -> None:
        raise TypeError("the toolbox only perturbs: `livegate train` fits")


class Perturber:
    """Changes to one batch of crops, in levels, that push each face towards the wrong verdict.

    PGD starts from NumPy's global random numbers.
    """

    def __init__(self, network: FloatNetwork, crops_rgb: Pixels, is_live: NDArray[np.bool_], steps: int) -> None:
        self._network, self._steps, self._is_live = network, steps, is_live
        self._clean = crops_rgb.astype(np.float32) / 255

    def fgsm(self, epsilon: float) -> Floats:
        return self._change(evasion.FastGradientMethod, whole_levels(epsilon), eps=whole_levels(epsilon) / 255)

    def bim(self, epsilon: float) -> Floats:
        return self._iterate(evasion.BasicIterativeMethod, epsilon)

    def naive(self, epsilon: float) -> Floats:
        """BIM on the exact gradient, which is blind to hue's jump."""
        return self._iterate(evasion.BasicIterativeMethod, epsilon, sees_jump=False)

    def pgd(self, epsilon: float) -> Floats:
        return self._iterate(evasion.ProjectedGradientDescent, epsilon, num_random_init=1)

    def deepfool(self, epsilon: float) -> Floats:
        """It seeks the smallest change whatever the bound, to which `add_change` then clips it."""
        return self._smallest_change

    @cached_property
    def _smallest_change(self) -> Floats:
        change = self._change(evasion.DeepFool, 1, max_iter=2 * self._steps, epsilon=_DEEPFOOL_OVERSHOOT, verbose=False)
        # It knows no labels, and would correct a verdict that is already wrong.
        change[(self._network.predict(self._clean)[:, 0] >= 0) != self._is_live] = 0
        return change

    def _iterate(self, method: Any, epsilon: float, *, sees_jump: bool = True, **settings: Any) -> Floats:
        bound = whole_levels(epsilon)
        step = _REACH * bound / self._steps
        settings |= {"eps": bound / 255, "eps_step": step / 255, "max_iter": self._steps, "verbose": False}
        return self._change(method, step if sees_jump else 0, **settings)

    def _change(self, method: Any, step_levels: float, **settings: Any) -> Floats:
        self._network.step_levels = step_levels
        labels = np.stack([self._is_live, ~self._is_live], 1).astype(np.float32)
        perturbed = method(self._network, batch_size=len(labels), **settings).generate(self._clean, labels)
        return 255 * (perturbed - self._clean)
