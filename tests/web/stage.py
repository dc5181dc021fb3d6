"""The door's rig with a page on it, and a client for a page that is served."""

import http.client
import json
from urllib.parse import urlsplit

import msgspec

from livegate.door.events import Attempt, Part, Waiting
from livegate.service.config import Config
from livegate.service.wiring import Wiring
from livegate.web.page import Page
from livegate.web.settings import KioskConfig
from tests.door.rig import Rig, new_frame

TOKEN = "planted-token-0123456789"
CONTACT = {"kind": "contact", "pin": 27}
HOOK = {"kind": "hook", "function": "members:decide"}
ANYONE = {"kind": "anyone"}
FPS = 20


class Stage(Rig):
    """A browser asks after every frame."""

    def __init__(self, authoriser=CONTACT, *, brittle=False, kiosk=None, **options):
        config = msgspec.convert({"authoriser": authoriser}, Config)
        super().__init__(Wiring(config, None, is_recording=False).policy, **options)
        health, kiosk = self.loop.health, kiosk or KioskConfig()
        self.page = Page(config.name, kiosk, config.authoriser, health, self.checker, lambda: self.now_s)
        self._brittle = brittle
        # With `watch`, every reply for each frame.
        self.prompts, self.replies, self.watch = [], [], ()

    def get(self, path, trusted=False):
        return json.loads(self.page.respond(path, trusted).body)

    def take(self, events):
        super().take(events)
        if self._brittle and any(isinstance(event, Attempt | Waiting) for event in events):
            for part in (Part.ALARM, Part.AUDIT, Part.AUTHORISER, Part.CONSOLE, Part.HOOK, Part.MQTT):
                self.loop.health.fail(part, "broken by the event")
        self.page.follow(events, self.loop.status)

    def frame(self, *people, **options):
        super().frame(*people, **options)
        if [prompt := self.get("/prompt")["prompt"]] != self.prompts[-1:]:
            self.prompts.append(prompt)
        self.replies.append([self.page.respond(path, False) for path in self.watch])

    def show(self, seconds, *people, scene_bgr=None):
        """Gives the prompts of this time, in order."""
        self.prompts = []
        for _ in range(round(seconds * FPS)):
            self.frame(*people, frame_bgr=None if scene_bgr is None else new_frame(scene_bgr))
        return self.prompts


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
