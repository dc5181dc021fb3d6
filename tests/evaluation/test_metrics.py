from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk

from livegate.datasets.samples import LABELS, Sample
from livegate.datasets.scores import Scores
from livegate.errors import DataError
from livegate.evaluation import wording
from livegate.evaluation.metrics import measure_metrics
from livegate.metrics.intervals import resample
from livegate.metrics.rates import Curve
from livegate.vision.bundle import THREE_CLASSES, TWO_CLASSES


def make_scores(labels, live_scores, called=None, **columns):
    """A picture for each score. `columns` are a Sample's other fields."""
    samples = [
        Sample(Path(f"{index}.jpg"), label, **{name: str(own[index]) for name, own in columns.items()})
        for index, label in enumerate(labels)
    ]
    zeros = np.zeros(len(samples), np.int8)
    attack = np.array([LABELS.index(name) for name in (["spoof"] * len(samples) if called is None else called)])
    return Scores(samples, np.arange(len(samples)), zeros, zeros, np.array(live_scores, float), attack, zeros)


@pytest.mark.parametrize("decimals", [1, 8], ids=["ties", "no ties"])
def test_every_figure_agrees_with_scikit_learn(decimals):
    rng = np.random.default_rng(0)
    labels = rng.choice(THREE_CLASSES, 900, p=[0.3, 0.5, 0.2])
    is_live = labels == "live"
    scores = (rng.normal(size=900) + 2 * is_live + 0.7 * (labels == "replay")).round(decimals)
    called = rng.choice(["print", "replay"], 900)
    verdicts = np.where(scores >= 1, "live", called)
    measured = measure_metrics(make_scores(labels, scores, called, subject=[1] * 900, clip=[1] * 900), 1, THREE_CLASSES)

    confusion = sk.confusion_matrix(labels, verdicts, labels=THREE_CLASSES)
    (_, pooled), (bpcer, _) = sk.confusion_matrix(is_live, scores >= 1, normalize="true")
    prints, replays = confusion[1:, 0] / confusion[1:].sum(1)
    false_accepts, true_accepts, _ = sk.roc_curve(is_live, scores, drop_intermediate=False)
    nearest = np.abs(false_accepts - (1 - true_accepts)).argmin()
    expected = {
        "apcer_print": prints,
        "apcer_replay": replays,
        "apcer": max(prints, replays),
        "apcer_pooled": pooled,
        "bpcer": bpcer,
        "acer": (max(prints, replays) + bpcer) / 2,
        "hter": 1 - sk.balanced_accuracy_score(is_live, scores >= 1),
        "eer": (false_accepts[nearest] + 1 - true_accepts[nearest]) / 2,
        "auc": sk.roc_auc_score(is_live, scores),
        "accuracy": sk.accuracy_score(is_live, scores >= 1),
        "accuracy_three_classes": sk.accuracy_score(labels, verdicts),
    }
    of_attacks = sk.precision_recall_fscore_support(~is_live, scores < 1, average="binary")
    by_class = sk.precision_recall_fscore_support(labels, verdicts, labels=THREE_CLASSES)
    for name, overall, values in zip(("precision", "recall", "f1"), of_attacks, by_class, strict=False):
        expected |= {name: overall} | {f"{name}_{own}": values[index] for index, own in enumerate(THREE_CLASSES)}
    pairs = [is_live | (labels == kind) for kind in ("print", "replay")]
    curves = [sk.roc_curve(is_live[own], scores[own], drop_intermediate=False) for own in pairs]
    for limit in (1, 5, 10):
        expected[f"bpcer_at_apcer_{limit}"] = max(1 - true[false <= limit / 100].max() for false, true, _ in curves)
    assert measured.figures == pytest.approx(expected)
    assert [list(row.values()) for row in measured.confusion.values()] == confusion.tolist()


def test_the_threshold_for_a_fixed_apcer_is_the_strictest_that_loses_no_live_face():
    scores, is_live = np.array([0.1, 0.2, 0.4, 0.6, 0.7, 0.9]), np.array([0, 0, 0, 1, 0, 1], bool)
    assert Curve.of(scores, is_live).at_apcer(0) == pytest.approx((0.5, 0.8))
    assert Curve.of(scores, is_live).at_apcer(0.5) == pytest.approx((0, 0.5))


def test_frames_with_no_face_are_counted_and_not_scored():
    scores = make_scores(["live", "live", "print", "print", "print"], [0.9, np.nan, 0.8, 0.1, np.nan])
    measured = measure_metrics(scores, 0.5, TWO_CLASSES)
    assert (measured.faces, measured.no_face) == ({"live": 1, "print": 2}, {"live": 1, "print": 1})
    assert (measured.figures["apcer"], measured.figures["bpcer"]) == (0.5, 0)
    assert (measured.resampled, measured.intervals) == (None, {})


def test_no_figure_is_made_up_when_no_attack_has_a_face():
    assert measure_metrics(make_scores(["live", "print"], [0.4, np.nan]), 0.5, TWO_CLASSES).figures == {"bpcer": 1}
    with pytest.raises(DataError, match="no face was found in any of the 2 frames"):
        measure_metrics(make_scores(["live", "print"], [np.nan, np.nan]), 0.5, TWO_CLASSES)


@pytest.mark.parametrize(
    ("label", "figures"),
    [("live", {"bpcer": 0.25}), ("print", dict.fromkeys(["apcer", "apcer_print", "apcer_pooled"], 0.75))],
)
def test_one_side_alone_gives_its_own_figures(label, figures):
    measured = measure_metrics(make_scores([label] * 8, np.arange(8)), 2, THREE_CLASSES)
    assert (measured.figures, measured.intervals.keys()) == (figures, figures.keys())


def test_prints_of_one_person_are_too_few_to_judge():
    labels, subjects = ["live"] * 20 + ["replay"] * 20 + ["print"] * 20, [*range(20), *range(20), *[0] * 20]
    measured = measure_metrics(make_scores(labels, np.arange(60) < 22, subject=subjects), 0.5, TWO_CLASSES)
    assert {wording.interval(measured, name) for name in ("apcer_print", "apcer", "acer")} == {
        "too few people to judge"
    }
    assert {"apcer_print", "apcer", "acer", "apcer_replay", "hter"} & set(measured.intervals) == {
        "apcer_replay",
        "hter",
    }


def test_the_intervals_of_means_agree_with_those_of_their_parts():
    labels = ["live"] * 20 + ["replay"] * 20 + ["print"] * 6
    ends = measure_metrics(make_scores(labels, np.arange(46) < 22), 0.5, TWO_CLASSES).intervals
    assert ends["acer"] == pytest.approx(np.mean([ends["apcer"], ends["bpcer"]], 0))
    assert ends["hter"] == pytest.approx(np.mean([ends["apcer_pooled"], ends["bpcer"]], 0))
    assert ends["eer"][1] >= ends["bpcer"][1] > 0.15


def test_a_video_has_the_mean_score_of_its_faces_and_their_commonest_name():
    labels, called = ["print"] * 4 + ["live", "live"], ["print", "replay", "replay", "print", "spoof", "print"]
    scores = make_scores(labels, [0.1, 0.2, 0.6, np.nan, np.nan, 0.9], called, clip=["a"] * 5 + [""]).by_video()
    assert scores.live_score == pytest.approx([0.3, np.nan, 0.9], nan_ok=True)
    assert (scores.is_live.tolist(), LABELS[scores.attack[0]]) == ([False, True, True], "replay")


def test_more_frames_of_the_same_people_do_not_narrow_an_interval():
    def measure(copies):
        person = np.arange(10).repeat(2 * copies)
        labels = np.tile(["live", "print"], 10 * copies)
        scores = (labels == "live") | (person < 3)
        return measure_metrics(make_scores(labels, scores, subject=person), 0.5, TWO_CLASSES)

    few, many = measure(1), measure(30)
    assert (many.resampled, many.groups, many.figures["apcer"]) == ("people", 10, 0.3)
    # The binomial's own 2.5% and 97.5% points, for 3 in 10.
    assert many.intervals["apcer"] == few.intervals["apcer"] == pytest.approx((0, 0.6), abs=0.1001)
    assert many.intervals["bpcer"] == pytest.approx((0, 0.3085), abs=1e-4)


def test_clips_are_resampled_when_the_attacks_come_from_few_people():
    labels, subjects = ["live"] * 6 + ["print"] * 6, [*range(6), *[0] * 6]
    measured = measure_metrics(make_scores(labels, np.linspace(1, 0, 12), subject=subjects), 0.3, TWO_CLASSES)
    assert (measured.resampled, measured.groups) == ("clips", 12)


def test_a_large_sets_coarser_curves_give_nearly_the_same_intervals(monkeypatch):
    rng, labels = np.random.default_rng(0), np.tile(["live", "print"], 500)
    scores = make_scores(labels, rng.normal(size=1000) + (labels == "live"))
    fine = measure_metrics(scores, 0.5, TWO_CLASSES).intervals
    monkeypatch.setattr("livegate.evaluation.metrics._RESAMPLED_THRESHOLDS", 150)
    coarse = measure_metrics(scores, 0.5, TWO_CLASSES).intervals
    assert coarse["eer"] != fine["eer"]
    assert coarse["eer"] + coarse["auc"] == pytest.approx(fine["eer"] + fine["auc"], abs=0.005)


def test_one_error_does_not_look_safer_than_none():
    labels = ["print"] * 60 + ["live"] * 5
    none, one = (measure_metrics(make_scores(labels, np.arange(65) < n), 0.5, TWO_CLASSES) for n in (0, 1))
    assert 0.05 < none.intervals["apcer"][1] < one.intervals["apcer"][1]


def test_an_interval_covers_the_true_rate_although_frames_err_together():
    rng, groups = np.random.default_rng(0), np.arange(40).repeat(20)

    def interval():
        is_error = rng.random(800) < rng.beta(1, 3, 40)[groups]
        return resample(lambda weights: {"rate": weights @ is_error / weights.sum()}, groups)["rate"]

    intervals = [interval() for _ in range(30)]
    assert sum(low <= 0.25 <= high for low, high in intervals) >= 26
    assert max(high - low for low, high in intervals) < 0.2
