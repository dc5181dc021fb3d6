"""What the kiosk's and the manager's sites have in common."""

from http import HTTPStatus
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from livegate.devices.worker import describe_failure
from livegate.web.link import FAILED, Door, DoorSilentError
from livegate.web.settings import SiteConfig

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := _address(host)) else host == "localhost"


def host_name() -> str:
    header = request.headers.get("Host", "")
    try:
        return "" if "@" in header else urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def plain(words: str, status: int) -> Response:
    return Response(f"{words}\n", status, mimetype="text/plain")


def guard(app: Flask, section: str, config: SiteConfig, door: Door) -> None:
    """Refuse strange host names, keep other sites out, and make a failed request a fault."""

    @app.before_request
    def require_known_host() -> Response | None:
        # Another site can point its own name at this address, but cannot be served from a bare address.
        host = host_name()
        if host == "localhost" or _address(host) or host in map(str.lower, config.names):
            return None
        return plain(f"Unknown host name: add it to `names` under [{section}].", HTTPStatus.FORBIDDEN)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Exception)
    def report_failure(error: Exception) -> Response | HTTPException:
        if isinstance(error, HTTPException):
            return error
        if isinstance(error, DoorSilentError):
            return plain("The door does not answer.", HTTPStatus.SERVICE_UNAVAILABLE)
        door.tell(FAILED, describe_failure(error))
        return plain(
            "Something went wrong inside livegate. Please tell the installer.", HTTPStatus.INTERNAL_SERVER_ERROR
        )
