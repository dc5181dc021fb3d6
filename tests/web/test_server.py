import base64
import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

from livegate.errors import ConfigError
from livegate.service.config_file import read_config
from livegate.web import page, server
from tests.door.rig import LIVE, new_frame, until
from tests.service.running import ANYONE, SIMULATED, running, write_config
from tests.support import invoke
from tests.web.stage import TOKEN, fetch

OPEN = "[kiosk]\nport = 0\n"
GUARDED = f'{OPEN}token = "{TOKEN}"\nnames = ["Door.local"]\n'
BEARER = f"Bearer {TOKEN}"
PUBLIC = ["/", "/visitor.js", "/prompt", "/preview.jpg", "/healthz"]
PRIVATE = ["/installer", "/installer.html", "/installer/report", "/installer/channels.jpg"]


def url_of(door):
    return door.wait_for("started")["kiosk"]


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), 30)


def basic(password):
    return "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with running(tmp_path_factory.mktemp("door"), GUARDED, LIVE) as door:
        door.wait_for("attempt")
        yield url_of(door)


@pytest.mark.parametrize("path", PUBLIC)
def test_the_visitors_view_is_free_on_loopback_and_closed_to_other_sites(url, path):
    response = fetch(url, path)
    assert response.status == 200
    assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert response.headers["Cache-Control"] == "no-store"
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", PRIVATE)
def test_the_installers_view_needs_the_token(url, path):
    for wrong in ("", "Bearer", BEARER[:-1], BEARER + "0", TOKEN, basic(""), basic("x"), "Basic =", "Basic é"):
        assert fetch(url, path, Authorization=wrong).status == 401
    assert [fetch(url, path, Authorization=right).status for right in (BEARER, basic(TOKEN))] == [200, 200]


@pytest.mark.parametrize("path", ["/../config.py", "/./installer/report", "/%69nstaller/report", "/unlock"])
def test_no_other_path_is_served(url, path):
    assert fetch(url, path).status == 404


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "other.example@localhost", "[", ""])
def test_a_strange_host_is_refused_even_with_the_token(url, host):
    assert fetch(url, "/preview.jpg", Host=host, Authorization=BEARER).status == 403


@pytest.mark.parametrize("headers", [{"Host": "door.LOCAL:80"}, {"X_Forwarded_For": "x"}, {"Forwarded": "for=x"}])
def test_a_request_that_was_passed_on_needs_the_token(url, headers):
    assert fetch(url, "/prompt", **headers).status == 401
    assert fetch(url, "/prompt", Authorization=BEARER, **headers).status == 200


@pytest.fixture
def pretend_remote(monkeypatch):
    """After a call, new connections seem to come from the given address."""

    def pretend(host):
        monkeypatch.setattr(server.Server, "get_request", lambda self: (self.socket.accept()[0], (host, 1)))

    return pretend


@pytest.mark.parametrize(("peer", "status"), [("192.0.2.1", 401), ("::ffff:192.0.2.1", 401), ("::ffff:127.0.0.1", 200)])
def test_another_machine_needs_the_token_for_everything(url, pretend_remote, peer, status):
    pretend_remote(peer)
    assert {fetch(url, path).status for path in PUBLIC} == {status}
    assert fetch(url, "/", Authorization=BEARER).status == 200


def test_with_no_token_set_the_installers_view_is_off(tmp_path):
    with running(tmp_path, OPEN) as door:
        response = fetch(url_of(door), "/installer/report", Authorization="Bearer ")
    assert (response.status, b"`token`" in response.body) == (403, True)


def test_no_request_opens_the_door_or_writes_the_token_anywhere(tmp_path, capfd):
    with running(tmp_path, GUARDED + ANYONE + SIMULATED) as door:
        for method in ("POST", "PUT", "DELETE"):
            assert fetch(url_of(door), "/installer/report", method, Authorization=BEARER).status == 405
        for path in [*PUBLIC, *PRIVATE]:
            assert TOKEN.encode() not in fetch(url_of(door), f"{path}?token={TOKEN}", Authorization=BEARER).body
        with connect(url_of(door)) as connection:
            connection.sendall(f"GET / {TOKEN} HTTP/1.1\r\n\r\n".encode())
            assert b" 400 " in connection.recv(100)
        assert door.pulses == 0
    assert [event["event"] for event in door.events if event.get("part") != "speed"] == ["started", "stopped"]
    assert TOKEN not in json.dumps(door.events) + "".join(capfd.readouterr())


def test_stalled_browsers_are_bounded_and_hold_up_neither_the_door_its_screen_nor_a_stop(tmp_path, pretend_remote):
    with ExitStack() as stalled, running(tmp_path, GUARDED + ANYONE + SIMULATED) as door:
        url, threads = url_of(door), threading.active_count()
        pretend_remote("192.0.2.1")
        for _ in range(server.MAX_CONNECTIONS):
            request = f"GET /preview.jpg HTTP/1.1\r\nHost: localhost\r\nAuthorization: {BEARER}\r\n\r\n"
            stalled.enter_context(connect(url)).sendall(request.encode() * 200)
        assert stalled.enter_context(connect(url)).recv(1) == b""
        assert threading.active_count() <= threads + server.MAX_CONNECTIONS
        pretend_remote("127.0.0.1")
        door.checker.people = (LIVE,)
        door.wait_for("attempt", unlocked=True)
        until(lambda: json.loads(fetch(url, "/prompt").body)["prompt"] == "welcome")
    assert not door.find("fault", part="kiosk")
    assert threading.active_count() < threads


def test_a_silent_connection_is_dropped(url, monkeypatch):
    monkeypatch.setattr(server._Handler, "timeout", 0.1)
    with connect(url) as connection:
        assert connection.recv(1) == b""


def test_nothing_is_encoded_while_nobody_watches(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(page, "_jpeg", lambda image: calls.append("jpeg") or page._NO_PICTURE)
    with running(tmp_path, OPEN, LIVE) as door:
        door.wait_for("attempt")
        assert fetch(url_of(door), "/healthz").status == 200
        assert calls == []
        fetch(url_of(door), "/preview.jpg")
        assert calls == ["jpeg"]


def test_the_picture_is_upright_and_goes_on_while_the_loop_confirms(tmp_path):
    confirming, done = threading.Event(), threading.Event()
    with running(tmp_path, f"{OPEN}[camera]\nrotation_deg = 270") as door:
        door.checker.on_confirm = lambda *_: (confirming.set(), done.wait(30))
        door.checker.people = (LIVE,)
        try:
            until(confirming.is_set)
            first = fetch(url_of(door), "/preview.jpg").body
            until(lambda: fetch(url_of(door), "/preview.jpg").body != first, 10)
        finally:
            done.set()
    assert cv2.imdecode(np.frombuffer(first, np.uint8), cv2.IMREAD_COLOR).shape == (320, 180, 3)


def test_a_failing_request_is_a_fault_and_the_door_works_on(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_jpeg", lambda image: 1 / 0)
    with running(tmp_path, OPEN, LIVE) as door:
        door.wait_for("attempt")
        with pytest.raises(ConnectionError):
            fetch(url_of(door), "/preview.jpg")
        assert "ZeroDivisionError" in door.wait_for("fault", part="kiosk")["detail"]
    assert door.error is None


@pytest.fixture
def frames(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for index in range(3):
        cv2.imwrite(str(folder / f"{index}.png"), new_frame())
    return folder


def test_a_recording_plays_at_its_own_pace_and_the_address_is_printed(tmp_path, frames):
    started_s = time.monotonic()
    result = invoke("run", "--config", write_config(tmp_path, OPEN), "--source", frames, "--fps", 2, "--kiosk")
    assert time.monotonic() - started_s >= 1
    assert (result.exit_code, "page at http://127.0.0.1:" in result.stdout) == (0, True)


def test_a_port_in_use_is_named(tmp_path, frames, url):
    port = urlsplit(url).port
    result = invoke("run", "--config", write_config(tmp_path, f"[kiosk]\nport = {port}"), "--source", frames)
    assert (result.exit_code, f"port {port}: Address already in use" in result.stderr) == (2, True)


def test_a_door_with_no_page_imports_none_of_it():
    code = "import sys, livegate.cli, livegate.service.running; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"livegate.web.page", "http.server"} & set(loaded)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('address = "0.0.0.0"', "needs a `token`"),
        ('address = "::"', "needs a `token`"),
        ('address = "localhost:80"', "an IP address alone"),
        ('token = "planted"', "16 characters"),
        ('names = ["http://door.local"]', "host name alone"),
        ('texts.wellcome = "Hi"', "kiosk.texts: unknown key `wellcome`"),
        (f'texts.welcome = "{"x" * 201}"', "kiosk.texts.welcome.*200"),
    ],
)
def test_a_mistake_in_the_section_is_named(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        read_config(write_config(tmp_path, f"[kiosk]\n{text}"))
