import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from livegate.access.members_settings import RECOGNISER_FILE
from tests.media import TOY_RECIPE, write_toy_data
from tests.support import portrait_frame

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def quiet_for_benchmarks(request, tmp_path_factory, worker_id):
    """Timings have the machine to themselves, since a busy neighbour slows even processor time."""
    base = tmp_path_factory.getbasetemp()
    with ((base if worker_id == "master" else base.parent) / "benchmarks.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX if request.path.parent.name == "benchmarks" else fcntl.LOCK_SH)
        yield


@pytest.fixture
def frame_bgr():
    return portrait_frame()


@pytest.fixture(scope="session")
def open_data():
    """The openly licensed training images, for tests on real camera frames."""
    folder = Path(os.environ.get("LIVEGATE_OPEN_DATA", Path(__file__).parents[2] / "shared/data/open"))
    if not folder.is_dir():
        pytest.skip("no real camera frames: set LIVEGATE_OPEN_DATA")
    return folder


@pytest.fixture(scope="session")
def sface():
    """The face recogniser, which tests never download."""
    path = Path(os.environ.get("LIVEGATE_SFACE", Path(__file__).parents[2] / "shared/models" / RECOGNISER_FILE))
    if not path.is_file():
        pytest.skip("no face recogniser: set LIVEGATE_SFACE")
    return path


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    return write_toy_data(tmp_path_factory.mktemp("toy däta"))


@pytest.fixture(scope="session")
def toy_run(toy_data, tmp_path_factory):
    """A run trained in a process of its own, with nothing on standard error. Copy it before changing it."""
    out = tmp_path_factory.mktemp("toy rün")
    command = [sys.executable, "-m", "livegate", "train", *TOY_RECIPE, "--data", toy_data, "--out", out]
    environment = {name: value for name, value in os.environ.items() if name != "TF_CPP_MIN_LOG_LEVEL"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    return out
