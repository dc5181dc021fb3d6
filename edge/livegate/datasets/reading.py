"""Reading a data set from a folder or a manifest (docs/evaluation.md)."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from unicodedata import normalize

from livegate.datasets.layouts.celeba_spoof import CELEBA_SPOOF
from livegate.datasets.layouts.layout import ALL, Layout
from livegate.datasets.layouts.nuaa import NUAA
from livegate.datasets.layouts.oulu_npu import OULU_NPU
from livegate.datasets.layouts.replay_attack import REPLAY_ATTACK
from livegate.datasets.layouts.siw import SIW
from livegate.datasets.manifest import read_manifest_csv
from livegate.datasets.run_samples import is_run, read_run_samples
from livegate.datasets.samples import LABELS, MEDIA_SUFFIXES, Sample
from livegate.errors import DataError
from livegate.files import identify_file, walk_files
from livegate.printable import printable

LAYOUTS = (REPLAY_ATTACK, OULU_NPU, SIW, NUAA, CELEBA_SPOOF)
_LAYOUT_NAMES = ", ".join(layout.name for layout in LAYOUTS)
# NUAA's two folders are also met beside folders of our own.
_LABEL_BY_FOLDER = {label: label for label in LABELS} | {"clientraw": "live", "imposterraw": "print"}
_DEV_STEP, _ENOUGH_DEV_PEOPLE = 5, 200
_KINDS_NAMED = 5

Say = Callable[[str], None]
_warn = logging.getLogger(__name__).warning


def load_samples(path: Path, protocol: str | None = None, say: Say = _warn) -> list[Sample]:
    """From a manifest CSV, or a folder: one with a manifest.csv, a public data set, class folders or a training run.

    `protocol` chooses among a public data set's own divisions into splits. `say` is told of files that are skipped.
    """
    path = path.resolve()
    if path.is_file() and path.suffix.lower() in MEDIA_SUFFIXES:
        raise DataError(f"{path} has no label: put it in live/, print/ or replay/, and give the folder above those")
    manifest = path / "manifest.csv" if path.is_dir() else path
    layout = None if manifest.is_file() else _find_layout(path)
    if protocol and not layout:
        raise DataError(f"{path} has no protocols: --protocol is for {_LAYOUT_NAMES}, as their owners ship them")
    skipped: dict[str, list[Path]] = defaultdict(list)
    if layout:
        samples = _read_layout(layout, path, protocol or layout.protocols[0])
    elif manifest.is_file():
        samples = _read_manifest(manifest, path, skipped)
    elif not (samples := _read_class_folders(path, skipped)) and is_run(path):
        samples, skipped = [sample for sample, _ in read_run_samples(path)], {}
    for reason, paths in skipped.items():
        if paths:
            say(_describe_skipped(reason, paths))
    if not samples:
        raise DataError(
            f"no samples in {path}: expected images or videos in live/, print/ and replay/ (or spoof/), "
            f"the rows of a manifest, or one of {_LAYOUT_NAMES}"
        )
    return samples


def load_data_sets(paths: Sequence[Path], protocol: str | None = None, say: Say = _warn) -> list[list[Sample]]:
    """The samples of each path. They may overlap, but not disagree."""
    data_sets = [load_samples(path, protocol, say) for path in paths]
    if len(data_sets) > 1:
        _find_repeats(chain(*data_sets))
    return data_sets


def list_folds(path: Path, protocol: str) -> list[str]:
    """The folds of a public data set's protocol: 3.1 and 3.2 for SiW's 3. Most protocols have none."""
    layout = _find_layout(path) if path.is_dir() else None
    return [name for name in layout.protocols if name.startswith(f"{protocol}.")] if layout else []


def _describe_skipped(reason: str, paths: list[Path]) -> str:
    kinds = Counter(path.suffix.lower() or "other" for path in paths).most_common(_KINDS_NAMED)
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds)
    return printable(f"Skipped {len(paths):,} ({listed}) as {reason}. The first is {paths[0]}")


def _find_repeats(samples: Iterable[Sample]) -> list[Sample]:
    """The samples whose file came before, perhaps by another name. Raises DataError if it had another label then."""
    firsts: dict[object, Sample] = {}
    repeats = []
    for sample in samples:
        if sample.label and (first := firsts.setdefault(identify_file(sample.path), sample)) is not sample:
            if first.label != sample.label:
                raise DataError(
                    f"one file has two labels: {first.path} is {first.label}, and {sample.path} is {sample.label}. "
                    "Remove the link or the row that is wrong"
                )
            repeats.append(sample)
    return repeats


def _read_manifest(manifest: Path, given: Path, skipped: dict[str, list[Path]]) -> list[Sample]:
    samples = read_manifest_csv(manifest)
    _find_repeats(samples)
    if given.is_dir():
        listed = {identify_file(sample.path) for sample in samples}
        unlisted = [path for path in walk_files(given, MEDIA_SUFFIXES) if identify_file(path) not in listed]
        skipped[f"not listed in {manifest.name}"] = unlisted
    return samples


def _find_layout(root: Path) -> Layout | None:
    if any(folder.name.lower() in LABELS for folder in root.iterdir()):
        return None
    return next((layout for layout in LAYOUTS if all(any(root.glob(sign)) for sign in layout.signs)), None)


def _read_layout(layout: Layout, root: Path, protocol: str) -> list[Sample]:
    if protocol not in layout.protocols:
        raise DataError(f"{layout.name} has no protocol {protocol!r}: use {', '.join(layout.protocols)}")
    samples = list(layout.read(root, protocol))
    dev_people = set() if any(sample.split == "dev" for sample in samples) else _choose_dev_people(samples)
    for index, sample in enumerate(samples):
        split = "dev" if sample.split == "train" and sample.subject in dev_people else sample.split
        samples[index] = replace(sample, split="") if protocol == ALL else replace(sample, split=split, official=True)
    return samples


def _choose_dev_people(samples: list[Sample]) -> set[str]:
    """For a protocol with no development split: the same training people every time, so that results compare."""
    people = sorted({sample.subject for sample in samples if sample.split == "train"})
    return set(people[1 :: max(_DEV_STEP, len(people) // _ENOUGH_DEV_PEOPLE)])


def _read_class_folders(root: Path, skipped: dict[str, list[Path]]) -> list[Sample]:
    samples: list[Sample] = []
    for entry in sorted(root.iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            samples += _read_class_folder(entry, skipped["hidden, or not a known kind of picture or video"])
        elif entry.suffix.lower() in MEDIA_SUFFIXES:
            skipped["outside the class folders"].append(entry)
    # Under two people's names, one file could be both trained and tested on.
    repeats = _find_repeats(samples)
    skipped["a second name for a file that is read"] = [sample.path for sample in repeats]
    left_out = set(repeats)
    return [sample for sample in samples if sample not in left_out]


def _read_class_folder(folder: Path, skipped: list[Path]) -> Iterator[Sample]:
    label = _LABEL_BY_FOLDER.get(folder.name.lower())
    for path in walk_files(folder, MEDIA_SUFFIXES, skipped):
        if label is None:
            # Skipping a misspelt `replays/` would train a model that has never seen a screen.
            hint = f"name it one of {', '.join(LABELS)}, or move it elsewhere"
            if layout := _find_layout(folder):
                hint = f"it holds {layout.name}, so give that folder itself"
            raise DataError(f"{folder} is not a class: {hint}")
        *parents, _ = path.relative_to(folder).parts
        yield Sample(path, label, subject=normalize("NFC", parents[0]) if parents else "")
