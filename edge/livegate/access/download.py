"""Fetching the face recogniser from its makers. Only commands do this, and never the door."""

import os
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path

from livegate.access.members_settings import RECOGNISER_FILE, MembersConfig
from livegate.errors import BundleError
from livegate.files import write_to_disk
from livegate.vision.recognition import SFACE_BYTES, Recogniser, require_sface

SFACE_URL = f"https://huggingface.co/opencv/face_recognition_sface/resolve/main/{RECOGNISER_FILE}"
_TIMEOUT_S = 60


def fetch_recogniser(config: MembersConfig, say: Callable[[str], None]) -> Recogniser:
    """It is downloaded unless it is there, or the configuration names a copy."""
    if not (config.model or config.model_path.exists()):
        download(config.model_path, say)
    return Recogniser(config.model_path)


def download(path: Path, say: Callable[[str], None]) -> None:
    say(f"Downloading OpenCV's face recogniser ({SFACE_BYTES / 1e6:.0f} MB, Apache-2.0) to {path}")
    try:
        with urllib.request.urlopen(SFACE_URL, timeout=_TIMEOUT_S) as response:
            content = require_sface(response.read(SFACE_BYTES + 1), SFACE_URL)
    except (HTTPException, OSError) as error:
        raise BundleError(f"cannot download {SFACE_URL} ({error}): fetch it some other way, to {path}") from error
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.{os.getpid()}.part")
    with part.open("wb") as file:
        write_to_disk(file, content)
    # The door runs as another user.
    part.chmod(0o644)
    part.replace(path)
