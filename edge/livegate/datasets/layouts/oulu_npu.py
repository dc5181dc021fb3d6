"""OULU-NPU, with the lists of its four protocols."""

from collections.abc import Iterator
from pathlib import Path

from livegate.datasets.layouts.layout import ALL, Layout, list_videos, parse_name, read_lines
from livegate.datasets.samples import SPLITS, Sample
from livegate.errors import DataError

# By the name's last field. The lists' own labels call every attack -1, except in Test.
_LABELS = {"1": "live", "2": "print", "3": "print", "4": "replay", "5": "replay"}
_FOLDS = tuple(f"{protocol}.{fold}" for protocol in (3, 4) for fold in range(1, 7))


def _read(root: Path, protocol: str) -> Iterator[Sample]:
    for split in SPLITS:
        folder = root / f"{split.title()}_files"
        if folder.exists():
            for path in list_videos(folder) if protocol == ALL else _listed(folder, split, protocol):
                user, kind = parse_name(r"\d_\d_(\d+)_([1-5])\b", path, "1_1_01_1.avi")
                yield Sample(path, _LABELS[kind], f"oulu-npu {user}", source="oulu-npu", split=split)


def _listed(folder: Path, split: str, protocol: str) -> Iterator[Path]:
    number, _, fold = protocol.partition(".")
    list_name = f"Protocol_{number}/{split.title()}{fold and '_'}{fold}.txt"
    # Unpacking often leaves Protocols/Protocols and Train_files/Train_files.
    lists = folder.parent / "Protocols"
    videos = {path.stem: path for path in list_videos(folder)}
    for place, line in read_lines(next(lists.glob(f"**/{list_name}"), lists / list_name)):
        stem = line.rpartition(",")[2].strip()
        if stem not in videos:
            raise DataError(f"{place}: there is no video {stem!r} in {folder}")
        yield videos[stem]


OULU_NPU = Layout("OULU-NPU", ("[TD]*_files/**/?_?_??_?.*",), ("1", "2", *_FOLDS, ALL), _read)
