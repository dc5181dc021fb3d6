"""What the pages cost a real members' door: `python -m tests.web.cost SFACE` (docs/kiosk.md)."""

import http.client
import itertools
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import cv2
import numpy as np

import livegate
from livegate.devices.sources import CameraSource
from livegate.door.events import Attempt
from livegate.service.config_file import read_config
from livegate.service.running import Service

PORTRAIT = Path(livegate.__file__).parent / "cli" / "portrait.jpg"
PASSWORD, VISITS, FPS = "the password for timing", 20, 20
DOOR = '[relay]\nkind = "simulated"\npulse_s = 0.1\n[authoriser]\nkind = "members"\nstore = "members.db"\n'
PAGES = "[kiosk]\nport = 0\n[manager]\nport = 0\n"


class Doorway:
    """A camera in front of which the portrait's subject comes and goes."""

    def __init__(self):
        face_bgr = cv2.resize(livegate.read_image(PORTRAIT)[:330, 10:450], (640, 480), interpolation=cv2.INTER_CUBIC)
        self._faces = itertools.cycle([np.roll(face_bgr, shift, 1) for shift in range(12)])
        self._count, self.is_empty, self.arrived_s = itertools.count(), True, None

    def read(self):
        time.sleep(1 / FPS)
        frame_bgr = np.full((480, 640, 3), 120, np.uint8) if self.is_empty else next(self._faces).copy()
        frame_bgr[0, :4, 0] = list(next(self._count).to_bytes(4))
        self.arrived_s = None if self.is_empty else self.arrived_s or time.monotonic()
        return frame_bgr

    def close(self):
        pass


def flood(kiosk_url, manager_url):
    """32 connections that never pause, and 4 that send a signed-in manager's 12-megapixel photos, 10 at a time."""
    os.nice(19)
    headers = {"Content-Type": "application/x-www-form-urlencoded", "X-Requested-With": "fetch"}
    connection = http.client.HTTPConnection(urlsplit(manager_url).netloc)

    def send(path, body=None):
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        headers["Cookie"] = response.headers["Set-Cookie"].partition(";")[0]
        return re.findall(r'(?:value=|"token":)"([^"]+)', response.read().decode())

    send("/sign-in", urlencode({"password": PASSWORD, "csrf_token": send("/sign-in")[0]}))
    headers |= {"X-CSRFToken": send("/csrf-token")[0], "Content-Type": "multipart/form-data; boundary=cut"}
    large_bgr = cv2.resize(livegate.read_image(PORTRAIT), (3464, 3464))
    photo = cv2.imencode(
        ".jpg", cv2.add(large_bgr, np.random.default_rng(0).integers(0, 16, large_bgr.shape, np.uint8))
    )[1]
    fields = {"name": "Twin", "badge": "", "valid_from": "", "valid_until": "", "when": "always"}
    parts = [f'name="{name}"\r\n\r\n{value}'.encode() for name, value in fields.items()]
    parts += [b'name="photos"; filename="a.jpg"\r\n\r\n' + photo.tobytes()] * 10
    upload = b"".join(b"--cut\r\nContent-Disposition: form-data; %s\r\n" % part for part in parts) + b"--cut--\r\n"

    def repeat(url, path, body):
        own = http.client.HTTPConnection(urlsplit(url).netloc)
        while True:
            with suppress(OSError):
                own.request("POST" if body else "GET", path, body, headers)
                (response := own.getresponse()).read()
                os.write(1, f"{response.status},{len(body or '') // 10**6}MB\n".encode())

    jobs = [(kiosk_url, path, None) for path in ("/prompt", "/preview.jpg", "/healthz")] + [
        (manager_url, "/entries", None)
    ]
    for job in jobs * 8 + [(manager_url, "/people/new", upload)] * 4:
        threading.Thread(target=repeat, args=job).start()


def peak_mb(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def measure(config_path, *, flooded):
    camera, events, entered, times_s = Doorway(), [], threading.Event(), []

    def hear(event):
        events.append(event)
        if isinstance(event, Attempt) and event.unlocked:
            times_s.append(time.monotonic() - camera.arrived_s)
            entered.set()

    service = Service(read_config(config_path), CameraSource("doorway", lambda: camera))
    threading.Thread(target=service.run, args=(livegate.Checker(), hear), daemon=True).start()
    time.sleep(4)
    with tempfile.TemporaryFile("w+") as replies:
        command = [sys.executable, "-m", __spec__.name, "flood", events[0].kiosk, events[0].manager]
        browsers = subprocess.Popen(command, stdout=replies) if flooded else None
        time.sleep(8 * flooded)
        for _ in range(VISITS):
            entered.clear()
            camera.is_empty = False
            entered.wait(5)
            camera.is_empty = True
            time.sleep(1.4)
        if browsers:
            browsers.kill()
        replies.seek(0)
        counts = dict(
            zip(*(each.tolist() for each in np.unique(replies.read().split(), return_counts=True)), strict=True)
        )
    pages_mb = peak_mb(service.pages.child.pid) if service.pages else 0
    print(
        f"{len(times_s)} of {VISITS} in, after {np.median(times_s):.2f} s (median) and {max(times_s):.2f} s at most; "
        f"peak memory {peak_mb('self'):.0f} MB + {pages_mb:.0f} MB; replies {counts}"
    )


def compare(sface):
    """Each case has a process of its own, for the sake of the memory figure."""
    with tempfile.TemporaryDirectory() as folder:
        path, door = Path(folder, "door.toml"), f'{DOOR}model = "{Path(sface).absolute()}"\n'
        path.write_text(door + PAGES)
        for arguments in (["add", "Eileen", PORTRAIT], ["password"]):
            command = [sys.executable, "-m", "livegate", "members", *arguments, "--config", path]
            subprocess.run(
                command, input=f"{PASSWORD}\n" * 2, text=True, check=True, capture_output=True, start_new_session=True
            )
        for case, text in {"off": door, "quiet": door + PAGES, "flooded": door + PAGES}.items():
            path.write_text(text)
            print(f"{case:9}", end="", flush=True)
            subprocess.run([sys.executable, "-m", __spec__.name, case, path], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["flood", *urls]:
            flood(*urls)
        case [case, path]:
            measure(Path(path), flooded=case == "flooded")
        case [sface]:
            compare(sface)
