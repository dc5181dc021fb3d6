"""Which camera some recordings or a calibration belong to. Nothing here holds a password."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from livegate.devices.picamera import find_pi_camera
from livegate.devices.settings import CameraConfig
from livegate.errors import DataError

FORMAT_VERSION = 1
CAMERA_FILE = "camera.json"
_V4L2 = Path("/sys/class/video4linux")


class CameraIdentity(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`sensor` is empty if the camera did not say. `size` is what was asked of it, and empty for a stream."""

    source: str
    sensor: str = ""
    size: str = ""
    rotation_deg: int = 0
    mirror: bool = False

    def matches(self, other: "CameraIdentity") -> bool:
        # A camera that is plugged in after the start has no name yet, and is no reason to drop its threshold.
        sensor = other.sensor if self.sensor and other.sensor else self.sensor
        return self == msgspec.structs.replace(other, sensor=sensor)

    def __str__(self) -> str:
        turned = self.rotation_deg and f"turned {self.rotation_deg} degrees"
        details = ", ".join(part for part in (self.sensor, self.size, turned, self.mirror and "mirrored") if part)
        return f"{self.source} ({details})" if details else self.source


class _CameraFile(msgspec.Struct, forbid_unknown_fields=True):
    format_version: int
    camera: CameraIdentity


def identify_camera(config: CameraConfig) -> CameraIdentity:
    """Does not open the camera, so it works beside a running door."""
    source = config.source.reveal() if config.source else ""
    sensor, size = "", f"{config.width_px}x{config.height_px}"
    if source == "picamera":
        with suppress(ImportError, RuntimeError, ValueError):
            sensor = found["Model"] if (found := find_pi_camera()) else ""
    elif re.match(r"[0-9]{1,3}$|/dev/video|/dev/v4l/", source):
        device = Path(f"/dev/video{int(source)}" if source.isdigit() else source)
        # Not the device's number, which can change from one boot to the next.
        source = "USB camera"
        with suppress(OSError, UnicodeError):
            sensor = (_V4L2 / device.resolve().name / "name").read_text().strip()
    elif address := re.match(r"(?i)rtsps?://(?:.*@)?([^/?#:]*)", source):
        # The host alone, since a password can be in any other part; and hashed, in case an odd @ misled us.
        source, size = f"RTSP camera {hashlib.sha256(address[1].lower().encode(errors='replace')).hexdigest()[:4]}", ""
    else:
        source, size = "a recording", ""
    return CameraIdentity(
        source=source, sensor=sensor, size=size, rotation_deg=config.rotation_deg, mirror=config.mirror
    )


def encode_camera(camera: CameraIdentity) -> bytes:
    return msgspec.json.format(msgspec.json.encode(_CameraFile(FORMAT_VERSION, camera))) + b"\n"


def read_camera(folder: Path) -> CameraIdentity | None:
    """The camera that `record` filled this folder from, if it did."""
    path = folder / CAMERA_FILE
    if not path.exists():
        return None
    try:
        stored = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_CameraFile)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise DataError(f"{path} is damaged, or from a newer livegate: {error}") from error
    if stored.format_version != FORMAT_VERSION:
        raise DataError(f"{path} has format version {stored.format_version}: upgrade livegate")
    return stored.camera
