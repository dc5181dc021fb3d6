"""Labelled files, and the frames in them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from livegate.errors import DataError, ImageError
from livegate.vision.images import IMAGE_SUFFIXES, read_reduced
from livegate.vision.pixels import Pixels
from livegate.vision.video import RAW_FPS, VIDEO_SUFFIXES, read_video

LABELS = ("live", "print", "replay", "spoof")
SPLITS = ("train", "dev", "test")
# A `frame` came from a camera like a door's. The other kinds are material for the attack simulator.
KINDS = ("frame", "portrait", "scene", "hand")
MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES
_FRAME_INTERVAL_S = 0.1


@dataclass(frozen=True, slots=True)
class Sample:
    """An image or a video. Empty text means unknown; scenes and hands have no label.

    An `official` split is a data set's own, and stands even where it has one person on both sides.
    Only the first `max_s` seconds of a video are used.
    """

    path: Path
    label: str
    subject: str = ""
    clip: str = ""
    source: str = ""
    kind: str = "frame"
    split: str = ""
    # Not in the repr, which names the crops of existing runs.
    official: bool = field(default=False, repr=False)
    max_s: float | None = field(default=None, repr=False)

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES

    @property
    def recording(self) -> str:
        """Shared by the frames of one video or clip. A picture in no clip is a recording of its own."""
        if self.clip and not self.is_video:
            return f"clip {self.source}/{self.subject}/{self.label}/{self.clip}"
        return f"file {self.path}"

    @property
    def person(self) -> str:
        """Shared by all that could show one person. With no subject, that is anyone in the source."""
        if self.subject:
            return f"subject {self.subject.casefold()}"
        return f"source {self.source}" if self.source else self.recording

    def frames(self) -> Iterator[Pixels]:
        """The image, or ten frames for each second of the video."""
        return (frame_bgr for _, frame_bgr in self.timed_frames(_FRAME_INTERVAL_S))

    def timed_frames(self, min_interval_s: float = 0.0, raw_fps: float = RAW_FPS) -> Iterator[tuple[float, Pixels]]:
        """As `read_video` gives them. An image is one frame, at time 0."""
        try:
            if self.is_video:
                for time_s, frame_bgr in read_video(self.path, min_interval_s, raw_fps):
                    if self.max_s is not None and time_s >= self.max_s:
                        return
                    yield time_s, frame_bgr
            else:
                yield 0.0, read_reduced(self.path)[0]
        except ImageError as error:
            raise DataError(f"{self.path}: {error}") from error
