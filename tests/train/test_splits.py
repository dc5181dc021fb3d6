from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livegate.datasets.samples import SPLITS, Sample
from livegate.errors import DataError
from livegate_train.splits import split_samples, thin_out
from tests.support import load_recipe

RECIPE = load_recipe("scpad")


def people(count):
    return [Sample(Path(f"{label}{n}"), label, f"person {n}") for n in range(count) for label in ("live", "print")]


tangled = st.builds(
    Sample,
    path=st.integers(0, 30).map(lambda number: Path(str(number))),
    label=st.sampled_from(["live", "print", "replay"]),
    subject=st.sampled_from(["", "ann", "Ann", "bo", "cy", "di", "ed", "flo"]),
    clip=st.sampled_from(["", "", *"12345678"]),
    source=st.sampled_from(["", "door", "desk"]),
)


@settings(max_examples=60)
@given(st.lists(tangled, min_size=5, max_size=25), st.integers(0, 99))
def test_splits_lose_nothing_and_share_no_file_person_or_clip(extra, seed):
    samples = people(6) + extra
    splits = split_samples(samples, load_recipe("scpad", [f"seed={seed}"]))
    assert Counter(sample for own in splits.values() for sample in own) == Counter(samples)
    for own in splits.values():
        assert {sample.label == "live" for sample in own} == {True, False}
    for identity in (
        lambda sample: sample.path,
        lambda sample: sample.subject.lower(),
        lambda sample: sample.clip and (sample.source, sample.clip),
        lambda sample: not sample.subject and sample.source,
    ):
        for one, other in combinations(splits.values(), 2):
            assert not any(set(map(identity, one)) & set(map(identity, other)))


def test_the_shares_are_the_recipes_and_the_seed_chooses_the_people():
    splits = split_samples(people(20), RECIPE)
    assert {split: len(own) for split, own in splits.items()} == {"train": 24, "dev": 8, "test": 8}
    assert split_samples(people(20), RECIPE) == splits != split_samples(people(20), load_recipe("scpad", ["seed=1"]))


def test_a_pinned_file_takes_its_person_along():
    samples = [*people(9), Sample(Path("pinned"), "live", "person 4", split="test")]
    assert sum(sample.subject == "person 4" for sample in split_samples(samples, RECIPE)["test"]) == 3


def test_one_person_pinned_to_two_splits_is_refused():
    twice = [Sample(Path(split), "live", "ann", split=split) for split in ("train", "test")]
    with pytest.raises(DataError, match="two splits"):
        split_samples(people(9) + twice, RECIPE)


def test_an_official_split_stands_even_with_one_person_on_both_sides():
    official = {split: [Sample(Path(split), "live", "ann", split=split, official=True)] for split in SPLITS}
    samples = [own for (own,) in official.values()]
    assert split_samples(samples, RECIPE) == official
    assert [len(own) for own in split_samples(people(5) + samples, RECIPE).values()] == [7, 3, 3]


def test_thinning_keeps_every_person_label_and_video():
    pictures = [Sample(Path(f"{number}.jpg"), "live", "ann") for number in range(7)]
    others = [*people(2), Sample(Path("a.mp4"), "live", "ann"), Sample(Path("b.mp4"), "live", "ann")]
    assert thin_out(pictures + others, 3) == pictures[::3] + others


@pytest.mark.parametrize("count", [0, 2])
def test_too_few_people_are_refused(count):
    with pytest.raises(DataError, match="needs three"):
        split_samples(people(count), RECIPE)
