"""The door's rig with its pages on it, a server for them in this process, and a client."""

import http.client
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import msgspec

from livegate.door.events import Attempt, Part, Waiting
from livegate.secret import Secret
from livegate.service.config import Config
from livegate.service.wiring import Wiring
from livegate.web.kiosk import kiosk_app
from livegate.web.outages import Outages
from livegate.web.server import new_server
from livegate.web.settings import KioskConfig
from livegate.web.view import DoorView
from tests.door.rig import Rig, new_frame

TOKEN = "planted-token=0123456789"
WITH_TOKEN = {"Authorization": f"Bearer {TOKEN}"}
CONTACT = {"kind": "contact", "pin": 27}
HOOK = {"kind": "hook", "function": "members:decide"}
MEMBERS = {"kind": "members", "store": "unused"}
ANYONE = {"kind": "anyone"}
FPS = 20


class Stage(Rig):
    """A browser asks after every frame. It is also the pages' link to the door, with no process in between."""

    def __init__(self, authoriser=CONTACT, *, brittle=False, kiosk=None, pulse_s=3, confirm_s=0, **outages):
        reader = {"d0_pin": 5, "d1_pin": 6} if "badge" in (authoriser or {}).get("require", "") else None
        table = {"authoriser": authoriser, "wiegand": reader}
        config = msgspec.convert(table, Config, dec_hook=lambda kind, text: kind(text))
        super().__init__(Wiring(config, None, is_recording=False).policy, confirm_s=confirm_s)
        health = self.loop.health
        outages = Outages(health, config.authoriser, **outages)
        self.view = DoorView(
            config.authoriser, health, self.checker, outages, pulse_s=pulse_s, clock=lambda: self.now_s
        )
        self.app = kiosk_app(config.name, kiosk or KioskConfig(token=Secret(TOKEN)), self)
        self.client, self._brittle = self.app.test_client(), brittle
        # With `watch`, the answers to those questions for each frame.
        self.prompts, self.replies, self.watch = [], [], ()

    def ask(self, question):
        return getattr(self.view, question)()

    def tell(self, news, detail=""):
        self.loop.health.fail(Part.KIOSK, detail)

    def get(self, path, trusted=False):
        return self.client.get(path, headers=WITH_TOKEN if trusted else {}).json

    def take(self, events):
        super().take(events)
        if self._brittle and any(isinstance(event, Attempt | Waiting) for event in events):
            for part in (Part.ALARM, Part.AUDIT, Part.AUTHORISER, Part.CONSOLE, Part.HOOK, Part.MODEL, Part.MQTT):
                self.loop.health.fail(part, "broken by the event")
        self.view.follow(events, self.loop.status)

    def frame(self, *people, **options):
        super().frame(*people, **options)
        if [prompt := self.view.prompt().key] != self.prompts[-1:]:
            self.prompts.append(prompt)
        answers = {question: self.ask(question) for question in self.watch}
        self.replies.append(answers | {"preview": id(answers.get("preview"))})

    def show(self, seconds, *people, scene_bgr=None):
        """Gives the prompts of this time, in order."""
        self.prompts = []
        for _ in range(round(seconds * FPS)):
            self.frame(*people, frame_bgr=None if scene_bgr is None else new_frame(scene_bgr))
        return self.prompts


@contextmanager
def serving(app, port=0):
    server, listener = new_server(app), socket.create_server(("127.0.0.1", port))
    port = listener.getsockname()[1]
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}/", port=port)
    finally:
        server.should_exit = True
        thread.join(30)


def fetch(url, path, method="GET", **headers):
    """The response, with its `body` read."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    try:
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()
