"""The rotating JSON Lines audit log."""

import glob
import os
from itertools import pairwise
from pathlib import Path

from livegate.devices.settings import MAX_KEPT_LOGS, AuditConfig
from livegate.door.events import Event
from livegate.errors import DeviceError
from livegate.files import write_to_disk


def append_event(config: AuditConfig, event: Event) -> None:
    """The file is opened for each event, so that a disk that comes back, or a file that was moved, just works."""
    line = event.as_json().encode() + b"\n"
    try:
        config.path.parent.mkdir(parents=True, exist_ok=True)
        if config.path.is_file() and config.path.stat().st_size + len(line) > config.max_mb * 1e6:
            _rotate(config.path, config.keep)
        # Who came when is personal data.
        with open(config.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o640)) as file:
            size = os.fstat(file.fileno()).st_size
            # A power cut can leave half a line, which must not swallow this one.
            torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            write_to_disk(file, b"\n" * torn + line)
        _delete_surplus(config.path, config.keep)
    except OSError as error:
        raise DeviceError(f"cannot write {config.path}: {error.strerror or error}") from error


def _delete_surplus(path: Path, keep: int) -> None:
    """What a larger `keep` has left."""
    for older in path.parent.glob(f"{glob.escape(path.name)}.[1-9]*"):
        number = older.name.removeprefix(f"{path.name}.")
        if number.isdecimal() and keep < int(number) <= MAX_KEPT_LOGS:
            older.unlink()


def _rotate(path: Path, keep: int) -> None:
    names = [path, *(path.with_name(f"{path.name}.{number}") for number in range(1, keep + 1))]
    for newer, older in reversed(list(pairwise(names))):
        if newer.exists():
            newer.replace(older)
