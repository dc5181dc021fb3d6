"""Choosing the files that fix the threshold and the files that are tested, so that nothing leaks into the test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from livegate.datasets.run_samples import FILE_NAME, read_run_samples
from livegate.datasets.samples import Sample
from livegate.errors import DataError

_FileKey = tuple[str, str, str, int]


@dataclass(frozen=True)
class HeldOut:
    """`dev` is empty unless it has live faces and attacks. `notes` are what a reader of the figures must know."""

    dev: list[Sample]
    test: list[Sample]
    notes: list[str]


@dataclass
class _Seen:
    """What runs have learnt from (`trained`), or have also been tuned on (`files` and `people`)."""

    trained: set[_FileKey] = field(default_factory=set)
    files: set[_FileKey] = field(default_factory=set)
    people: set[str] = field(default_factory=set)

    def add(self, run_folder: Path) -> None:
        for sample, size_bytes in read_run_samples(run_folder):
            if sample.split != "test":
                self.files.add(key := _key(sample, size_bytes))
                self.people.add(sample.person)
                if sample.split == "train":
                    self.trained.add(key)


def _key(sample: Sample, size_bytes: int | None = None) -> _FileKey:
    """Knows a file again after its data set has been moved or copied."""
    try:
        size_bytes = sample.path.stat().st_size if size_bytes is None else size_bytes
    except FileNotFoundError:
        raise DataError(f"{sample.path} is gone: if the run's data has moved, give its place with --data") from None
    return sample.label, sample.path.parent.name, sample.path.name, size_bytes


def _once_each(samples: Iterable[Sample]) -> list[Sample]:
    """Data sets can overlap, as a folder and a manifest of it do."""
    return list({(sample.path, sample.label): sample for sample in samples}.values())


def _has_both_sides(samples: Iterable[Sample]) -> bool:
    return len({sample.label == "live" for sample in samples}) == 2


def choose_held_out(
    data_sets: Sequence[Sequence[Sample]], run_folders: Sequence[Path], *, one_side_will_do: bool = False
) -> HeldOut:
    """Each data set's test split, or all of it that is in no split; less what any of the runs has seen."""
    seen, notes = _Seen(), []
    for folder in dict.fromkeys(run_folders):
        if (folder / FILE_NAME).exists():
            seen.add(folder)
        else:
            notes.append(f"{folder} does not list its files, so nothing checks that it has not seen the test files.")

    dev, test, known_people, left_out = [], [], set(seen.people), 0
    for samples in data_sets:
        frames = [sample for sample in samples if sample.kind == "frame"]
        split = "test" if any(sample.split == "test" for sample in frames) else ""
        offered = [sample for sample in frames if sample.split == split]
        unseen = [sample for sample in offered if not (seen.files and _key(sample) in seen.files)]
        if not split and len(unseen) < len(offered):
            # It is the run's own data, so the same name is surely the same person.
            unseen = [sample for sample in unseen if sample.person not in seen.people]
        test += unseen
        left_out += len(offered) - len(unseen)
        dev += [own for own in frames if own.split == "dev" and not (seen.trained and _key(own) in seen.trained)]
        known_people |= {sample.person for sample in frames if sample.split in ("train", "dev")}

    dev, test = _once_each(dev), _once_each(test)
    if left_out:
        notes.append(f"{left_out:,} files are left out, because a run was trained or tuned on them or their people.")
    if not (test if one_side_will_do else _has_both_sides(test)):
        live_count = sum(sample.label == "live" for sample in test)
        where = "in the `test` split" if any(sample.split for sample in test) else "to test"
        raise DataError(
            f"error rates need live faces and attacks; there are {live_count} and {len(test) - live_count} files "
            f"{where}{f', after leaving out {left_out} that a run has seen' if left_out else ''}: "
            "give others with --data"
        )
    if loose := sum(not (sample.subject or sample.source) for sample in test):
        notes.append(f"{loose:,} files name no person, so each counts as someone else, in splits and in intervals.")
    people = {sample.person for sample in test}
    if shared := people & known_people:
        notes.append(
            f"{len(shared)} of the {len(people)} test people are also in a training or development split, "
            "so the figures leak: expect worse on strangers."
        )
    return HeldOut(dev if _has_both_sides(dev) else [], test, notes)
