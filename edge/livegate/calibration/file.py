"""The calibration file: one door's threshold, and the bundle and camera that it holds for (docs/fitting.md)."""

import hashlib
import os
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from livegate.calibration.camera import CameraIdentity, identify_camera
from livegate.devices.settings import CameraConfig
from livegate.errors import ConfigError
from livegate.files import open_file, write_to_disk
from livegate.vision.bundle import DEFAULT_BUNDLE, Manifest, read_manifest
from livegate.vision.cascade import ScoreScale
from livegate.vision.fraction import Fraction

FORMAT_VERSION = 1
_MAX_BYTES = 100_000


class BundleIdentity(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.name} {self.sha256[:8]}"


class Calibration(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`checksum` covers the rest: one wrong digit in the threshold would still be valid JSON."""

    format_version: int = FORMAT_VERSION
    threshold: Fraction
    bundle: BundleIdentity
    camera: CameraIdentity
    time: str
    presentations: dict[str, Any]
    checksum: str = ""

    def mismatch(self, bundle: BundleIdentity, camera: CameraIdentity) -> str | None:
        if self.bundle.sha256 != bundle.sha256:
            return f"was made for the bundle {self.bundle}, not {bundle}"
        return None if self.camera.matches(camera) else f"was made for {self.camera}, not {camera}"


class Fitted(NamedTuple):
    """`threshold` is None where the bundle's own applies. `problem` says why a calibration does not fit."""

    threshold: float | None = None
    problem: str | None = None


class _Versioned(msgspec.Struct):
    format_version: int


def _sha256(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()


def identify_bundle(manifest: Manifest) -> BundleIdentity:
    """By all that decides a verdict, so a bundle may be moved or renamed."""
    confirming = manifest.confirming
    stages = [manifest.screening, confirming.stage] if confirming else [manifest.screening]
    networks = [(stage.sha256, stage.view.size_px, stage.view.crop_scale, stage.view.colours) for stage in stages]
    thresholds = manifest.threshold, confirming.above if confirming else None
    decisive: list[object] = [networks, thresholds, manifest.close_up]
    # Left out where they change nothing, so that a format 1 bundle keeps its identity.
    decisive += [(own.view.magnify, own.scale) for own in stages if (own.view.magnify, own.scale) != (1, ScoreScale())]
    return BundleIdentity(manifest.name, _sha256(decisive))


def calibration_path(config_path: Path) -> Path:
    return config_path.with_suffix(".calibration.json")


def door_threshold(model: Path | None, camera: CameraConfig, config_path: Path | None) -> Fitted:
    """Raises ConfigError for a damaged calibration, which may have been stricter than the bundle."""
    if not (config_path and (calibration := read_calibration(path := calibration_path(config_path)))):
        return Fitted()
    manifest = read_manifest(model or DEFAULT_BUNDLE)
    if mismatch := calibration.mismatch(identify_bundle(manifest), identify_camera(camera)):
        # A mismatch must never loosen the door.
        stricter = calibration.threshold if calibration.threshold > manifest.threshold else None
        return Fitted(
            stricter,
            f"{path.name} {mismatch}, so the stricter of its threshold and the bundle's applies, which is "
            f"{stricter or manifest.threshold:g}: run livegate calibrate again",
        )
    return Fitted(calibration.threshold)


def read_calibration(path: Path) -> Calibration | None:
    """None only if there is no such file: a broken link or a closed folder is an error."""
    try:
        try:
            path.lstat()
        except FileNotFoundError:
            return None
        with open_file(path) as file:
            return _decode(file.read(_MAX_BYTES).decode("utf-8-sig"))
    except (OSError, RecursionError, ValueError) as error:
        raise ConfigError(
            f"cannot use the calibration {path}: {getattr(error, 'strerror', None) or error}. Restore it, run "
            "livegate calibrate again, or delete it to use the bundle's own threshold"
        ) from error


def _decode(text: str) -> Calibration:
    if (version := msgspec.json.decode(text, type=_Versioned).format_version) > FORMAT_VERSION:
        raise ValueError(f"it has format version {version}, and this livegate reads up to {FORMAT_VERSION}")
    calibration = msgspec.json.decode(text, type=Calibration)
    if calibration != _sealed(calibration):
        raise ValueError("it was damaged or edited, since its checksum is wrong")
    return calibration


def _sealed(calibration: Calibration) -> Calibration:
    return replace(calibration, checksum=_sha256(replace(calibration, checksum="")))


def write_calibration(path: Path, calibration: Calibration) -> Path | None:
    """Gives where the file that it replaces was kept. A power cut leaves the old file or the new, never neither."""
    kept = None
    if path.is_file():
        kept = next(name for number in count(1) if not os.path.lexists(name := Path(f"{path}.{number}")))
        kept.write_bytes(path.read_bytes())
    part = Path(f"{path}.part")
    with part.open("wb") as file:
        write_to_disk(file, msgspec.json.format(msgspec.json.encode(_sealed(calibration))) + b"\n")
    # The door runs as another user, and nothing in here is secret.
    part.chmod(0o644)
    part.replace(path)
    return kept
