"""What is timed. A case gives one round of steps, each of which is one measurement."""

import math
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import cv2

from livegate.bench.footage import FPS, Footage, empty_scene, fit_to, moving_portrait
from livegate.door.events import Attempt
from livegate.errors import ImageError, LivegateError
from livegate.parallel import door_thread_count
from livegate.service.loop import Loop
from livegate.vision.checker import Checker
from livegate.vision.colour import hscbb
from livegate.vision.crop import crop_face
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.quality import find_flaw
from livegate.vision.result import Score, Verdict

Step = Callable[[], object]

# The kernel's other figure, ru_maxrss, starts from the parent's.
_LIVEGATE_THEN_ITS_MEMORY = """
import atexit, pathlib, sys
from livegate.cli import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: status.exists() and print(status.read_text(), file=sys.stderr))
main()
"""


class Resident(NamedTuple):
    """What a step that is a process of its own gives."""

    peak_mb: float | None


class Bench:
    """What the cases work on. Files for the commands are written in `scratch`."""

    def __init__(self, model: Path | None, scratch: Path, footage: Footage | None = None) -> None:
        self.model, self._scratch = model, scratch
        self.footage = footage or moving_portrait()
        self.checker = self.open_checker(threads=1)
        self.faces = [(bgr, face) for _, bgr in self.footage for face in self.checker.find_faces(bgr)[:1]]
        if len(self.faces) < len(self.footage) / 2:
            raise ImageError(f"only {len(self.faces)} of the first {len(self.footage)} frames show a face")

    def open_checker(self, threads: int) -> Checker:
        """It passes every face, so that each stage runs whatever the model makes of the footage."""
        return Checker(self.model, threads=threads, threshold=sys.float_info.min)

    @cached_property
    def door_checker(self) -> Checker:
        return self.open_checker(door_thread_count())

    @cached_property
    def files(self) -> list[Path]:
        paths = [self._scratch / f"{index}.jpg" for index in range(len(self.footage))]
        for path, (_, frame_bgr) in zip(paths, self.footage, strict=True):
            path.write_bytes(cv2.imencode(".jpg", frame_bgr)[1].tobytes())
        return paths

    def on_faces(self, work: Callable[[Pixels, Face], object], count: int | None = None) -> list[Step]:
        return [partial(work, frame_bgr, face) for frame_bgr, face in self.faces[:count]]

    def in_loop(self, footage: Footage) -> list[Step]:
        """An attempt whose first confirmation is never made, so that the confirming network stays out of it."""
        loop = Loop(self.checker, start_job=lambda job: None)
        return [partial(loop.see, *frame) for frame in footage]

    def command(self, name: str, *arguments: Path) -> list[Step]:
        model = ["--model", self.model] if self.model and arguments else []
        return [partial(_run_command, [*name.split(), *map(str, [*arguments, *model])])]


def _run_command(arguments: list[str]) -> Resident:
    command = [sys.executable, "-P", "-c", _LIVEGATE_THEN_ITS_MEMORY, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise LivegateError(f"`livegate {arguments[0]}` failed: {done.stderr.partition('Name:')[0].strip()}")
    peak_kib = done.stderr.partition("VmHWM:")[2].split()
    return Resident(int(peak_kib[0]) * 1024 / 1e6 if peak_kib else None)


def _attempt(checker: Checker, footage: Footage, *, paced: bool = False) -> None:
    """If `paced`, no frame is there before its time, and as with a camera only the newest one is taken."""
    loop, start_s, verdict = Loop(checker), time.perf_counter() - footage[0][0], None
    for (time_s, frame_bgr), (next_s, _) in zip(footage, [*footage[1:], (math.inf, None)], strict=True):
        if paced:
            if start_s + next_s < time.perf_counter():
                continue
            time.sleep(max(0, start_s + time_s - time.perf_counter()))
        verdict = next((event.verdict for event in loop.see(time_s, frame_bgr) if isinstance(event, Attempt)), None)
        if verdict:
            break
    if verdict is Verdict.LIVE:
        return
    if not paced:
        raise ImageError("the footage brings no verdict: it needs one clear, well-lit face for its first second")
    # This raises if the footage is at fault. Otherwise the machine is too slow, and both runs' time counts against it.
    _attempt(checker, footage)


def _longest_confirmation(bench: Bench) -> list[Step]:
    """On the door's cores, and with the bundle's close-up, if it has one, whether or not this face needs it."""
    checker = bench.door_checker
    network, close_up = checker.confirming or checker.screening, checker.manifest.close_up
    views = [network.view, close_up.view(network.view)] if close_up else [network.view]
    return bench.on_faces(lambda frame_bgr, face: [network.logits(view.of(frame_bgr, face)) for view in views], 3)


def _idle(bench: Bench) -> list[Step]:
    scene = [frame_bgr for _, frame_bgr in empty_scene()]
    return bench.in_loop([(index / FPS, frame_bgr) for index, frame_bgr in enumerate(scene * 7)])


CASES: dict[str, Callable[[Bench], list[Step]]] = {
    "hscbb": lambda bench: [partial(hscbb, crop_face(bgr, face, 3, 128)) for bgr, face in bench.faces],
    "faces": lambda bench: bench.on_faces(lambda frame_bgr, _: bench.checker.find_faces(frame_bgr)),
    "quality": lambda bench: bench.on_faces(find_flaw),
    "screening": lambda bench: bench.on_faces(bench.checker.screen),
    "confirming": lambda bench: bench.on_faces(partial(bench.checker.confirm, screened=Score(1)), 3),
    "close_up": _longest_confirmation,
    "idle": _idle,
    "frame": lambda bench: bench.in_loop(bench.footage),
    "frame_1080p": lambda bench: bench.in_loop([(time_s, fit_to(bgr, 1920, 1080)) for time_s, bgr in bench.footage]),
    "still": lambda bench: bench.on_faces(lambda frame_bgr, _: bench.checker.check(frame_bgr), 3),
    "attempt": lambda bench: [partial(_attempt, bench.checker, bench.footage)],
    "verdict": lambda bench: [partial(_attempt, bench.door_checker, bench.footage, paced=True)],
    "help": lambda bench: bench.command("--help"),
    "check": lambda bench: bench.command("check", bench.files[0]),
    "run": lambda bench: bench.command("run --source", bench.files[0].parent),
}
