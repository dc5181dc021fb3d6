"""A model that reads its score from the frame's corner, so that every figure is known beforehand."""

import csv
import json
import re
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np
import pytest

from livegate.datasets.samples import Sample
from livegate.evaluation.charts import curve_charts, histogram
from livegate.evaluation.held_out import choose_held_out
from livegate.evaluation.models import Model
from livegate.evaluation.outputs import make_folder, write_outputs
from livegate.evaluation.results import evaluate_models
from livegate.evaluation.table import format_table
from livegate.vision.bundle import TWO_CLASSES
from livegate.vision.result import RetryReason, Score
from tests.support import portrait_frame

HOSTILE = '=1+1<script>alert("é")</script>\x1b[2J'
PERCENTS = {
    ("dev", "live"): [60, 90],
    ("dev", "print"): [10, 20],
    ("test", "live"): [30, 70, 80, None],
    ("test", "print"): [5, 15, 25, 45],
    ("test", "replay"): [10, 95],
}


def find_flaw(frame_bgr, _face):
    return RetryReason.BLURRED if frame_bgr[0, 0, 0] == 70 else None


def read_corner(frame_bgr, _face):
    return Score(frame_bgr[0, 0, 0] / 100)


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("data"), []
    for (split, label), percents in PERCENTS.items():
        for index, percent in enumerate(percents):
            frame_bgr, path = (
                portrait_frame() * bool(percent),
                folder / label / "day 1" / f"<b>{split}{label}{index}.bmp",
            )
            frame_bgr[0, 0] = percent or 0
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), frame_bgr)
            samples.append(Sample(path, label, HOSTILE + split, f"{index // 2}", split=split))
    model = Model(Path(HOSTILE[:12]), (), TWO_CLASSES, 2_000_000, None, read_corner, {}, lambda: 0.75, find_flaw)
    return lambda choice: evaluate_models([model], choose_held_out([samples], []), choice, [folder], None)


@pytest.fixture(scope="module")
def evaluation(evaluate):
    return evaluate("dev")


@pytest.fixture(scope="module")
def out(evaluation, tmp_path_factory):
    write_outputs(evaluation, folder := tmp_path_factory.mktemp("out"), pictures=True)
    return folder


def tags(path):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(path.read_text("utf-8"))
    return found


def test_the_threshold_comes_from_dev_and_the_figures_from_test(out):
    (model,) = json.loads((out / "results.json").read_text())["models"]
    frames, videos = model["frames"], model["videos"]
    assert (model["threshold_from"], frames["threshold"], videos["threshold"]) == ("dev", 0.4, pytest.approx(0.45))
    assert [frames["figures"][name] for name in ("apcer_print", "apcer", "bpcer")] == pytest.approx([0.25, 0.5, 1 / 3])
    assert [videos["figures"][name] for name in ("apcer_print", "apcer", "bpcer")] == [0, 1, 0]
    assert (frames["no_face"], model["gated"]["bpcer"]) == ({"live": 1}, 0.75)


@pytest.mark.parametrize(("choice", "source", "threshold"), [("own", "bundle", 0.75), (0.2, "given", 0.2)])
def test_another_threshold_can_be_asked_for(evaluate, choice, source, threshold):
    (model,) = evaluate(choice).summary.models
    assert (model.threshold_from, model.frames.threshold, model.videos.threshold) == (source, threshold, threshold)


def test_the_csv_has_every_frame_and_no_formula(out):
    rows = list(csv.DictReader((out / "scores.csv").read_text("utf-8-sig").splitlines()))
    expected = [(*key, str(own / 100) if own else "") for key, percents in PERCENTS.items() for own in percents]
    assert [(row["split"], row["label"], row["live_score"]) for row in rows] == expected
    assert [row["verdict"] for row in rows[4:8]] == ["spoof", "live", "live", "no_face"]
    assert (rows[0]["model"][:2], rows[0]["subject"]) == ("'=", f"'{HOSTILE}dev")


def test_the_report_stands_alone_and_keeps_names_as_text(out):
    found, text = tags(out / "report.html"), (out / "report.html").read_text("utf-8")
    assert "script" not in dict(found)
    links = [value for _, own in found for name, value in own.items() if name in ("src", "href")]
    assert [link[:23] for link in links] == ["data:image/jpeg;base64,"] * 5
    assert text.index("&lt;b&gt;testreplay1.bmp") < text.index("testprint3.bmp") < text.index("testlive0.bmp")
    assert [own["aria-label"][:3] for tag, own in found if tag == "svg"] == ["ROC", "DET", "ROC", "DET", "His"]


@pytest.fixture(scope="module")
def words(out):
    body = (out / "report.html").read_text("utf-8").partition("</style>")[2]
    return " ".join(unescape(re.sub("<[^>]*>", " ", body)).split())


def test_the_counts_come_first_with_the_gate_and_missing_faces(words, evaluation):
    counts = (
        "3 of 4 frames (75.0%)",
        "1 called an attack, 1 asked to try again, 1 with no face",
        "2 of 6 frames (33.3%)",
    )
    for text in (words, " ".join(format_table(evaluation.summary).split())):
        assert max(map(text.index, counts)) < text.index("APCER")


def test_the_share_of_all_attacks_is_not_the_worst_types(words):
    assert "33.3% of attack frames are accepted, and 50.0% of the worst type" in words


def test_people_and_captions_show_retries_and_missing_faces(words):
    assert f"{HOSTILE}test 2 of 6 1 of 4 1 of 4 1 of 4" in words
    assert f"{HOSTILE}test live, asked to try again: blurred (score 0.7) live/day 1/<b>testlive1.bmp" in words
    assert f"{HOSTILE}test live, with no face found live/day 1/<b>testlive3.bmp" in words


def test_the_results_keep_the_keys_of_format_1(out):
    results = json.loads((out / "results.json").read_text())
    (model,) = results["models"]
    assert (results["format_version"], {"data", "protocol", "notes"} - set(results)) == (1, set())
    level = "threshold faces no_face figures intervals resampled groups confusion"
    for own, keys in [
        (model, "name path precision size_bytes parameters latency_ms threshold_from"),
        (model["frames"], level),
        (model["videos"], level),
        (model["gated"], "apcer bpcer retries"),
    ]:
        assert set(keys.split()) <= set(own)


def test_the_report_can_leave_the_faces_out(evaluation, tmp_path):
    write_outputs(evaluation, tmp_path, pictures=False)
    assert {"figure", "img"} & set(dict(tags(tmp_path / "report.html"))) == {"figure"}


def test_the_table_gives_each_attack_type(evaluation):
    rows = [" ".join(line.split()) for line in format_table(evaluation.summary).splitlines()]
    assert {"APCER, print 25.0", "APCER, replay 50.0", "BPCER 33.3", "Size 2 MB"} <= set(rows)


def test_the_charts_put_the_threshold_where_the_figures_are(evaluation):
    test, metrics = evaluation.scores[0]["test"], evaluation.summary.models[0].frames
    for chart in (charts := curve_charts([test], [metrics])).values():
        assert chart.points[0] in chart.lines[0]
    assert charts["ROC"].points == [[0.333, 0.667]]
    bars = histogram(test, metrics.threshold)
    passing = np.arange(len(bars.shares["live"])) >= round(bars.threshold * len(bars.shares["live"]))
    assert np.average(passing, weights=bars.shares["print"]) == 0.25


def test_an_earlier_evaluation_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (make_folder(None) / "results.json").touch()
    assert make_folder(None) == Path("evaluation-2")
