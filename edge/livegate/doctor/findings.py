"""What a check reports."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    SKIP = "skip"
    WARN = "warn"
    FAIL = "fail"


class Finding(NamedTuple):
    """Each warning and failure has a `mend`."""

    status: Status
    detail: str
    mend: str | None = None
