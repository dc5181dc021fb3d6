"""What deploy/install sets up: the configuration, the user and the service."""

import os
import pwd
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

CONFIG = Path("/etc/livegate/door.toml")
NAME = "livegate"
STOP = f"sudo systemctl stop {NAME}"


class Service(NamedTuple):
    """`state` is systemd's ActiveState, or None with no such unit."""

    state: str | None = None
    faults: str = ""

    @property
    def running(self) -> bool:
        return self.state == "active"


def ask_systemd() -> Service:
    command = ["systemctl", "show", NAME, "--property=LoadState,ActiveState,StatusText"]
    try:
        shown = subprocess.run(command, capture_output=True, errors="replace").stdout
    except FileNotFoundError:
        return Service()
    unit = dict(line.partition("=")[::2] for line in shown.splitlines())
    return Service(unit["ActiveState"], unit["StatusText"]) if unit.get("LoadState") == "loaded" else Service()


def become_service_user() -> None:
    """Root would pass every test of a permission. Anyone else stays who they are."""

    with suppress(KeyError, PermissionError):
        user = pwd.getpwnam(NAME)
        os.initgroups(NAME, user.pw_gid)
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)
        # A hook's child process could not start in someone's closed home.
        if not os.access(Path.cwd(), os.X_OK):
            os.chdir(user.pw_dir)
