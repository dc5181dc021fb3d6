"""Finding the files that a user means, and opening and writing them without surprises."""

import os
import re
import stat
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import IO, AnyStr


def walk_files(folder: Path, suffixes: frozenset[str], skipped: list[Path] | None = None) -> Iterator[Path]:
    """Files below a folder in name order. Hidden ones are left out: macOS leaves a `._name.jpg` beside each photo.

    Those, hidden folders and files of other kinds are added to `skipped`. A folder that cannot be listed is given last
    as if it were a file, so that opening it reports the cause.
    """
    visited = set()
    failures: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=failures.append, followlinks=True):
        visited.add(Path(parent).resolve())
        if skipped is not None:
            skipped += (Path(parent, name) for name in sorted(folders) if name.startswith("."))
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and Path(parent, name).resolve() not in visited
        )
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix.lower() in suffixes and not path.name.startswith("."):
                yield path
            elif skipped is not None:
                skipped.append(path)
    yield from (Path(failure.filename) for failure in failures)


def name_order(path: Path) -> list[str | int]:
    """A key by which frame2 comes before frame10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def identify_file(path: Path) -> object:
    """Equal for all the names and links that lead to one file."""
    try:
        status = path.stat()
    except OSError:
        # Whoever opens it reports the cause.
        return path
    return status.st_dev, status.st_ino


def open_file(path: Path) -> BufferedReader:
    """Raises OSError, with the cause as `strerror`, for an empty file and for a pipe, which could wait for ever."""
    status = path.stat()
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise OSError(None, "a pipe or a device, not a file")
    if stat.S_ISREG(status.st_mode) and status.st_size == 0:
        raise OSError(None, "the file is empty")
    return path.open("rb")


def write_to_disk(file: IO[AnyStr], content: AnyStr) -> None:
    """Returns only when the content would outlast a power cut."""
    file.write(content)
    file.flush()
    os.fsync(file.fileno())
