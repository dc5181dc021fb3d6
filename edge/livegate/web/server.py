"""The web server, in the pages' own process."""

import asyncio
import os
import pickle
import resource
import signal
import socket
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware
from flask import Flask
from uvicorn.protocols.http.h11_impl import H11Protocol

from livegate.web.kiosk import kiosk_app
from livegate.web.link import BROKEN, READY, RemoteDoor, Sites

# Long enough for a Pi to read twenty photos while the browser waits.
SILENCE_S = 120.0
_MAX_DESCRIPTORS = 8192


class _Impatient(H11Protocol):
    """uvicorn times a connection out only between requests, and not before or within one."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._silence = self.loop.call_later(SILENCE_S, transport.abort)

    def data_received(self, data: bytes) -> None:
        self._silence.cancel()
        self._silence = self.loop.call_later(SILENCE_S, self.transport.abort)
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._silence.cancel()
        super().connection_lost(exc)


def new_server(app: Flask, cert_file: Path | None = None, key_file: Path | None = None) -> uvicorn.Server:
    """Each has threads of its own, so that uploads cannot crowd out the door's screen."""
    wsgi: Any = app
    asgi: Any = WSGIMiddleware(wsgi, workers=8)
    config = uvicorn.Config(
        asgi,
        interface="asgi3",
        http=_Impatient,
        ws="none",
        lifespan="off",
        proxy_headers=False,
        # Otherwise, after an upload, later requests on that connection share its `flask.g`, and so its CSRF state.
        reset_contextvars=True,
        server_header=False,
        # A mistyped request can hold the token.
        log_level="critical",
        ssl_certfile=cert_file,
        ssl_keyfile=key_file,
    )
    config.load()
    return uvicorn.Server(config)


def serve_for_parent() -> None:
    """Until standard input ends, which it does however the door's process goes."""
    # systemd signals the whole service, and the door would take an early exit for a fault.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # If memory runs out, Linux is to end this process and not the door's.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (_MAX_DESCRIPTORS, ceiling))
    sites: Sites = pickle.load(sys.stdin.buffer)
    door, servers = RemoteDoor(Connection(int(sys.argv[1]))), {}
    if sites.kiosk:
        servers["kiosk"] = new_server(kiosk_app(sites.name, sites.kiosk, door))
    door.tell(READY)
    if sites.manager and sites.members:
        from livegate.web.manager.app import manager_app
        from livegate.web.manager.certificate import certificate_files

        app = manager_app(sites.name, sites.manager, sites.members, door)
        try:
            servers["manager"] = new_server(app, *certificate_files(sites.manager, sites.members))
        except OSError as error:
            # The visitor's screen need not go with it.
            door.tell(BROKEN, f"the manager's page has no usable certificate: {error}")
    for section, server in servers.items():
        threading.Thread(target=_serve, args=(server, sites.descriptors[section])).start()
    sys.stdin.buffer.read()
    os._exit(0)


def _serve(server: uvicorn.Server, descriptor: int) -> None:
    try:
        server.run([socket.socket(fileno=descriptor)])
    finally:
        os._exit(1)
