"""Talking the installer through the presentations."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import click

from livegate.devices.frames import Frames
from livegate.devices.metering import FaceMeter
from livegate.printable import printable
from livegate.record.store import Store
from livegate.record.takes import Takes
from livegate.vision.checker import Checker
from livegate.vision.pixels import Pixels
from livegate.vision.result import Verdict

_INSTRUCTIONS = {
    "live": "Walk up as a visitor would, look at the camera until the clip is saved, then step out of view.",
    "print": "Hold up a printed photo, then take it away. Keep your own face out of view throughout.",
    "replay": "Hold up a face on a phone or a tablet, then take it away. Keep your own face out of view throughout.",
}
_VARIATIONS = {
    "live": ("straight on", "a step back", "nearer", "head a little turned", "glasses or a hat", "another light"),
    "print": ("straight on", "nearer, edges out of view", "a step back", "bent", "trimmed", "another photo"),
    "replay": ("straight on", "nearer, edges out of view", "tilted", "brightest", "dimmed", "another face or screen"),
}


class Guide:
    def __init__(self, checker: Checker, store: Store, count: int, meter: FaceMeter | None) -> None:
        self._checker, self._store, self._count, self._meter = checker, store, count, meter
        self._status = ""
        self.saved: Counter[str] = Counter()

    def record(self, labels: Sequence[str], frames: Frames, *, at_camera: bool) -> None:
        for label in labels:
            if at_camera:
                click.secho(f"\n{label}: {self._count} presentations", bold=True)
                click.echo(_INSTRUCTIONS[label])
                # A camera that does not work is reported before anyone has walked to the door.
                next(frames)
                if label != "live":
                    click.prompt("Press Enter when you are ready", "", show_default=False)
            # Whoever pressed Enter is probably in view, and must not be filed as an attack.
            takes = Takes(clear_first=at_camera and label != "live")
            for frames_bgr in islice(self._clips(label, takes, frames, at_camera=at_camera), self._count):
                self._save(label, frames_bgr)

    def _clips(
        self, label: str, takes: Takes, frames: Iterable[tuple[float, Pixels]], *, at_camera: bool
    ) -> Iterator[list[Pixels]]:
        for time_s, frame_bgr in frames:
            faces = self._checker.find_faces(frame_bgr)
            # The threshold must be placed on faces that are exposed as the door will expose them.
            if self._meter:
                self._meter.see(time_s, frame_bgr, faces)
            if frames_bgr := takes.see(time_s, frame_bgr, faces):
                yield frames_bgr
            else:
                variation = _VARIATIONS[label][self.saved[label] % len(_VARIATIONS[label])]
                self._show(f"[{variation}] {takes.advice}" if at_camera else takes.advice)
        if frames_bgr := takes.finish():
            yield frames_bgr

    def _show(self, status: str) -> None:
        """On a terminal, one line that is written over."""
        if status != self._status:
            self._status, in_place = status, sys.stdout.isatty()
            click.echo(f"\r\033[K{status[:79]}" if in_place else status, nl=not in_place)

    def _save(self, label: str, frames_bgr: list[Pixels]) -> None:
        path = self._store.add(label, frames_bgr)
        self.saved[label] += 1
        result = self._checker.check(frames_bgr[len(frames_bgr) // 2])
        line = f"{label} {self.saved[label]}/{self._count}  score {result.live_score:.3f}  {printable(str(path))}"
        # The bell is for someone who is facing the door, not the terminal.
        click.echo(f"\r\033[K\a{line}" if sys.stdout.isatty() else line)
        if label != "live" and result.verdict is Verdict.LIVE:
            click.secho("  This passes as live. Delete the file only if it shows a real face.", fg="yellow")
