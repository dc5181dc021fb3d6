"""What the public data sets' readers share."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from livegate.datasets.samples import Sample
from livegate.errors import DataError
from livegate.files import walk_files
from livegate.vision.video import VIDEO_SUFFIXES

# The protocol that every data set has: all of its files, in no split.
ALL = "all"


@dataclass(frozen=True)
class Layout:
    """A folder has this layout if each of the `signs`, which are glob patterns, matches something in it.

    `read` takes the folder and one of the `protocols`, of which the first is the default.
    """

    name: str
    signs: tuple[str, ...]
    protocols: tuple[str, ...]
    read: Callable[[Path, str], Iterator[Sample]]


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise DataError(f"cannot read the protocol's list {path}: {error.strerror}") from error
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            yield f"{path}, line {number}", line.strip()


def parse_name(pattern: str, path: Path, example: str) -> tuple[str, ...]:
    """The groups of `pattern` at the start of a file's name."""
    if not (match := re.match(pattern, path.name)):
        raise DataError(f"{path} is not named as this data set's files are, like {example}: move it elsewhere")
    return match.groups()


def list_videos(folder: Path) -> Iterator[Path]:
    """None if the folder is missing: owners ship each split as an archive of its own, and not all are always needed."""
    return walk_files(folder, VIDEO_SUFFIXES) if folder.exists() else iter(())
