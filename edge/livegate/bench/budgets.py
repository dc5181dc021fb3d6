"""The one table of budgets, for `livegate bench --check`, `livegate doctor` and the tests."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from livegate.bench.timing import Timing

BOARD_MODEL = Path("/proc/device-tree/model")
CPU_INFO = Path("/proc/cpuinfo")
_UNITS_MORE_WITHOUT_DOT_PRODUCT = 40
_BOARDS = ("Raspberry Pi 4", "Raspberry Pi 5", "Raspberry Pi Compute Module 4", "Raspberry Pi Compute Module 5")


class Budget(NamedTuple):
    """`units` is under twice what the default bundle takes. On a Pi 4 or 5, the mean in `pi_ms` replaces it.

    Each of the case's `confirmations` is allowed more on a processor with no int8 dot product.
    """

    units: float = math.inf
    pi_ms: float = math.inf
    memory_mb: float = math.inf
    confirmations: int = 0


BUDGETS = {
    "hscbb": Budget(units=0.15),
    "faces": Budget(units=2.2),
    "quality": Budget(units=0.25),
    "screening": Budget(units=1.6),
    "confirming": Budget(units=17, confirmations=1),
    # Slower, and a visitor waits for over a second.
    "close_up": Budget(units=17, pi_ms=400, confirmations=1),
    "idle": Budget(units=0.25),
    "frame": Budget(units=1.5, pi_ms=33),
    "frame_1080p": Budget(units=1.9),
    "still": Budget(units=22, confirmations=1),
    "attempt": Budget(units=55, confirmations=2),
    "verdict": Budget(units=70, pi_ms=1000, confirmations=2),
    "help": Budget(units=70),
    "check": Budget(units=520, memory_mb=150),
    "run": Budget(memory_mb=150),
}


def has_dot_product() -> bool:
    return CPU_INFO.exists() and bool(re.search(r"_vnni\b|\basimddp\b", CPU_INFO.read_text(errors="replace")))


def is_pi() -> bool:
    return BOARD_MODEL.exists() and BOARD_MODEL.read_text(errors="replace").startswith(_BOARDS)


def breaches(timings: Iterable[Timing]) -> list[str]:
    """A sentence for each budget that is not kept on this machine."""
    found = []
    for timing in timings:
        budget = BUDGETS[timing.name]
        units = budget.units + budget.confirmations * (0 if has_dot_product() else _UNITS_MORE_WITHOUT_DOT_PRODUCT)
        speed = (timing.mean_ms, budget.pi_ms, "ms") if is_pi() else (timing.units, units, "units")
        for amount, limit, unit in (speed, (timing.memory_mb or 0, budget.memory_mb, "MB")):
            if amount > limit:
                found.append(f"{timing.name} takes {amount:g} {unit}, and its budget is {limit:g}")
    return found
