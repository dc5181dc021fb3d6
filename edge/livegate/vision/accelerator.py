"""The screening network on a delegate library (docs/performance.md). Run as a module, it tries one out."""

import signal
import subprocess
import sys
from pathlib import Path

from msgspec.structs import replace

from livegate.errors import LivegateError
from livegate.vision.bundle import read_manifest
from livegate.vision.network import Network, open_network
from livegate.vision.runtime import runtime_name

CPU, EDGETPU = "cpu", "edgetpu"
_LIBRARIES = {EDGETPU: "libedgetpu.so.1", "gpu": "libtensorflowlite_gpu_delegate.so"}
# A USB Coral loads its firmware on first use, and a GPU compiles its shaders.
_TRIAL_S = 30


class AcceleratorError(LivegateError, ValueError):
    """An accelerator that is unknown, missing or not working."""


def require_accelerator_name(name: str) -> str:
    if name not in (CPU, *_LIBRARIES) and ("." not in Path(name).name or not name.isprintable()):
        raise AcceleratorError(
            f"there is no accelerator {name!r}: use {CPU}, {', '.join(_LIBRARIES)} or the path of a delegate library"
        )
    return name


def open_accelerated(folder: Path, accelerator: str) -> Network:
    """Tried in a child process first, since a library built for another runtime ends the process that loads it."""
    try:
        _try_in_child(folder, accelerator)
        return _open(folder, accelerator)
    except LivegateError as error:
        raise AcceleratorError(f"the accelerator {accelerator} cannot be used: {error}") from error


def _open(folder: Path, accelerator: str) -> Network:
    manifest = read_manifest(folder)
    stage, library = manifest.screening, _LIBRARIES.get(accelerator, accelerator)
    if Path(library).name.startswith("libedgetpu"):
        if not manifest.edgetpu:
            raise AcceleratorError(f"{folder} is not compiled for it: see `livegate convert --edgetpu`")
        stage = replace(stage, file=manifest.edgetpu.file, sha256=manifest.edgetpu.sha256)
    try:
        return open_network(folder, stage, len(manifest.classes), delegate=library)
    except (AttributeError, OSError) as error:
        raise AcceleratorError(f"no delegate library can be loaded: {error}") from error


def _try_in_child(folder: Path, accelerator: str) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(folder), accelerator]
    try:
        trial = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_TRIAL_S
        )
    except subprocess.TimeoutExpired as error:
        raise AcceleratorError(f"it gave no answer in {_TRIAL_S:g} s") from error
    if trial.returncode < 0:
        raise AcceleratorError(
            f"it crashed ({signal.strsignal(-trial.returncode)}): is its library built for this {runtime_name()}?"
        )
    if trial.returncode:
        raise AcceleratorError(" ".join((trial.stdout or trial.stderr).split()) or f"exit status {trial.returncode}")


if __name__ == "__main__":
    try:
        _open(Path(sys.argv[1]), sys.argv[2])
    except LivegateError as error:
        print(error)
        sys.exit(1)
