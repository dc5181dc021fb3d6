"""A training run's float network, for `livegate evaluate`."""

import threading
from functools import partial
from pathlib import Path
from typing import Any

from livegate.evaluation.models import Model
from livegate.vision.faces import Face
from livegate.vision.network import live_log_odds, to_score
from livegate.vision.pixels import Pixels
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
            logits = network.predict_on_batch(pixels)["logits"][0].astype(float)
        attack: Any = recipe.class_names[1 + logits[1:].argmax()] if recipe.classes == 3 else None
        return Score(float(to_score(live_log_odds(logits))), attack)

    own_threshold = partial(dev_threshold, network, run)
    count, lineage = network.count_params(), trace_lineage(folder)
    return Model(
        folder, lineage, recipe.class_names, _FLOAT_BYTES * count, count, score, {"float": score}, own_threshold
    )
