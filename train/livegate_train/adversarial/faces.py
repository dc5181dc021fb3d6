"""The faces to perturb: a balanced draw from the test files, cut for each network that needs them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from livegate.datasets.samples import Sample
from livegate.datasets.scores import map_faces
from livegate.vision.crop import View
from livegate.vision.faces import Face
from livegate.vision.network import Floats
from livegate.vision.pixels import Pixels

_BATCH_SIZE = 32


class Cut(NamedTuple):
    """`places` are those of the crop's columns and of its rows in the frame."""

    crop_rgb: Pixels
    places: tuple[Floats, ...]


class CutFace(NamedTuple):
    is_live: bool
    cuts: list[Cut]


def draw_batches(samples: Sequence[Sample], views: Sequence[View], limit: int, seed: int) -> Iterator[list[CutFace]]:
    """Up to half of `limit` live faces and as many attacks. A video gives several only if the files are too few."""

    def cut(frame_bgr: Pixels, face: Face) -> list[Cut]:
        height, width = frame_bgr.shape[:2]
        return [Cut(view.crop(frame_bgr, face)[..., ::-1], view.places(width, height, face)) for view in views]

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
    framed = np.pad(change, ((1, 1), (1, 1), (0, 0)))
    columns, rows = (
        np.interp(wanted, [2 * own[0] - own[1], *own, 2 * own[-1] - own[-2]], np.arange(len(framed)))
        .round()
        .astype(int)
        for own, wanted in zip(source.places, target.places, strict=True)
    )
    return framed[np.ix_(rows, columns)]
