"""The NUAA Photograph Imposter Database: its raw, detected and normalised versions."""

import re
from collections.abc import Iterator
from pathlib import Path

from livegate.datasets.layouts.layout import ALL, Layout, read_lines
from livegate.datasets.samples import Sample
from livegate.errors import DataError
from livegate.files import walk_files
from livegate.vision.images import IMAGE_SUFFIXES

# The person, glasses, pose and session name a recording; the picture's number follows.
_NAME = re.compile(r"(\d{4}_\d\d_\d\d_\d\d)_\d+\.\w+")


def _read(root: Path, protocol: str) -> Iterator[Sample]:
    for prefix, label in (("Client", "live"), ("Imposter", "print")):
        folder = min(path for path in root.glob(f"{prefix}*") if path.is_dir())
        files = ((path, "") for path in walk_files(folder, IMAGE_SUFFIXES)) if protocol == ALL else _listed(folder)
        for path, split in files:
            name = _NAME.match(path.name)
            subject = path.parent.name if path.parent != folder else ""
            yield Sample(path, label, subject, f"{label} {name[1]}" if name else "", "nuaa", split=split)


def _listed(folder: Path) -> Iterator[tuple[Path, str]]:
    for split in ("train", "test"):
        # ClientRaw is listed in client_train_raw.txt.
        list_name = re.sub(r"(?<=[a-z])(?=[A-Z])", f"_{split}_", folder.name).lower() + ".txt"
        for place, line in read_lines(folder.with_name(list_name)):
            # Mirrors have put their own folders before the names, and added lines for pictures of their own.
            if name := _NAME.search(line):
                path = folder / name[0][:4] / name[0]
                if not path.is_file():
                    raise DataError(f"{place}: there is no file {path}")
                yield path, split


# The official split has the same people on both sides, so it is not the default.
NUAA = Layout("NUAA", ("Client[RFN]*/*", "Imposter[RFN]*/*"), (ALL, "official"), _read)
