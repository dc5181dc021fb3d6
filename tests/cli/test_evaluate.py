import csv
import json
import shutil
import subprocess
import sys

import cv2
import pytest

from livegate.datasets.reading import load_samples
from livegate.datasets.run_samples import write_run_samples
from tests.media import toy_frame
from tests.support import invoke, json_lines


@pytest.fixture
def photos(tmp_path):
    for label in ("live", "replay"):
        (tmp_path / "photos" / label).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "photos" / label / "a.jpg"), toy_frame(label, 99))
    return tmp_path / "photos"


def test_the_default_bundle_is_evaluated_without_tensorflow(photos, tmp_path):
    code = "import sys; sys.modules.update(tensorflow=None, keras=None); from livegate.cli import main; main()"
    command = [sys.executable, "-c", code, "evaluate", "--data", photos]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "By frame: 1 live, 1 replay" in done.stdout
    assert "Threshold: the bundle's own" in done.stdout
    assert {path.name for path in (tmp_path / "evaluation").iterdir()} == {"report.html", "results.json", "scores.csv"}


def test_a_run_is_tested_on_the_people_that_it_held_out(toy_run, tmp_path):
    (result,) = json_lines(invoke("evaluate", toy_run, "--out", tmp_path, "--json").stdout)
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines()))
    held_out = {(own.split, str(own.path)) for own in load_samples(toy_run) if own.split != "train"}
    assert {(row["split"], row["path"]) for row in rows} == held_out
    assert (result["precision"], result["threshold_from"], result["frames"]["figures"]["eer"]) == ("float", "dev", 0)
    assert (result["frames"]["faces"], result["videos"]["faces"]) == (
        {"live": 7, "replay": 7},
        {"live": 2, "replay": 2},
    )


def test_a_run_is_not_tested_on_what_the_run_that_it_started_from_has_seen(toy_run, tmp_path):
    child, parent = shutil.copytree(toy_run, tmp_path / "child"), tmp_path / "parent"
    parent.mkdir()
    write_run_samples(parent, {"train": load_samples(toy_run)})
    record = json.loads((child / "run.json").read_text())
    record["recipe"]["fit"]["start_from"] = str(parent)
    (child / "run.json").write_text(json.dumps(record))
    done = invoke("evaluate", child, "--out", tmp_path / "out")
    assert (done.exit_code, "after leaving out 4 that a run has seen" in done.stderr) == (2, True)


def test_a_run_and_a_bundle_stand_side_by_side_on_other_data(toy_run, photos, tmp_path):
    done = invoke("evaluate", toy_run, "default", "--data", photos, "--out", tmp_path / "out", "--json")
    run, bundle = json_lines(done.stdout)
    assert (run["threshold_from"], run["frames"]["figures"]["auc"], run["size_bytes"]) == (
        "run",
        1,
        4 * run["parameters"],
    )
    assert (bundle["name"], bundle["threshold_from"]) == ("default", "bundle")
    assert any("A bundle does not list its training files" in note for note in bundle["notes"])
    assert 0 < bundle["latency_ms"]["screening"] < bundle["latency_ms"]["confirming"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a training run, or --data"),
        (["photos", "--data", "photos"], "photos is neither a bundle nor a training run"),
        (["--data", "photos", "--out", "photos"], "photos is not empty"),
        (["--data", "photos", "--threshold", "nan"], "is not dev, own or a number between 0 and 1"),
        (["--data", "photos", "--protocol", "1"], "has no protocols"),
    ],
)
def test_a_mistake_is_explained(photos, monkeypatch, arguments, message):
    monkeypatch.chdir(photos.parent)
    done = invoke("evaluate", *arguments)
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_live_faces_alone_give_no_rates(photos):
    shutil.rmtree(photos / "replay")
    done = invoke("evaluate", "--data", photos)
    assert (done.exit_code, "there are 1 and 0 files" in done.stderr) == (2, True)
