"""The options that name a door and its camera, so that `run`, `record` and `calibrate` read them alike."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from livegate.errors import ConfigError

if TYPE_CHECKING:
    from livegate.devices.sources import CameraSource
    from livegate.service.config import Config

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The door's TOML configuration.",
)
source_option = click.option(
    "--source", metavar="SOURCE", help="picamera, 0, /dev/video0, rtsp://HOST/PATH, a video or a folder of frames."
)
fps_option = click.option(
    "--fps",
    type=float,
    help="The frame rate of a folder of frames or a raw stream, or to ask of a camera.  [default: 20]",
)


def load_config(config_path: Path | None, source: str | None, fps: float | None, model: Path | None) -> "Config":
    """The configuration, with the options laid over it."""
    from msgspec.structs import replace

    from livegate.devices.settings import MAX_FPS, MIN_FPS
    from livegate.secret import Secret
    from livegate.service.config import Config
    from livegate.service.config_file import read_config

    config = read_config(config_path) if config_path else Config()
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise ConfigError(f"--fps must be from {MIN_FPS} to {MAX_FPS}, and is {fps:g}")
    camera = config.camera
    camera = replace(camera, fps=fps or camera.fps, source=camera.source if source is None else Secret(source))
    return replace(config, camera=camera, model=model or config.model)


def find_source(config: "Config", config_path: Path | None, source: str | None) -> "CameraSource | Path":
    """A recording's path starts from the working folder if it is an option, and otherwise from the configuration's."""
    from livegate.devices.sources import parse_source

    if not config.camera.source:
        raise ConfigError("no source: give --source, or `source` under [camera] in the configuration")
    folder = config_path.parent if config_path and source is None else Path()
    return parse_source(config.camera.source.reveal(), folder, config.camera)
