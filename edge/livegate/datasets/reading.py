"""Reading a data set from a folder or a manifest (docs/datasets.md)."""

from collections.abc import Iterator
from dataclasses import replace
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
from livegate.files import walk_files

LAYOUTS = (REPLAY_ATTACK, OULU_NPU, SIW, NUAA, CELEBA_SPOOF)
_LAYOUT_NAMES = ", ".join(layout.name for layout in LAYOUTS)
# NUAA's two folders are also met beside folders of our own.
_LABEL_BY_FOLDER = {label: label for label in LABELS} | {"clientraw": "live", "imposterraw": "print"}
_DEV_STEP, _ENOUGH_DEV_PEOPLE = 5, 200


def load_samples(path: Path, protocol: str | None = None) -> list[Sample]:
    """From a manifest CSV, or a folder: one with a manifest.csv, a public data set, class folders or a training run.

    `protocol` chooses among a public data set's own divisions into splits.
    """
    path = path.resolve()
    if path.is_file() and path.suffix.lower() in MEDIA_SUFFIXES:
        raise DataError(f"{path} has no label: put it in live/, print/ or replay/, and give the folder above those")
    manifest = path / "manifest.csv" if path.is_dir() else path
    layout = None if manifest.is_file() else _find_layout(path)
    if protocol and not layout:
        raise DataError(f"{path} has no protocols: --protocol is for {_LAYOUT_NAMES}, as their owners ship them")
    if layout:
        samples = _read_layout(layout, path, protocol or layout.protocols[0])
    elif manifest.is_file():
        samples = read_manifest_csv(manifest)
    else:
        samples = list(_read_class_folders(path))
    if not samples and is_run(path):
        samples = [sample for sample, _ in read_run_samples(path)]
    if not samples:
        raise DataError(
            f"no samples in {path}: expected images or videos in live/, print/ and replay/ (or spoof/), "
            f"the rows of a manifest, or one of {_LAYOUT_NAMES}"
        )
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


def _read_class_folders(root: Path) -> Iterator[Sample]:
    for folder in sorted(root.iterdir()):
        if not folder.is_dir() or folder.name.startswith("."):
            continue
        label = _LABEL_BY_FOLDER.get(folder.name.lower())
        for path in walk_files(folder, MEDIA_SUFFIXES):
            if label is None:
                # Skipping a misspelt `replays/` would train a model that has never seen a screen.
                hint = f"name it one of {', '.join(LABELS)}, or move it elsewhere"
                if layout := _find_layout(folder):
                    hint = f"it holds {layout.name}, so give that folder itself"
                raise DataError(f"{folder} is not a class: {hint}")
            *parents, _ = path.relative_to(folder).parts
            yield Sample(path, label, subject=normalize("NFC", parents[0]) if parents else "")
