"""The visitor's and the installer's paths, and who may ask for which."""

import hmac
from http import HTTPStatus

import cv2
import msgspec
from flask import Flask, Response, request

from livegate.door.events import Part
from livegate.vision.colour import hscbb
from livegate.vision.pixels import Pixels
from livegate.web.link import Door, DoorSilentError
from livegate.web.settings import KioskConfig
from livegate.web.site import guard, host_name, is_loopback, plain


def _json(value: object, status: int = HTTPStatus.OK) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def _jpeg(image: Pixels | None) -> Response:
    if image is None:
        return Response(status=HTTPStatus.NO_CONTENT)
    return Response(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes(), mimetype="image/jpeg")


def _channels(face_bgr: Pixels) -> Pixels:
    """H, S, Cb and b*, side by side. Each is stretched, or Cb and b* would be flat grey."""
    return cv2.hconcat([cv2.normalize(each, each, 0, 255, cv2.NORM_MINMAX) for each in cv2.split(hscbb(face_bgr))])


def _holds_token(config: KioskConfig) -> bool:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    # Not through werkzeug, which takes a token with "=" in it for parameters, and fails on a Basic that is not ASCII.
    offered = value.encode("latin-1") if scheme.lower() == "bearer" else b""
    if value.isascii() and (given := request.authorization) and given.type == "basic":
        offered = (given.password or "").encode()
    return config.token is not None and hmac.compare_digest(offered, config.token.reveal().encode())


def _refusal(config: KioskConfig) -> Response | None:
    forwarded = "Forwarded" in request.headers or "X-Forwarded-For" in request.headers
    is_local = is_loopback(request.remote_addr or "") and is_loopback(host_name()) and not forwarded
    # Monitoring that has the wrong token must not be given the shorter answer as if all were well.
    is_private = "installer" in request.path.lower() or (
        request.path == "/healthz" and "Authorization" in request.headers
    )
    if _holds_token(config) or (is_local and not is_private):
        return None
    if config.token is None:
        return plain("This needs a `token` under [kiosk] in the configuration.", HTTPStatus.FORBIDDEN)
    refusal = plain("Give the kiosk's token as the password, with any name.", HTTPStatus.UNAUTHORIZED)
    # A challenge would hold the page's own requests behind a dialog, and it could not say what is wrong.
    if "X-Requested-With" not in request.headers:
        refusal.headers["WWW-Authenticate"] = 'Basic realm="livegate", charset="UTF-8"'
    return refusal


def kiosk_app(name: str, config: KioskConfig, door: Door) -> Flask:
    app = Flask(__name__, static_url_path="")
    guard(app, "kiosk", config, door)
    app.before_request(lambda: _refusal(config))

    @app.get("/")
    def visitor() -> Response:
        return app.send_static_file("visitor.html")

    @app.get("/prompt")
    def prompt() -> Response:
        (key, member), texts = door.ask("prompt"), config.texts
        greeted = member if config.greet_by_name else None
        return _json({"prompt": key, "text": getattr(texts, key), "name": greeted, "offline": texts.unavailable})

    @app.get("/preview.jpg")
    def preview() -> Response:
        return _jpeg(door.ask("preview"))

    @app.get("/healthz")
    def health() -> Response:
        try:
            faults = sorted(
                {*door.ask("faults"), *door.ask("outages")} if _holds_token(config) else door.ask("outages")
            )
        except DoorSilentError:
            faults = [Part.PROCESS]
        return _json({"ok": not faults, "faults": faults}, HTTPStatus.SERVICE_UNAVAILABLE if faults else HTTPStatus.OK)

    @app.get("/installer", strict_slashes=False)
    def installer() -> Response:
        return app.send_static_file("installer.html")

    @app.get("/installer/report")
    def report() -> Response:
        return _json({"name": name} | door.ask("report"))

    @app.get("/installer/channels.jpg")
    def channels() -> Response:
        face_bgr = door.ask("face")
        return _jpeg(None if face_bgr is None else _channels(face_bgr))

    return app
