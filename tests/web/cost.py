"""What the page costs the door: `python -m tests.web.cost` (docs/kiosk.md)."""

import http.client
import itertools
import multiprocessing
import socket
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from livegate.devices.sources import CameraSource
from livegate.service.config_file import read_config
from livegate.service.running import Service
from livegate.web.server import MAX_CONNECTIONS
from tests.door.rig import LIVE, ScriptedChecker, until
from tests.service.running import write_config
from tests.support import portrait_frame

SECONDS, FPS = 15, 20
# The paths that each connection asks for, and how often. With no interval it never reads a reply.
VIEWERS = {
    "page off": None,
    "nobody watching": [],
    "the visitor's view": [("/prompt", 0.17), ("/preview.jpg", 0.055)],
    "stalled browsers": [("/preview.jpg", None)] * MAX_CONNECTIONS,
    "browsers that never pause": [("/preview.jpg", 0), ("/prompt", 0)] * (MAX_CONNECTIONS // 2),
}


class Portrait:
    def __init__(self):
        self.count = 0
        self._frames = itertools.cycle([np.roll(portrait_frame(), shift, 1) for shift in range(12)])

    def read(self):
        time.sleep(1 / FPS)
        self.count += 1
        return next(self._frames)

    def close(self):
        pass


def ask(address, path, interval_s):
    if interval_s is None:
        with socket.create_connection(address) as stalled:
            stalled.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 500)
            threading.Event().wait()
    connection = http.client.HTTPConnection(*address)
    while True:
        due_s = time.monotonic() + interval_s
        connection.request("GET", path)
        connection.getresponse().read()
        time.sleep(max(0, due_s - time.monotonic()))


def browse(port, connections):
    for path, interval_s in connections:
        threading.Thread(target=ask, args=(("127.0.0.1", port), path, interval_s), daemon=True).start()
    threading.Event().wait()


def measure(checker, connections):
    """CPU milliseconds for each camera frame: the loop's thread, and the whole process."""
    camera, events = Portrait(), []
    with tempfile.TemporaryDirectory() as folder:
        config = read_config(write_config(Path(folder), "" if connections is None else "[kiosk]\nport = 0"))
    service = Service(config, CameraSource("portrait", lambda: camera))
    loop = threading.Thread(target=service.run, args=(checker, events.append))
    loop.start()
    port = urlsplit(until(lambda: events)[0].kiosk or "").port
    browser = multiprocessing.Process(target=browse, args=(port, connections or []))
    browser.start()
    time.sleep(2)

    def clocks():
        return np.array([time.clock_gettime(time.pthread_getcpuclockid(loop.ident)), time.process_time(), camera.count])

    before = clocks()
    time.sleep(SECONDS)
    loop_s, process_s, frames = clocks() - before
    browser.kill()
    browser.join()
    service.stop()
    loop.join()
    return 1000 * loop_s / frames, 1000 * process_s / frames


if __name__ == "__main__":
    # The networks would drown the figure. The page has its real face finder.
    checker = ScriptedChecker(LIVE)
    for name, connections in VIEWERS.items():
        print("{:28}loop {:.2f} ms, process {:.2f} ms".format(name, *measure(checker, connections)))
