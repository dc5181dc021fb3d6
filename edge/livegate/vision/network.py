"""Running one of a bundle's networks on a view of a face."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.errors import BundleError
from livegate.vision.bundle import Stage, read_network
from livegate.vision.cascade import Answer, ScoreScale
from livegate.vision.crop import View
from livegate.vision.faces import Face
from livegate.vision.pixels import INPUT_LEVELS, Pixels
from livegate.vision.runtime import load_interpreter

Floats = NDArray[np.floating[Any]]
Output = TypeVar("Output")

# Processors round int8 arithmetic differently; a wrong view or a broken runtime misses by more.
_KNOWN_ANSWER_TOLERANCE = 0.5


def live_log_odds(logits: Floats) -> Floats:
    """The log-odds of live (class 0) against all attacks together, along the last axis."""
    return logits[..., 0] - np.logaddexp.reduce(logits[..., 1:], axis=-1)


def to_score(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def name_outputs(outputs: Iterable[Output], width: Callable[[Output], int]) -> dict[str, Output]:
    """Told apart by width: their order varies, and the Edge TPU compiler need not keep the signature's names."""
    by_width = sorted(outputs, key=width)
    bare = {"bare": by_width.pop(0)} if len(by_width) > 2 and width(by_width[0]) == 1 else {}
    return {"logits": by_width[0], "features": by_width[-1]} | bare


class Network:
    """Takes a view's pixels, and gives `logits` and the `features` that they were computed from."""

    def __init__(self, content: bytes, view: View, threads: int = 1, delegate: str | None = None) -> None:
        self.view, self.scale = view, ScoreScale()
        self._interpreter = load_interpreter(content, threads, delegate)
        (pixels,) = self._interpreter.get_input_details()
        self._outputs = name_outputs(self._interpreter.get_output_details(), lambda output: output["shape"][-1])
        self.finds_masks = "bare" in self._outputs
        if tuple(pixels["shape"]) != (1, *view.shape):
            raise ValueError(f"the network takes {tuple(pixels['shape'][1:].tolist())}, its view is {view.shape}")
        self._input = self._interpreter.tensor(pixels["index"])
        self._levels: NDArray[Any] = INPUT_LEVELS
        if pixels["dtype"] == np.int8:
            scale, zero_point = pixels["quantization"]
            self._levels = np.rint(self._levels / scale + zero_point).clip(-128, 127).astype(np.int8)

    def logits(self, view_pixels: Pixels) -> Floats:
        rows = self.view.size_px
        cv2.LUT(view_pixels.reshape(rows, -1), self._levels, dst=self._input().reshape(rows, -1))
        self._interpreter.invoke()
        return self._read("logits")

    def features(self, view_pixels: Pixels) -> Floats:
        self.logits(view_pixels)
        return self.last_features()

    def answer(self, view_pixels: Pixels) -> Answer:
        """On the scale of the bundle's scores."""
        logits = self.scale.apply(self.logits(view_pixels).tolist())
        return Answer(logits, float(to_score(self._read("bare")[0]))) if self.finds_masks else Answer(logits)

    def last_features(self) -> Floats:
        return self._read("features")

    def answer_test_pattern(self) -> Floats:
        y, x, channel = np.ogrid[:128, :128, :3]
        pattern_bgr = (128 + 100 * np.sin(x / (5 + 4 * channel)) * np.cos(y / (17 - 3 * channel))).astype(np.uint8)
        return self.logits(self.view.of(pattern_bgr, Face(64, 64, 32)))

    def _read(self, name: str) -> Floats:
        values = self._interpreter.get_tensor(self._outputs[name]["index"])[0].astype(np.float64)
        scale, zero_point = self._outputs[name]["quantization"]
        return (values - zero_point) * scale if scale else values


def describe_stage(file: str, content: bytes, view: View) -> Stage:
    """What `open_network` will hold this network to."""
    known_answer = tuple(Network(content, view).answer_test_pattern().round(3).tolist())
    return Stage(file, hashlib.sha256(content).hexdigest(), view, known_answer)


def open_network(
    folder: Path, stage: Stage, class_count: int, threads: int = 1, delegate: str | None = None
) -> Network:
    """Load a stage and prove it on the test pattern."""
    content = read_network(folder, stage)
    try:
        network = Network(content, stage.view, threads, delegate)
        answer = network.answer_test_pattern()
    except (IndexError, RuntimeError, ValueError) as error:
        raise BundleError(f"{folder / stage.file} cannot be run: {error}") from error
    right_length = len(answer) == len(stage.known_answer) == class_count
    if not (right_length and np.allclose(answer, stage.known_answer, rtol=0.05, atol=_KNOWN_ANSWER_TOLERANCE)):
        raise BundleError(
            f"{folder / stage.file} fails its self-test: expected {class_count} logits near "
            f"{list(stage.known_answer)}, got {answer.round(2).tolist()}"
        )
    network.scale = stage.scale
    return network
