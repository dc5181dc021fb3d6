import numpy as np
import pytest

from livegate.errors import BundleError
from livegate_convert.parity import bundle_scores, require_parity

IS_LIVE = np.arange(200) < 100
SCORES = np.where(IS_LIVE, 0.9, 0.1)


def test_1_percent_of_verdicts_may_differ_and_no_more():
    def with_doubted(count):
        return np.where(np.arange(200) < count, 0.4, SCORES)

    assert require_parity(SCORES, with_doubted(2), IS_LIVE, 0.5).changed_verdicts == 0.01
    with pytest.raises(BundleError, match=r"1\.50% of verdicts differ"):
        require_parity(SCORES, with_doubted(3), IS_LIVE, 0.5)


def test_the_eer_may_lose_1_point_and_no_more_even_if_no_verdict_differs():
    def mixed(count):
        scores = SCORES.copy()
        scores[:count], scores[-count:] = 0.1, 0.9
        return scores

    assert require_parity(SCORES, mixed(1), IS_LIVE, 0.95).int8_eer == pytest.approx(0.01)
    with pytest.raises(BundleError, match=r"2\.00% in int8; 0\.00% of verdicts"):
        require_parity(SCORES, mixed(2), IS_LIVE, 0.95)


def test_the_second_stage_decides_only_what_the_first_lets_through():
    screening, confirming = np.log([[0.01, 0.99], [0.5, 0.5]]), np.log([[0.9, 0.1], [0.2, 0.8]])
    assert bundle_scores([screening, confirming], 0.02) == pytest.approx([0.01, 0.2])
    assert bundle_scores([screening], 0.02) == pytest.approx([0.01, 0.5])
