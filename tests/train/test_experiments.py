"""What the papers' experiments ask of `livegate train`."""

import csv

import numpy as np
import pytest

from livegate.datasets.reading import load_samples
from livegate_train.batches import TrainingBatches, one_hot_labels
from livegate_train.crops import Crop, cached_crops
from livegate_train.runs import Record, Run
from tests.media import TOY_RECIPE
from tests.support import invoke, load_recipe


@pytest.fixture
def numbered(tmp_path):
    """Crops whose pixels hold their number: 10 live, 20 prints and 30 replays."""
    labels = ["live"] * 10 + ["print"] * 20 + ["replay"] * 30
    crops = [Crop(np.full((16, 16, 3), number, np.uint8), label) for number, label in enumerate(labels)]
    return cached_crops(tmp_path / "train", lambda: crops)


def small_recipe(*settings):
    return load_recipe("pad-cnn", ["view.size_px=16", "fit.batch_size=10", *settings])


def epoch_of(crops, recipe, epoch):
    batches = TrainingBatches(crops, {"logits": one_hot_labels(crops, recipe)}, recipe, epoch)
    views, targets = zip(*(batches[index] for index in range(len(batches))), strict=True)
    return np.concatenate(views)[:, 0, 0, 0], np.concatenate([own["logits"] for own in targets])


@pytest.mark.parametrize("classes", [2, 3])
def test_undersampling_evens_the_classes_with_a_new_draw_each_epoch(numbered, classes):
    recipe = small_recipe(f"classes={classes}")
    numbers, targets = epoch_of(numbered, recipe, 1)
    assert (targets.sum(0).tolist(), len(set(numbers))) == ([10] * classes, 10 * classes)
    np.testing.assert_array_equal(targets, one_hot_labels(numbered, recipe)[numbers])
    assert set(numbers) != set(epoch_of(numbered, recipe, 2)[0])


def test_the_frames_of_test_1_are_never_trained_on(numbered, tmp_path):
    recipe = small_recipe("fit.undersample=false")
    run = Run(tmp_path, Record(recipe, {"train": "train"}, {}))
    seen = run.crops("seen")
    kept_back = seen.views(np.arange(len(seen)), recipe.view)[:, 0, 0, 0]
    assert (len(seen), seen.labels.tolist()) == (12, numbered.labels[kept_back].tolist())
    assert set(epoch_of(run.crops("train"), recipe, 1)[0]) == set(range(60)) - set(kept_back)


@pytest.fixture
def train(toy_data, tmp_path):
    def run(*settings, data=toy_data):
        options = [f"--set={setting}" for setting in ("fit.epochs=1", *settings)]
        return invoke("train", *TOY_RECIPE, *options, "--data", data, "--out", tmp_path / "run")

    return run


def test_thinned_frames_in_one_channel_give_test_1_marked_as_leaking_beside_test_2(train, tmp_path):
    leaking, unseen = train("split.seen=0.4", "split.frame_step=2", "view.colours=lab.b").stdout.splitlines()[-3:-1]
    assert "Test 1, LEAKING" in leaking
    assert "Test 2 (unseen people): HTER" in unseen
    assert [len(Run.open(tmp_path / "run").crops(split)) for split in ("train", "seen", "test")] == [14, 10, 8]


@pytest.mark.parametrize("classes", [2, 3])
def test_transfer_starts_from_the_earlier_weights_with_a_new_head_for_new_classes(train, toy_run, tmp_path, classes):
    assert train(f"fit.start_from={toy_run}", f"classes={classes}", "fit.learning_rate=1e-12").exit_code == 0
    earlier, later = (Run.open(folder).best_network().get_weights() for folder in (toy_run, tmp_path / "run"))
    same = [a.shape == b.shape and np.allclose(a, b, atol=1e-6) for a, b in zip(earlier, later, strict=True)]
    assert same == [True] * (len(same) - 2) + [classes == 2] * 2


def test_test_people_whom_the_earlier_run_trained_on_are_a_leak(train, toy_run, tmp_path):
    swapped = {"train": "test", "dev": "dev", "test": "train"}
    with (tmp_path / "swapped.csv").open("w", encoding="utf-8") as file:
        rows = [(own.path, own.label, own.subject, swapped[own.split]) for own in load_samples(toy_run)]
        csv.writer(file).writerows([("path", "label", "subject", "split"), *rows])
    result = train(f"fit.start_from={toy_run}", data=tmp_path / "swapped.csv")
    assert "LEAKING (3 of its people were trained or tuned on)" in result.stdout


def test_transfer_between_colour_spaces_is_refused(train, toy_run):
    result = train(f"fit.start_from={toy_run}", "view.colours=hscbb-centred")
    assert (result.exit_code, "must have this recipe's network.kind and view" in result.stderr) == (2, True)


def test_a_student_learns_from_its_teacher_on_varied_crops(train, toy_run, tmp_path):
    assert train(f"fit.teacher={toy_run}", "fit.variations=1", "fit.epochs=2", "split.seen=0.2").exit_code == 0
    first, second = Run.open(tmp_path / "run").record.epochs
    assert second.loss < first.loss
