"""A finished run's error rates on the faces that it did not train on."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from livegate.metrics.rates import equal_error, measure_rates
from livegate.vision.network import Floats, live_log_odds, to_score
from livegate_train.crops import CropSet
from livegate_train.fitting import predict
from livegate_train.networks import on_pixels
from livegate_train.runs import Run


def _live_scores(model: Any, crops: CropSet, run: Run) -> Floats:
    return to_score(live_log_odds(predict(model, crops, run.recipe).astype(np.float64)))


def dev_threshold(model: Any, run: Run) -> float:
    """Where the run's `model` has equal error rates on its dev split."""
    dev = run.crops("dev")
    return equal_error(_live_scores(model, dev, run), dev.is_live)[1]


def describe_tests(run: Run, seen_test_people: int) -> Iterator[str]:
    """The PAD-CNN paper's Test 1, if the recipe keeps frames back for it, and the test split: its Test 2."""
    model = on_pixels(run.best_network())
    threshold = dev_threshold(model, run)
    titles = {"seen": "Test 1, LEAKING (other frames of the training people)"} if run.recipe.split.seen else {}
    titles["test"] = (
        f"Test split, LEAKING ({seen_test_people} of its people were trained or tuned on)"
        if seen_test_people
        else "Test 2 (unseen people)"
    )
    yield "In float, at the dev split's threshold:"
    for split, title in titles.items():
        crops = run.crops(split)
        if crops.is_live.all() or not crops.is_live.any():
            yield f"  {title}: too few frames to hold both live faces and attacks"
            continue
        rates = measure_rates(_live_scores(model, crops, run), crops.is_live, threshold)
        yield f"  {title}: HTER {rates.hter:.1%}, {rates}"
