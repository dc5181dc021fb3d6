"""The door under examination."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from livegate.doctor.installed import Service, ask_systemd
from livegate.service.config import Config

if TYPE_CHECKING:
    from livegate.devices.sources import CameraSource


@dataclass
class Site:
    config: Config
    config_path: Path | None
    find_source: Callable[[], "CameraSource | Path"]
    # Whether the source came from an option, and so may not be the camera that the service holds.
    other_source: bool
    # Whether a driver's thread would not end, which can keep Python from exiting.
    stuck: bool = False

    @cached_property
    def service(self) -> Service:
        return ask_systemd()
