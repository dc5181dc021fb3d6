import numpy as np
import pytest

from livegate.errors import DataError
from livegate.vision.cascade import Answer
from livegate.vision.network import to_score
from livegate_convert.scaling import fit_scale


def test_the_fitted_scale_gives_the_true_chances_however_few_of_the_faces_are_live():
    """Two unit normals, 2 apart with their middle at 4, have the log-odds 2 (x - 4)."""
    is_live = np.arange(20_000) < 4000
    scale = fit_scale(np.random.default_rng(0).normal(3 + 2 * is_live), is_live)
    assert (scale.slope, scale.offset) == pytest.approx((2, -8), rel=0.05)
    assert Answer(scale.apply([4.5, 0])).score.live_score == pytest.approx(to_score(np.array(1)), abs=0.02)
    assert scale.network_log_odds(0.5) == pytest.approx(4, abs=0.05)


def test_classes_that_do_not_overlap_give_a_modest_slope():
    is_live = np.arange(100) < 50
    assert fit_scale(np.where(is_live, 1.0, -1.0), is_live).slope == pytest.approx(np.log(51), abs=0.01)


@pytest.mark.parametrize(("live_count", "words"), [(5, "there are 5 and 95"), (50, "check the labels")])
def test_too_few_faces_or_swapped_labels_are_refused(live_count, words):
    with pytest.raises(DataError, match=words):
        fit_scale(np.arange(100.0), np.arange(100) < live_count)
