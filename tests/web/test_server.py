import base64
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from multiprocessing import Pipe
from urllib.parse import urlsplit

import cv2
import flask
import numpy as np
import pytest

from livegate.door.events import Part
from livegate.errors import ConfigError
from livegate.service.config_file import read_config
from livegate.web import link, process, server
from livegate.web.kiosk import kiosk_app
from livegate.web.settings import KioskConfig
from tests.door.rig import LIVE, new_frame, until
from tests.service.running import ANYONE, SIMULATED, running, write_config
from tests.support import invoke
from tests.web.stage import TOKEN, WITH_TOKEN, Stage, fetch, serving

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
    assert fetch(url, path).status in (401, 404)


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "other.example@localhost", "[", ""])
def test_a_strange_host_is_refused_even_with_the_token(url, host):
    assert fetch(url, "/preview.jpg", Host=host, Authorization=BEARER).status == 403


@pytest.mark.parametrize("headers", [{"Host": "door.LOCAL:80"}, {"X_Forwarded_For": "x"}, {"Forwarded": "for=x"}])
def test_a_request_that_was_passed_on_needs_the_token(url, headers):
    assert fetch(url, "/prompt", **headers).status == 401
    assert fetch(url, "/prompt", Authorization=BEARER, **headers).status == 200


@pytest.mark.parametrize(("peer", "status"), [("192.0.2.1", 401), ("::ffff:192.0.2.1", 401), ("::ffff:127.0.0.1", 200)])
def test_another_machine_needs_the_token_for_everything(peer, status):
    stage = Stage()
    stage.show(0.1)
    stage.client.environ_base["REMOTE_ADDR"] = peer
    assert {stage.client.get(path, buffered=True).status_code for path in PUBLIC} == {status}
    assert stage.client.get("/prompt", headers=WITH_TOKEN).status_code == 200


def test_monitoring_with_the_wrong_token_is_not_told_that_all_is_well(url):
    assert fetch(url, "/healthz", Authorization=BEARER[:-1]).status == 401


def test_with_no_token_set_the_installers_view_is_off():
    response = Stage(kiosk=KioskConfig()).client.get("/installer/report", headers={"Authorization": "Bearer "})
    assert (response.status_code, "`token`" in response.text) == (403, True)


def test_a_failing_request_is_a_fault():
    stage = Stage()
    stage.view.preview = lambda: 1 / 0
    assert stage.client.get("/preview.jpg").status_code == 500
    assert "ZeroDivisionError" in stage.loop.health.faults()[Part.KIOSK]


def test_that_fault_passes_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "HEAL_S", 0.1)
    with running(tmp_path, OPEN) as door:
        ours, theirs = Pipe()
        assert fetch(door.find("started")[0]["kiosk"], "/healthz").status == 200
        link.RemoteDoor(theirs).tell(link.FAILED, "once")
        door.service.pages._answer(ours)
        door.wait_for("fault", part="kiosk", detail="once")
        door.wait_for("recovered", part="kiosk")


def test_idle_and_stalled_connections_leave_the_health_check_answering(url):
    with ExitStack() as stalled:
        for _ in range(100):
            stalled.enter_context(connect(url))
        for _ in range(12):
            stalled.enter_context(connect(url)).sendall(b"GET /preview.jpg HTTP/1.1\r\nHost: localhost\r\n\r\n" * 50)
        assert json.loads(fetch(url, "/healthz").body).keys() == {"ok", "faults"}


def test_a_silent_connection_is_dropped(monkeypatch):
    monkeypatch.setattr(server, "SILENCE_S", 0.1)
    with serving(Stage().app) as served, connect(served.url) as connection:
        assert connection.recv(1) == b""


def test_a_request_inherits_nothing_from_an_upload_on_the_same_connection():
    app = flask.Flask(__name__)
    app.add_url_rule("/", "size", lambda: str(flask.g.setdefault("size", len(flask.request.data))), methods=["POST"])
    with serving(app) as served, closing(HTTPConnection("127.0.0.1", served.port)) as connection:
        for size in (3_000_000, 1):
            connection.request("POST", "/", bytes(size))
            assert int(connection.getresponse().read()) == size


def test_a_flood_asks_the_door_once_and_a_late_answer_is_not_taken_for_the_next(monkeypatch):
    monkeypatch.setattr(link, "_PATIENCE_S", 0.01)
    monkeypatch.setitem(link._FRESH_S, "outages", 60)
    ours, theirs = Pipe()
    door = link.RemoteDoor(theirs)
    client = kiosk_app("door", KioskConfig(), door).test_client()
    assert [client.get("/healthz").json["faults"] for _ in range(2)] == [["process"]] * 2
    ours.send(["late"])
    ours.send([])
    assert {client.get("/healthz").status_code for _ in range(50)} == {200}
    assert (ours.recv_bytes(), ours.recv_bytes(), ours.poll()) == (b"outages", b"outages", False)


def test_no_request_opens_the_door_and_pages_that_freeze_or_die_leave_it_working(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(process, "RESTART_S", 0.05)
    with running(tmp_path, f"{GUARDED}{ANYONE}{SIMULATED}") as door:
        url, pages = url_of(door), door.service.pages
        for method in ("POST", "PUT", "DELETE"):
            assert fetch(url, "/installer/report", method, Authorization=BEARER).status == 405
        for path in [*PUBLIC, *PRIVATE]:
            assert TOKEN.encode() not in fetch(url, f"{path}?token={TOKEN}", Authorization=BEARER).body
        with connect(url) as connection:
            connection.sendall(f"GET / {TOKEN} HTTP/1.1\r\n\r\n".encode())
            assert b" 400 " in connection.recv(100)
        assert door.pulses == 0
        assert os.getpriority(os.PRIO_PROCESS, pages.child.pid) == min(19, os.nice(0) + 10)
        pages.child.send_signal(signal.SIGSTOP)
        door.checker.people = (LIVE,)
        door.wait_for("attempt", unlocked=True)
        pages.child.kill()
        assert "status -9" in door.wait_for("fault", part="kiosk")["detail"]
        assert json.loads(fetch(url, "/installer/report", Authorization=BEARER).body)["attempts"]
        door.wait_for("recovered", part="kiosk")
    assert (door.error, pages.child.poll()) == (None, -9)
    assert TOKEN not in json.dumps(door.events) + "".join(capfd.readouterr())


def test_the_picture_is_upright_and_goes_on_while_the_loop_confirms(tmp_path):
    confirming, done = threading.Event(), threading.Event()
    with running(tmp_path, f"{OPEN}[camera]\nrotation_deg = 270") as door:
        fetch(url_of(door), "/")
        door.checker.on_confirm = lambda *_: (confirming.set(), done.wait(30))
        door.checker.people = (LIVE,)
        try:
            until(confirming.is_set)
            first = fetch(url_of(door), "/preview.jpg").body
            until(lambda: fetch(url_of(door), "/preview.jpg").body != first, 10)
        finally:
            done.set()
    assert cv2.imdecode(np.frombuffer(first, np.uint8), cv2.IMREAD_COLOR).shape == (320, 180, 3)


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


def test_the_pages_end_with_a_door_that_is_killed(tmp_path, frames):
    command = [sys.executable, "-m", "livegate", "run", "--json", "--source", frames, "--fps", "2"]
    for index in range(3, 60):
        (frames / f"{index}.png").symlink_to("0.png")
    with subprocess.Popen([*command, "--config", write_config(tmp_path, OPEN)], stdout=subprocess.PIPE) as door:
        url = json.loads(door.stdout.readline())["kiosk"]
        assert fetch(url, "/").status == 200
        door.kill()

    def port_is_free():
        with suppress(OSError), socket.create_server(("127.0.0.1", urlsplit(url).port)):
            return True

    until(port_is_free)


def test_a_port_in_use_is_named(tmp_path, frames, url):
    port = urlsplit(url).port
    result = invoke("run", "--config", write_config(tmp_path, f"[kiosk]\nport = {port}"), "--source", frames)
    assert (result.exit_code, f"port {port}: Address already in use" in result.stderr) == (2, True)


def test_the_doors_process_never_imports_the_framework_nor_the_rest_without_a_page():
    modules = "print(*sys.modules)"
    code = f"import sys, livegate.cli, livegate.service.running; {modules}; import livegate.web.process; {modules}"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    without, with_pages = (set(line.split()) for line in output.splitlines())
    assert not {"livegate.web.view", "sqlite3"} & without
    assert not {"flask", "werkzeug", "uvicorn"} & with_pages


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
