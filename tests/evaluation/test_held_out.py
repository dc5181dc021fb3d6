import shutil
from dataclasses import replace

import pytest

from livegate.datasets.reading import load_samples
from livegate.datasets.run_samples import FILE_NAME, write_run_samples
from livegate.errors import DataError
from livegate.evaluation.held_out import choose_held_out
from tests.datasets.test_datasets import touch


def people(samples):
    return "".join(sorted({sample.subject for sample in samples}))


@pytest.fixture
def data(tmp_path):
    touch(
        tmp_path / "data", *(f"{label}/{name}/{n}.jpg" for label in ("live", "print") for name in "abcd" for n in "12")
    )
    return load_samples(tmp_path / "data")


def make_run(folder, samples, **names_by_split):
    touch(folder, "run.json")
    splits = {split: [own for own in samples if own.subject in names] for split, names in names_by_split.items()}
    write_run_samples(folder, splits)
    return folder


@pytest.fixture
def run(tmp_path, data):
    return make_run(tmp_path / "run", data, train="a", dev="b", test="cd")


def test_a_file_that_two_data_sets_hold_is_tested_once(data):
    assert len(choose_held_out([data, [replace(own, subject="") for own in data]], []).test) == len(data)


def test_a_test_split_with_one_class_is_named(data):
    samples = [replace(own, split="test" if own.label == "live" else "dev") for own in data]
    with pytest.raises(DataError, match="8 and 0 files in the `test` split"):
        choose_held_out([samples], [])


def test_a_run_brings_its_own_splits(run, data):
    held_out = choose_held_out([load_samples(run)], [run])
    assert (people(held_out.dev), held_out.notes) == ("b", [])
    assert held_out.test == [replace(own, split="test") for own in data if own.subject in "cd"]


def test_a_runs_data_is_known_again_after_a_move_and_with_more_pictures_of_its_people(run, tmp_path):
    moved = shutil.move(tmp_path / "data", tmp_path / "moved")
    touch(moved, "live/a/new.jpg")
    held_out = choose_held_out([load_samples(moved)], [run])
    assert (people(held_out.test), held_out.dev) == ("cd", [])
    assert held_out.notes[0].startswith("9 files are left out")
    with pytest.raises(DataError, match="give its place with --data"):
        choose_held_out([load_samples(run)], [run])


def test_runs_are_compared_on_what_none_has_seen(run, data, tmp_path):
    other = make_run(tmp_path / "other", data, train="b", dev="c", test="ad")
    held_out = choose_held_out([load_samples(run)], [run, other])
    assert (people(held_out.test), held_out.dev) == ("d", [])
    opposite = make_run(tmp_path / "opposite", data, train="cd", dev="b", test="a")
    with pytest.raises(DataError, match="after leaving out 8 that a run has seen"):
        choose_held_out([load_samples(run)], [run, opposite])


def test_a_split_with_people_on_both_sides_is_kept_and_marked(data):
    by_picture = [replace(own, split="train" if own.path.stem == "1" else "test") for own in data]
    held_out = choose_held_out([by_picture], [])
    assert len(held_out.test) == 8
    assert held_out.notes[0].startswith("4 of the 4 test people are also in a training")


def test_files_of_unknown_people_are_marked(data):
    assert choose_held_out([[replace(own, subject="") for own in data]], []).notes[0].startswith("16 files name no")


def test_only_camera_frames_are_tested(data):
    marked = [replace(own, kind="portrait") if own.subject == "a" else own for own in data]
    assert people(choose_held_out([marked], []).test) == "bcd"


def test_a_run_with_no_list_is_not_passed_as_held_out(run, data):
    (run / FILE_NAME).unlink()
    assert "nothing checks" in choose_held_out([data], [run]).notes[0]
    with pytest.raises(DataError, match="give the data with --data"):
        load_samples(run)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "damaged"), ('{"format_version": 1}\n["a"', "damaged"), ('{"format_version": 2}', "upgrade")],
)
def test_a_list_that_cannot_be_read_stops_the_evaluation(run, data, text, message):
    (run / FILE_NAME).write_text(text)
    with pytest.raises(DataError, match=message):
        choose_held_out([data], [run])
