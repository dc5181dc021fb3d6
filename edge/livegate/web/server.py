"""A small read-only web server, and who may ask it for what."""

import base64
import hmac
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from ipaddress import IPv4Address, IPv6Address, ip_address
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from livegate.devices.health import Health
from livegate.devices.worker import describe_failure
from livegate.door.events import Part
from livegate.errors import DeviceError
from livegate.web.settings import KioskConfig

# For this machine, and as many again for all others, which therefore cannot crowd out the door's own screen.
MAX_CONNECTIONS = 12
SILENCE_S = 10.0
# Before each request. It caps the share of the interpreter that browsers can take from the loop.
_REST_S = 0.03
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Reply(NamedTuple):
    body: bytes
    kind: str = "text/plain; charset=utf-8"
    status: HTTPStatus = HTTPStatus.OK


# Takes the path, and whether the request holds the token.
Respond = Callable[[str, bool], Reply]


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_loopback(host: str) -> bool:
    return address.is_loopback if (address := _address(host)) else host == "localhost"


def _host_name(header: str) -> str:
    try:
        return "" if "@" in header else urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _offered_token(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1") if scheme.lower() == "bearer" else b""


class _Handler(BaseHTTPRequestHandler):
    server: "Server"
    protocol_version = "HTTP/1.1"
    timeout = SILENCE_S
    disable_nagle_algorithm = True

    def handle_one_request(self) -> None:
        time.sleep(_REST_S)
        try:
            super().handle_one_request()
        except OSError:
            self.close_connection = True

    def do_GET(self) -> None:
        reply = self._reply()
        self.send_response_only(reply.status)
        headers = _HEADERS | {"Content-Type": reply.kind, "Content-Length": str(len(reply.body))}
        if reply.status is HTTPStatus.UNAUTHORIZED:
            headers["WWW-Authenticate"] = 'Basic realm="livegate", charset="UTF-8"'
        if reply.status is HTTPStatus.METHOD_NOT_ALLOWED:
            headers |= {"Allow": "GET, HEAD", "Connection": "close"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_: Any) -> None:
        """Silent, since a mistyped request can hold the token."""

    def _reply(self) -> Reply:
        config, path = self.server.config, self.path.partition("?")[0]
        host = _host_name(self.headers.get("Host", ""))
        # Another site can point its own name at this address, but cannot be served from a bare address.
        if not (host == "localhost" or _address(host) or host in map(str.lower, config.names)):
            return Reply(b"Unknown host name: add it to `names` under [kiosk].\n", status=HTTPStatus.FORBIDDEN)
        if self.command not in ("GET", "HEAD"):
            return Reply(b"This page only shows things.\n", status=HTTPStatus.METHOD_NOT_ALLOWED)
        forwarded = "Forwarded" in self.headers or "X-Forwarded-For" in self.headers
        local = _is_loopback(self.client_address[0]) and _is_loopback(host) and not forwarded
        offered = _offered_token(self.headers.get("Authorization", ""))
        trusted = config.token is not None and hmac.compare_digest(offered, config.token.reveal().encode())
        if trusted or (local and not path.startswith("/installer")):
            return self.server.respond(path, trusted)
        if config.token is None:
            return Reply(b"This needs a `token` under [kiosk] in the configuration.\n", status=HTTPStatus.FORBIDDEN)
        return Reply(b"Give the kiosk's token as the password, with any name.\n", status=HTTPStatus.UNAUTHORIZED)


class Server(ThreadingTCPServer):
    """Serves from the moment it is made, with a thread for each connection."""

    allow_reuse_address = True
    request_queue_size = 2 * MAX_CONNECTIONS

    def __init__(self, config: KioskConfig, respond: Respond, health: Health) -> None:
        self.config, self.respond, self._health = config, respond, health
        self.address_family = socket.AF_INET6 if ":" in config.address else socket.AF_INET
        self._is_local: dict[socket.socket, bool] = {}
        try:
            super().__init__((config.address, config.port), _Handler)
        except OSError as error:
            raise DeviceError(
                f"the kiosk page cannot listen on {config.address}, port {config.port}: {error.strerror}. "
                "Set another `address` or `port` under [kiosk]"
            ) from error
        host = "localhost" if ip_address(config.address).is_unspecified else config.address
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"
        self._thread = threading.Thread(target=self.serve_forever, args=(0.2,), name="livegate-kiosk", daemon=True)
        self._thread.start()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        local = _is_loopback(client_address[0])
        if list(self._is_local.values()).count(local) >= MAX_CONNECTIONS:
            time.sleep(_REST_S)
            return False
        self._is_local[request] = local
        return True

    def close_request(self, request: Any) -> None:
        self._is_local.pop(request, None)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if error := sys.exception():
            self._health.fail(Part.KIOSK, describe_failure(error))

    def check(self) -> None:
        if not self._thread.is_alive():
            raise DeviceError("the kiosk thread has died")

    def close(self, timeout_s: float) -> bool:
        """Its threads wait on nothing but their sockets, so they always end."""
        self.shutdown()
        for connection in list(self._is_local):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()
        return True
