"""Face anti-spoofing for a Raspberry Pi door kiosk."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from livegate.errors import LivegateError
    from livegate.service.loop import play
    from livegate.vision.checker import Checker
    from livegate.vision.colour import hscbb
    from livegate.vision.images import read_image
    from livegate.vision.result import Result

__all__ = ["Checker", "LivegateError", "Result", "hscbb", "play", "read_image"]

# Imported on first use, so that `livegate --help` does not wait for OpenCV and LiteRT.
_MODULES = {
    "Checker": "vision.checker",
    "LivegateError": "errors",
    "Result": "vision.result",
    "hscbb": "vision.colour",
    "play": "service.loop",
    "read_image": "vision.images",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'livegate' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"livegate.{_MODULES[name]}"), name)
    return globals()[name]
