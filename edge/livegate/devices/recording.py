"""A video or a folder of frames, replayed on its own clock."""

from collections.abc import Iterator
from pathlib import Path

from livegate.errors import ImageError
from livegate.files import name_order, walk_files
from livegate.vision.images import IMAGE_SUFFIXES, read_image
from livegate.vision.pixels import Pixels
from livegate.vision.video import read_video


def read_recording(path: Path, fps: float) -> Iterator[tuple[float, Pixels]]:
    """Every frame, with its time in seconds. `fps` is for a folder or a raw stream, which have no times."""
    if path.is_file() and path.suffix.lower() in IMAGE_SUFFIXES:
        raise ImageError(f"{path} is one picture: use `livegate check`, or give a video or a folder of frames")
    file = path
    try:
        if not path.is_dir():
            yield from read_video(path, raw_fps=fps)
            return
        files = sorted(walk_files(path, IMAGE_SUFFIXES), key=name_order)
        if not files:
            raise ImageError("no frames in this folder (to play a video, name the file)")
        for index, file in enumerate(files):
            yield index / fps, read_image(file)
    except ImageError as error:
        raise ImageError(f"{file}: {error}") from error
