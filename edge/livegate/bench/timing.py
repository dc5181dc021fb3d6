"""Measuring the cases."""

import resource
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from livegate.bench.cases import CASES, Bench, Resident, Step
from livegate.bench.footage import Footage
from livegate.errors import LivegateError
from livegate.vision.faces import DETECTOR_PATH
from livegate.vision.runtime import load_interpreter


@dataclass(frozen=True)
class Timing:
    """`units` is the mean processor time over that of one bare run of the face detector, so other jobs barely move it.

    `memory_mb` is a command's peak resident size, and for the rest the most that a step allocates.
    """

    name: str
    median_ms: float
    mean_ms: float
    p99_ms: float
    units: float
    memory_mb: float | None


def _processor_s() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.thread_time() + children.ru_utime + children.ru_stime


def _time(step: Step) -> tuple[float, float]:
    """Seconds on the wall and on the processor."""
    processor_s, wall_s = _processor_s(), time.perf_counter()
    step()
    return time.perf_counter() - wall_s, _processor_s() - processor_s


def _memory_mb(step: Step) -> float | None:
    tracemalloc.start()
    try:
        outcome = step()
        return outcome.peak_mb if isinstance(outcome, Resident) else tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(bench: Bench, name: str, duration_s: float) -> Timing:
    """Whole rounds for `duration_s`, after one step that warms up and gives the memory."""
    unit = load_interpreter(DETECTOR_PATH.read_bytes()).invoke
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        memory_mb = _memory_mb(CASES[name](bench)[0])
        steps: list[tuple[float, float]] = []
        units: list[tuple[float, float]] = []
        end_s = time.perf_counter() + duration_s
        while not steps or time.perf_counter() < end_s:
            # By turns, so that both meet the same clock speed and the same neighbours.
            units += map(_time, [unit] * 7)
            steps += map(_time, CASES[name](bench))
    finally:
        cv2.setNumThreads(threads)
    wall_ms, processor_ms = 1000 * np.array(steps).T
    figures = (*np.percentile(wall_ms, [50, 99]), wall_ms.mean(), processor_ms.mean() / 1000 / np.median(units, 0)[1])
    median_ms, p99_ms, mean_ms, unit_count = (round(float(figure), 3) for figure in figures)
    return Timing(name, median_ms, mean_ms, p99_ms, unit_count, memory_mb and round(memory_mb, 2))


def run_cases(
    model: Path | None, names: Sequence[str] = (), duration_s: float = 1, footage: Footage | None = None
) -> Iterator[Timing]:
    """The named cases, or all of them."""
    if unknown := [name for name in names if name not in CASES]:
        raise LivegateError(f"there is no case {unknown[0]!r}: use {', '.join(CASES)}")
    with TemporaryDirectory() as scratch:
        bench = Bench(model, Path(scratch), footage)
        for name in names or CASES:
            yield measure(bench, name, duration_s)
