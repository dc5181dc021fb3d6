"""A finished run's error rates on the faces that it did not train on."""

from collections.abc import Iterator

import numpy as np

from livegate.scoring.rates import equal_error, measure_rates
from livegate.scoring.scores import cascade_scores
from livegate.vision.network import Floats
from livegate_train.crops import CropSet
from livegate_train.fitting import predict
from livegate_train.networks import on_pixels
from livegate_train.runs import Run


def describe_tests(run: Run, seen_test_people: int) -> Iterator[str]:
    """The PAD-CNN paper's Test 1, if the recipe keeps frames back for it, and the test split: its Test 2."""
    model = on_pixels(run.best_network())

    def score(crops: CropSet) -> Floats:
        return cascade_scores([predict(model, crops, run.recipe)["logits"].astype(np.float64)], 0)

    dev = run.crops("dev")
    _, threshold = equal_error(score(dev), dev.is_live)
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
        rates = measure_rates(score(crops), crops.is_live, threshold)
        yield f"  {title}: HTER {(rates.apcer + rates.bpcer) / 2:.1%}, {rates}"
