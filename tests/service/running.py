"""The whole service on a thread, with a scripted camera and checker."""

import threading
import time
from contextlib import contextmanager

from livegate.devices.camera import Camera
from livegate.devices.sources import CameraSource
from livegate.errors import LivegateError
from livegate.service.config_file import read_config
from livegate.service.running import Service
from tests.door.rig import ScriptedChecker, new_frame, until

ANYONE = '[authoriser]\nkind = "anyone"\n'
SIMULATED = '[relay]\nkind = "simulated"\npulse_s = 0.05\n'


class NoiseCapture:
    def read(self):
        time.sleep(0.03)
        return new_frame()

    def close(self):
        pass


@contextmanager
def capturing(open_capture):
    camera = Camera(open_capture)
    try:
        yield camera
    finally:
        camera.close(30)


def write_config(folder, text):
    path = folder / "door.toml"
    path.write_text(text)
    return path


class Running:
    def __init__(self, folder, text, source):
        self.checker, self.events, self.error = ScriptedChecker(), [], None
        self.service = Service(read_config(write_config(folder, text)), source, folder)
        self.thread = threading.Thread(target=self._run)

    def _run(self):
        try:
            self.service.run(self.checker, lambda event: self.events.append(event.as_dict()))
        except LivegateError as error:
            self.error = error

    @property
    def pulses(self):
        return self.service.wiring.relay.pulses

    def find(self, event, **fields):
        return [found for found in self.events if found["event"] == event and fields.items() <= found.items()]

    def wait_for(self, event, **fields):
        return until(lambda: self.find(event, **fields))[0]


@contextmanager
def running(folder, text="", *people, source=None):
    door = Running(folder, text, source or CameraSource("noise", NoiseCapture))
    door.checker.people = people
    door.thread.start()
    try:
        until(lambda: door.events or door.error)
        assert door.events, door.error
        yield door
    finally:
        door.service.stop()
        door.thread.join(30)
    assert not door.thread.is_alive()
