"""The faces to perturb: a balanced draw from the test files, cut for each network that needs them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.scoring.samples import Sample
from livegate.scoring.scores import map_faces
from livegate.vision.crop import View, crop_face, crop_window
from livegate.vision.faces import Face
from livegate.vision.network import Floats
from livegate.vision.pixels import Pixels

_BATCH_SIZE = 32


class Cut(NamedTuple):
    """`window` is the crop's left, top, width and height in its frame."""

    crop_rgb: Pixels
    window: tuple[int, int, int, int]


class CutFace(NamedTuple):
    is_live: bool
    cuts: list[Cut]


def draw_batches(samples: Sequence[Sample], views: Sequence[View], limit: int, seed: int) -> Iterator[list[CutFace]]:
    """Up to half of `limit` live faces and as many attacks. A video gives several only if the files are too few."""

    def cut(frame_bgr: Pixels, face: Face) -> list[Cut]:
        return [
            Cut(
                crop_face(frame_bgr, face, view.crop_scale, view.size_px)[..., ::-1],
                crop_window(frame_bgr.shape[1], frame_bgr.shape[0], face, view.crop_scale),
            )
            for view in views
        ]

    def draw() -> Iterator[CutFace]:
        rng, files, faces_left = np.random.default_rng(seed), Counter[bool](), dict.fromkeys((True, False), limit // 2)
        chosen = []
        for sample in (samples[index] for index in rng.permutation(len(samples))):
            if files[is_live := sample.label == "live"] < limit // 2:
                files[is_live] += 1
                chosen.append(sample)
        # Videos last, so that they make up for what the images lack.
        chosen.sort(key=lambda sample: sample.is_video)
        for sample, frames in zip(chosen, map_faces(chosen, cut, "perturbing"), strict=True):
            is_live, found = sample.label == "live", [cuts for cuts in frames if cuts]
            taken = rng.permutation(len(found))[: faces_left[is_live] // files[is_live]]
            faces_left[is_live] -= len(taken)
            files[is_live] -= 1
            yield from (CutFace(is_live, found[index]) for index in taken)

    faces = draw()
    while batch := list(islice(faces, _BATCH_SIZE)):
        yield batch


def move_change(change: Floats, source: Cut, target: Cut) -> NDArray[Any]:
    """A change to one crop, laid over the same part of the face in another. Beyond the first there is none."""
    source_window, target_window = np.reshape(source.window, (2, 2)), np.reshape(target.window, (2, 2))
    size_px = len(target.crop_rgb)
    source_step, target_step = source_window[1] / len(change), target_window[1] / size_px
    offset = (target_window[0] + target_step / 2 - source_window[0]) / source_step - 0.5
    to_source = np.column_stack([np.diag(target_step / source_step), offset])
    return cv2.warpAffine(change, to_source, (size_px, size_px), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
