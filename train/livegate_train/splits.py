"""Dividing samples into train, dev and test so that no person and no clip is in two of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from livegate.datasets.samples import SPLITS, Sample
from livegate.errors import DataError
from livegate_train.recipe import Recipe

_DRAWS = 300


def _ties(sample: Sample) -> list[str]:
    """Samples that share any of these stay together. With no subject, anyone in the source could be the same person."""
    ties = [f"file {sample.path}"]
    if sample.subject:
        ties.append(f"subject {sample.subject.casefold()}")
    elif sample.source:
        ties.append(f"source {sample.source}")
    if sample.clip:
        ties.append(f"clip {sample.source}/{sample.clip}")
    return ties


def group_samples(samples: Sequence[Sample]) -> list[list[Sample]]:
    leaders: dict[str, str] = {}

    def leader(tie: str) -> str:
        while (above := leaders.setdefault(tie, tie)) != tie:
            leaders[tie] = leaders[above]
            tie = above
        return tie

    for sample in samples:
        *others, widest = map(leader, _ties(sample))
        leaders.update(dict.fromkeys(others, widest))
    groups = defaultdict(list)
    for sample in samples:
        groups[leader(_ties(sample)[0])].append(sample)
    return list(groups.values())


def _pinned_split(group: list[Sample]) -> int:
    """The index of the split that the manifest gives this group, or -1."""
    named = {sample.split: sample for sample in group if sample.split}
    if len(named) > 1:
        places = " and ".join(f"{sample.path} in {split}" for split, sample in named.items())
        raise DataError(f"the manifest puts one person, clip or source in two splits: {places}")
    return SPLITS.index(next(iter(named))) if named else -1


def split_samples(samples: Sequence[Sample], recipe: Recipe) -> dict[str, list[Sample]]:
    """A data set's official split stands. The other samples are divided by person."""
    loose = [sample for sample in samples if not sample.official]
    splits = _draw_splits(loose, recipe) if loose or not samples else {split: [] for split in SPLITS}
    for sample in samples:
        if sample.official:
            splits[sample.split].append(sample)
    return splits


def thin_out(samples: Sequence[Sample], frame_step: int) -> list[Sample]:
    """One in `frame_step` of each person's pictures of each label. Videos are thinned as they are cropped."""
    counters: dict[tuple[str, str], Iterator[int]] = defaultdict(count)
    return [
        sample
        for sample in samples
        if sample.is_video or next(counters[sample.subject, sample.label]) % frame_step == 0
    ]


def _draw_splits(samples: Sequence[Sample], recipe: Recipe) -> dict[str, list[Sample]]:
    """Of many seeded draws, the one that comes closest to the recipe's shares of live faces and of attacks."""
    groups = group_samples(samples)
    pinned = np.array([_pinned_split(group) for group in groups], np.intp)
    live = np.array([sum(sample.label == "live" for sample in group) for group in groups])
    attacks = np.array([len(group) for group in groups]) - live
    if recipe.simulation:
        # Real attacks are scarce, and every split gets simulated ones.
        pinned[(pinned < 0) & (attacks > 0)] = 0
    needed = [live] if recipe.simulation else [live, attacks]
    shares = np.array([1 - recipe.split.dev - recipe.split.test, recipe.split.dev, recipe.split.test])

    rng = np.random.default_rng(recipe.seed)
    best, best_miss = None, np.inf
    for draw in range(_DRAWS):
        # Even odds on every other draw, because a few groups rarely reach a small split otherwise.
        chosen = np.where(pinned < 0, rng.choice(3, len(groups), p=shares if draw % 2 else None), pinned)
        counts = np.array([np.bincount(chosen, weights, 3) for weights in needed])
        if counts.all() and (miss := np.abs(counts / counts.sum(1, keepdims=True) - shares).sum()) < best_miss:
            best, best_miss = chosen, miss
    if best is None:
        raise DataError(
            f"cannot give train, dev and test their own live faces and attacks: there are {np.count_nonzero(live)} "
            f"separate people or clips with live faces and {np.count_nonzero(attacks)} with attacks, and each kind "
            "needs three, not all pinned to one split"
        )
    return {
        split: [sample for member in np.flatnonzero(best == index) for sample in groups[member]]
        for index, split in enumerate(SPLITS)
    }
