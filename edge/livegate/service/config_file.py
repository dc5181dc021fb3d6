"""Reading and checking the configuration file."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

from livegate.access.settings import Signature
from livegate.devices.settings import Mains, RelayConfig, Rotation
from livegate.errors import ConfigError
from livegate.secret import Secret, read_secret
from livegate.service.config import FORMAT_VERSION, AuthoriserConfig, Config
from livegate.toml_file import convert_table, read_table

_CHOICES = {
    "relay.kind": [kind.__struct_config__.tag for kind in get_args(RelayConfig)],
    "authoriser.kind": [kind.__struct_config__.tag for kind in get_args(AuthoriserConfig)],
    "authoriser.require": ["face", "face+badge"],
    "camera.rotation_deg": list(get_args(Rotation)),
    "camera.mains_hz": list(get_args(Mains)),
    "authoriser.signature": list(get_args(Signature)),
}


def read_config(path: Path) -> Config:
    """Relative paths in the file start from its folder."""
    try:
        return _to_config(path, read_table(path))
    except ValueError as error:
        raise ConfigError(str(error)) from None


def _to_config(path: Path, table: dict[str, Any]) -> Config:
    version = table.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this livegate reads up to {FORMAT_VERSION}: upgrade livegate"
        )
    if isinstance(relay := table.get("relay"), dict):
        relay.setdefault("kind", "led")
    # `source = 0` is how people write the first webcam.
    if isinstance(camera := table.get("camera"), dict) and type(camera.get("source")) is int:
        camera["source"] = str(camera["source"])
    if isinstance(accelerator := table.get("accelerator"), str) and "/" in accelerator:
        table["accelerator"] = str(path.parent.absolute() / accelerator)
    return convert_table(path, table, Config, _CHOICES, partial(_decode, path.parent))


def _decode(folder: Path, kind: type, written: Any) -> Secret | Path:
    if kind is Secret:
        return read_secret(written, folder)
    if not isinstance(written, str) or not written or "\0" in written:
        raise ValueError("expected a path in quotes")
    return folder / written
