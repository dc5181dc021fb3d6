"""The door's rig with a page on it, and a client for a page that is served."""

import http.client
import json
from types import SimpleNamespace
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
    """The camera runs on, and a browser goes on asking, while the loop spends `confirm_s` on a confirmation."""

    def __init__(self, authoriser=CONTACT, *, confirm_s=0, brittle=False, kiosk=None, **options):
        config = msgspec.convert({"authoriser": authoriser}, Config)
        super().__init__(Wiring(config, None, 0).policy, **options)
        self.page = Page(config, kiosk or KioskConfig(), self.door, self.checker, lambda: self.now_s)
        self.page._finder = SimpleNamespace(find=lambda _: sorted(self._faces, key=lambda face: -face.size_px))
        self.checker.on_confirm = lambda *_: [self._capture() for _ in range(round(confirm_s * FPS))]
        self._brittle, self._script, self._faces = brittle, iter(()), []
        # With `watch`, every reply for each frame.
        self.prompts, self.replies, self.watch = [], [], ()

    def get(self, path, trusted=False):
        return json.loads(self.page.respond(path, trusted).body)

    def play(self, script):
        """`script` has the people in each frame, and its picture."""
        self._script = iter(script)
        while shot := self._capture():
            self.checker.people, frame_bgr = shot
            events = self.door.see(self.now_s, frame_bgr)
            self.events += events
            if self._brittle and any(isinstance(event, Attempt | Waiting) for event in events):
                for part in (Part.ALARM, Part.AUDIT, Part.AUTHORISER, Part.CONSOLE, Part.HOOK, Part.MQTT):
                    self.door.health.fail(part, "broken by the event")
            self.page.follow(events)

    def show(self, seconds, *people, scene_bgr=None):
        """Gives the prompts of this time, in order."""
        self.prompts = []
        self.play((people, new_frame(scene_bgr)) for _ in range(round(seconds * FPS)))
        return self.prompts

    def _capture(self):
        if not (shot := next(self._script, None)):
            return None
        self.now_s += 1 / FPS
        self._faces = [person.face for person in shot[0]]
        self.page.show(shot[1])
        if [prompt := self.get("/prompt")["prompt"]] != self.prompts[-1:]:
            self.prompts.append(prompt)
        self.replies.append([self.page.respond(path, False) for path in self.watch])
        return shot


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
