"""A file that exists while the door runs, so that the next run knows of a crash or a power cut."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from livegate.devices.health import Health
from livegate.door.events import Part


@contextmanager
def running_marker(path: Path, health: Health) -> Iterator[bool]:
    """Gives whether the last run left its marker behind. An exception leaves this one behind too."""
    unclean = False
    try:
        unclean = path.exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    except OSError as error:
        health.fail(Part.STATE, f"cannot write {path}: {error.strerror}")
    yield unclean
    with suppress(OSError):
        path.unlink()
