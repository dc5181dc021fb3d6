"""Starting the pages' process, and answering it."""

import math
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from ipaddress import ip_address
from multiprocessing.connection import Connection, Pipe
from typing import get_args

from livegate.access.members_settings import MembersConfig
from livegate.devices.health import Health
from livegate.devices.worker import describe_failure
from livegate.door.events import Part
from livegate.errors import DeviceError
from livegate.web.link import BROKEN, FAILED, READY, Question, Sites
from livegate.web.settings import KioskConfig, ManagerConfig, SiteConfig
from livegate.web.view import DoorView

RESTART_S = 5.0
# How long one failed request stays a fault.
HEAL_S = 60.0
# After each answer. Whatever the child does, this caps what it can take from the loop.
_REST_S = 0.004
# One core for its arithmetic, and one heap: glibc would keep a photo's worth of memory for each thread.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "MALLOC_ARENA_MAX": "1"}


def listen(section: str, config: SiteConfig) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.address else socket.AF_INET
    try:
        return socket.create_server((config.address, config.port), family=family, dualstack_ipv6=config.address == "::")
    except OSError as error:
        raise DeviceError(
            f"the {section} page cannot listen on {config.address}, port {config.port}: "
            f"{os.strerror(error.errno or 0)}. Set another `address` or `port` under [{section}]"
        ) from error


def url_of(config: SiteConfig, port: int) -> str:
    host = next(iter(config.names), "localhost") if ip_address(config.address).is_unspecified else config.address
    scheme = "https" if isinstance(config, ManagerConfig) and config.uses_tls else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/"


class Pages:
    """Serves the pages from a child process of lower priority, since a thread that parses a request would hold the GIL.

    The child's death is a `kiosk` fault, and it is started again. The sockets stay open here meanwhile.
    """

    def __init__(
        self,
        name: str,
        kiosk: KioskConfig | None,
        manager: ManagerConfig | None,
        members: MembersConfig | None,
        view: DoorView,
        health: Health,
    ) -> None:
        self._view, self._health = view, health
        self._healed_s, self._broken = math.inf, False
        if manager:
            manager.check_certificate()
        configs = {section: config for section, config in (("kiosk", kiosk), ("manager", manager)) if config}
        with ExitStack() as stack:
            sockets = {section: stack.enter_context(listen(section, config)) for section, config in configs.items()}
            self._sockets = stack.pop_all()
        self.urls = {section: url_of(config, sockets[section].getsockname()[1]) for section, config in configs.items()}
        self._sites = Sites(
            name, kiosk, manager, members, {section: each.fileno() for section, each in sockets.items()}
        )
        self.child: subprocess.Popen[bytes] | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_serving, name="livegate-pages", daemon=True)
        self._thread.start()

    def check(self) -> None:
        """Nothing about the pages calls for the door's restart."""
        if time.monotonic() >= self._healed_s:
            self._healed_s = math.inf
            self._health.recover(Part.KIOSK)

    def close(self, timeout_s: float) -> bool:
        self._closing.set()
        if self.child:
            self.child.kill()
        self._thread.join(timeout_s)
        self._sockets.close()
        return not self._thread.is_alive()

    def _keep_serving(self) -> None:
        while not self._closing.is_set():
            try:
                detail = f"the pages' process ended with status {self._run_child()}"
            except Exception as error:
                detail = describe_failure(error)
            if not self._closing.is_set():
                self._healed_s = math.inf
                self._health.fail(Part.KIOSK, detail)
            self._closing.wait(RESTART_S)

    def _run_child(self) -> int:
        ours, theirs = Pipe()
        with ours:
            with theirs:
                # -P keeps the working folder, which the service can write, off the path. A group of its own keeps
                # Ctrl-C for the door, which then ends the child.
                self.child = child = subprocess.Popen(
                    [sys.executable, "-P", "-m", "livegate.web", str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno(), *self._sites.descriptors.values()],
                    env=os.environ | _FRUGAL,
                    process_group=0,
                )
            with suppress(EOFError, ConnectionError), child:
                assert child.stdin
                try:
                    pickle.dump(self._sites, child.stdin)
                    child.stdin.flush()
                    while not self._closing.wait(_REST_S):
                        self._answer(ours)
                finally:
                    child.kill()
        return child.wait()

    def _answer(self, connection: Connection) -> None:
        question, _, detail = connection.recv_bytes(1000).decode().partition(" ")
        if question == READY:
            self._broken = False
            self._health.recover(Part.KIOSK)
        elif question in (FAILED, BROKEN):
            self._broken |= question == BROKEN
            self._healed_s = math.inf if self._broken else time.monotonic() + HEAL_S
            self._health.fail(Part.KIOSK, detail)
        elif question in get_args(Question):
            connection.send(getattr(self._view, question)())
