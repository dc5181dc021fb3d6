"""The model bundle on disk: model.json and its .tflite files (docs/training.md)."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from livegate.errors import BundleError
from livegate.vision.cascade import ScoreScale, Thresholds
from livegate.vision.close_up import CloseUp
from livegate.vision.crop import View
from livegate.vision.fraction import Fraction

FORMAT_VERSION = 2
MANIFEST_NAME = "model.json"
DEFAULT_BUNDLE = Path(__file__).parents[1] / "models" / "default"
TWO_CLASSES = ("live", "spoof")
THREE_CLASSES = ("live", "print", "replay")


class NetworkFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]+\.tflite$")]
    sha256: str


class Stage(NetworkFile, frozen=True, omit_defaults=True):
    """`known_answer` is the logits that the network must give for the test pattern."""

    view: View
    known_answer: tuple[float, ...]
    scale: ScoreScale = ScoreScale()


class Confirmation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The second stage. It scores the faces whose screening score is `above` or more."""

    stage: Stage
    above: Fraction
    close_up: CloseUp | msgspec.UnsetType = msgspec.UNSET


class Manifest(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format_version: int = FORMAT_VERSION
    name: str
    classes: tuple[str, ...]
    threshold: Fraction
    spoof_below: Fraction | msgspec.UnsetType = msgspec.UNSET
    knows_non_faces: bool | msgspec.UnsetType = msgspec.UNSET
    screening: Stage
    confirming: Confirmation | None = None
    # The screening network, compiled. Left out of the file when there is none, so that older versions read it.
    edgetpu: NetworkFile | msgspec.UnsetType = msgspec.UNSET
    provenance: dict[str, Any] = {}
    error_rates: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.classes not in (TWO_CLASSES, THREE_CLASSES):
            raise ValueError(f"classes must be {list(TWO_CLASSES)} or {list(THREE_CLASSES)}, in that order")
        if self.confirming and self.confirming.above > self.threshold:
            raise ValueError("confirming.above is over the threshold, so a face could pass unconfirmed")
        if self.spoof_below and self.spoof_below > self.threshold:
            raise ValueError("spoof_below is over the threshold")

    def thresholds(self, live: float) -> Thresholds:
        """With `live` as the threshold. Without `spoof_below` there is no doubt: what is not live is a spoof."""
        screening = min(self.confirming.above, live) if self.confirming else live
        return Thresholds(screening, min(self.spoof_below or live, live), live)

    @property
    def close_up(self) -> CloseUp | None:
        return (self.confirming.close_up or None) if self.confirming else None


class _Versioned(msgspec.Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]


def find_bundle(name: Path) -> Path:
    """`default` is the package's bundle, unless there is a folder of that name."""
    return DEFAULT_BUNDLE if name == Path("default") and not name.exists() else name


def require_empty_folder(out: Path) -> None:
    if out.exists() and any(out.iterdir()):
        raise BundleError(f"{out} is not empty: choose a new --out, so that no bundle is overwritten")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_NAME
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise BundleError(
                f"bundle {folder} has format version {version}, and this livegate reads up to {FORMAT_VERSION}: "
                "upgrade livegate"
            )
        return msgspec.json.decode(text, type=Manifest)
    except OSError as error:
        raise BundleError(f"{folder} is not a model bundle: cannot read {MANIFEST_NAME} ({error.strerror})") from error
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise BundleError(f"{path} is damaged: {error}") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_network(folder: Path, stage: NetworkFile) -> bytes:
    path = folder / stage.file
    try:
        content = path.read_bytes()
    except OSError as error:
        raise BundleError(f"cannot read {path}: {error.strerror}") from error
    if hashlib.sha256(content).hexdigest() != stage.sha256:
        raise BundleError(f"{path} is damaged: its SHA-256 is not the one in {MANIFEST_NAME}")
    return content
