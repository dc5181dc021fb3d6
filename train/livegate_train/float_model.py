"""A training run's float network, for `livegate evaluate`."""

import threading
from functools import partial
from pathlib import Path

from livegate.evaluation.models import Model
from livegate.vision.cascade import Answer
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.quality import find_flaw
from livegate.vision.result import Score
from livegate_train.held_out import dev_threshold
from livegate_train.networks import on_pixels
from livegate_train.runs import Run, trace_lineage

_FLOAT_BYTES = 4


def open_run(folder: Path) -> Model:
    run = Run.open(folder)
    network, recipe = on_pixels(run.best_network()), run.recipe
    # Keras lends a model's weights to one call at a time.
    lock = threading.Lock()

    def score(frame_bgr: Pixels, face: Face) -> Score:
        pixels = recipe.view.of(frame_bgr, face)[None]
        with lock:
            return Answer(network.predict_on_batch(pixels)["logits"][0].tolist()).score

    own_threshold = partial(dev_threshold, network, run)
    gate = partial(find_flaw, knows_non_faces=recipe.variety.things > 0)
    count, lineage = network.count_params(), trace_lineage(folder)
    return Model(
        folder, lineage, recipe.class_names, _FLOAT_BYTES * count, count, score, {"float": score}, own_threshold, gate
    )
