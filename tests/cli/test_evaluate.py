import csv
import json
import shutil
import subprocess
import sys

import cv2
import pytest

from livegate.datasets.reading import load_samples
from livegate.datasets.run_samples import write_run_samples
from tests.media import toy_frame, write_video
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
        (["--data", "photos", "--folds"], "two folds or more"),
        (["default"] * 3 + ["--data", "photos"] * 2 + ["--folds"], "there are 2 folds and 3 models"),
    ],
)
def test_a_mistake_is_explained(photos, monkeypatch, arguments, message):
    monkeypatch.chdir(photos.parent)
    done = invoke("evaluate", *arguments)
    assert (done.exit_code, message in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("kept", "gone", "missing"), [("live", "replay", "Attacks let in"), ("replay", "live", "Real people turned away")]
)
def test_one_side_alone_is_measured_and_the_other_is_said_not_to_be(photos, tmp_path, kept, gone, missing):
    shutil.rmtree(photos / gone)
    (photos / kept / "b.dav").touch()
    done = invoke("evaluate", "--data", photos, "--out", tmp_path / "out")
    assert (done.exit_code, f"{missing}: not measured" in done.stdout, "of 1 frame (" in done.stdout) == (0, True, True)
    report = (tmp_path / "out/report.html").read_text("utf-8")
    assert f"{missing}</dt><dd><b>not measured" in report
    assert "Skipped 1 (1 .dav)" in report


@pytest.fixture
def oulu(tmp_path):
    """Protocol 4's test lists. Only the sixth phone's attack is the real face."""
    root, frame_bgr = tmp_path / "oulu", toy_frame("live", 0)
    (lists := root / "Protocols/Protocol_4").mkdir(parents=True)
    (root / "Test_files").mkdir()
    live, blank = (write_video(tmp_path / "a.avi", [own]).read_bytes() for own in (frame_bgr, frame_bgr * 0))
    for phone in range(1, 7):
        (root / f"Test_files/{phone}_3_36_1.avi").write_bytes(live)
        (root / f"Test_files/{phone}_3_36_3.avi").write_bytes(live if phone == 6 else blank)
        (lists / f"Test_{phone}.txt").write_text(f"+1,{phone}_3_36_1\n-1,{phone}_3_36_3\n")
    return root


def test_a_protocols_folds_are_each_tested_and_only_shared_figures_are_averaged(oulu, tmp_path, monkeypatch):
    monkeypatch.setattr("livegate.evaluation.models._TIMING_S", 0)
    *folds, spread = json_lines(
        invoke("evaluate", "--data", oulu, "--protocol", 4, "--out", tmp_path / "o", "--json").stdout
    )
    assert [fold["gated"]["apcer"] for fold in folds] == [0, 0, 0, 0, 0, 1]
    assert (spread["folds"], list(spread["frames"])) == ([f"fold-4.{n}" for n in range(1, 7)], ["bpcer"])
    assert json.loads((tmp_path / "o/folds.json").read_text())["frames"] == spread["frames"]


def test_folds_give_the_mean_and_the_sample_deviation(tmp_path):
    data = []
    for fold, accepted in enumerate([0, 0, 1]):
        for label in ("live", "print"):
            (folder := tmp_path / str(fold) / label).mkdir(parents=True)
            frame_bgr = toy_frame("live", 0)
            if label == "print" and not accepted:
                cv2.rectangle(frame_bgr, (110, 20), (290, 240), (10, 10, 10), 24)
            cv2.imwrite(str(folder / "a.png"), frame_bgr)
        data += ["--data", folder.parent]
    done = invoke("evaluate", "--folds", *data, "--out", tmp_path / "out")
    assert "APCER 33.3 ± 57.7 0.0 0.0 100.0" in " ".join(done.stdout.split())
    assert "33.3 ± 57.7" in (tmp_path / "out/report.html").read_text("utf-8")
    assert (tmp_path / "out/fold-3/report.html").exists()


def test_each_run_is_a_fold_of_its_own(toy_run, tmp_path):
    other = shutil.copytree(toy_run, tmp_path / "other")
    *folds, spread = json_lines(invoke("evaluate", toy_run, other, "--folds", "--out", tmp_path / "o", "--json").stdout)
    assert [fold["name"] for fold in folds] == [toy_run.name, "other"]
    assert spread["videos"]["eer"] == {"mean": 0, "sd": 0, "values": [0, 0]}


def test_a_run_is_not_tested_on_another_runs_fold(toy_run, oulu, tmp_path):
    write_run_samples(run := shutil.copytree(toy_run, tmp_path / "run"), {"test": load_samples(oulu, "4.2")})
    done = invoke("evaluate", run, "--data", oulu, "--protocol", 4, "--out", tmp_path / "out")
    assert (done.exit_code, "was trained for fold-4.2, not fold-4.1" in done.stderr) == (2, True)
