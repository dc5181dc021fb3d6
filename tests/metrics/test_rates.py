import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_curve

from livegate.errors import DataError
from livegate.metrics.rates import equal_error, measure_rates


@pytest.mark.parametrize("decimals", [1, 8], ids=["ties", "no ties"])
@pytest.mark.parametrize("gap", [-1, 0, 1.5, 20])
def test_rates_agree_with_scikit_learn(gap, decimals):
    rng = np.random.default_rng(0)
    is_live = rng.random(500) < 0.3
    scores = (rng.normal(size=500) + gap * is_live).round(decimals)
    rates = measure_rates(scores, is_live, 0.5)

    (_, apcer), (bpcer, _) = confusion_matrix(is_live, scores >= 0.5, normalize="true")
    false_accepts, true_accepts, _ = roc_curve(is_live, scores, drop_intermediate=False)
    nearest = np.abs(false_accepts - (1 - true_accepts)).argmin()
    eer = (false_accepts[nearest] + 1 - true_accepts[nearest]) / 2
    assert (rates.eer, rates.apcer, rates.bpcer) == pytest.approx((eer, apcer, bpcer))
    at_equal = measure_rates(scores, is_live, equal_error(scores, is_live)[1])
    assert (at_equal.apcer + at_equal.bpcer) / 2 == pytest.approx(eer)


def test_the_threshold_of_separated_classes_is_halfway():
    assert equal_error(np.array([0.1, 0.2, 0.8]), np.array([False, False, True])) == (0, 0.5)


def test_a_model_with_one_answer_gets_a_threshold_that_passes_nobody():
    eer, threshold = equal_error(np.array([0.7, 0.7]), np.array([False, True]))
    assert (eer, threshold > 0.7) == (0.5, True)


@pytest.mark.parametrize(
    ("scores", "is_live", "message"),
    [([0.1, 0.9], [True, True], "there are 2 and 0"), ([0.1, np.nan], [False, True], "not numbers")],
)
def test_no_rate_is_made_up(scores, is_live, message):
    with pytest.raises(DataError, match=message):
        equal_error(np.array(scores), np.array(is_live))
