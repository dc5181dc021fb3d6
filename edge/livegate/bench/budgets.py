"""The one table of budgets, for `livegate bench --check`, `livegate doctor` and the tests."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from livegate.bench.timing import Timing

BOARD_MODEL = Path("/proc/device-tree/model")
_BOARDS = ("Raspberry Pi 4", "Raspberry Pi 5", "Raspberry Pi Compute Module 4", "Raspberry Pi Compute Module 5")


class Budget(NamedTuple):
    """`units` is about twice what the default bundle takes. On a Pi 4 or 5, the mean in `pi_ms` replaces it."""

    units: float = math.inf
    pi_ms: float = math.inf
    memory_mb: float = math.inf


BUDGETS = {
    "hscbb": Budget(units=0.15),
    "faces": Budget(units=2.4),
    "quality": Budget(units=0.25),
    "screening": Budget(units=2),
    "confirming": Budget(units=90),
    # What the door's longest gap between frames leaves. Slower, it turns away whoever needs a close-up.
    "close_up": Budget(pi_ms=400),
    "idle": Budget(units=0.25),
    "frame": Budget(units=1.9, pi_ms=33),
    "frame_1080p": Budget(units=2.2),
    "still": Budget(units=95),
    "attempt": Budget(units=200),
    "verdict": Budget(pi_ms=1000),
    "help": Budget(units=70),
    "check": Budget(units=520, memory_mb=160),
    "run": Budget(memory_mb=170),
}


def is_pi() -> bool:
    return BOARD_MODEL.exists() and BOARD_MODEL.read_text(errors="replace").startswith(_BOARDS)


def breaches(timings: Iterable[Timing]) -> list[str]:
    """A sentence for each budget that is not kept on this machine."""
    found = []
    for timing in timings:
        budget = BUDGETS[timing.name]
        speed = (timing.mean_ms, budget.pi_ms, "ms") if is_pi() else (timing.units, budget.units, "units")
        for amount, limit, unit in (speed, (timing.memory_mb or 0, budget.memory_mb, "MB")):
            if amount > limit:
                found.append(f"{timing.name} takes {amount:g} {unit}, and its budget is {limit:g}")
    return found
