"""`livegate` in a process of its own, on the stand-ins, seeing one live face.

With HANG set, the camera hangs for good once that file exists.
"""

import atexit
import os
from pathlib import Path

import pytest

from livegate.cli import main
from livegate.vision import checker
from tests.devices import stand_ins
from tests.door.rig import LIVE, ScriptedChecker, new_frame

camera = stand_ins.install(pytest.MonkeyPatch())
checker.Checker = lambda model, **_: ScriptedChecker(LIVE)
if hang := os.environ.get("HANG"):
    camera.hangs_on_stop = True
    camera.scene = staticmethod(lambda: None if Path(hang).exists() else new_frame())
    # As the real one does.
    atexit.register(camera.stop, camera.__new__(camera))
    camera._queued = False
main()
