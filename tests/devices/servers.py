"""Real servers on loopback, started and ended by the test."""

import getpass
import hmac
import json
import os
import shutil
import socket
import subprocess
import threading
from types import SimpleNamespace

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.door.rig import until

KEY = "planted-key-0123456789"
MQTT_AUTHORISER = f'[authoriser]\nkind = "mqtt"\nkey = "{KEY}"\n'


def missing(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed: see .ci/door-tools")


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(name)


class Server:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        # Bound but not listening, so that the port stays ours while the server is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._reservation.close()

    def start(self):
        self.process = subprocess.Popen(
            self.command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        until(self._listens)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _listens(self):
        assert self.process.poll() is None, f"{self.command} has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Mosquitto(Server):
    def __init__(self, folder, settings="allow_anonymous true"):
        self.command = [program("mosquitto"), "-c", "mosquitto.conf"]
        super().__init__(folder)
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        self.section = f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\ntls = false\n'


class Mediamtx(Server):
    def __init__(self, folder, password):
        self.command = [program("mediamtx"), "mediamtx.yml"]
        super().__init__(folder)
        user = {"user": "door", "pass": password, "permissions": [{"action": "publish"}, {"action": "read"}]}
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [user],
            "paths": {"front": {}},
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.url = f"rtsp://door:{password}@127.0.0.1:{self.port}/front"


def signed_reply(attempt_id, granted=True, door="door", key=KEY, **member):
    text = "\n".join(["grant" if granted else "deny", door, attempt_id, *member.values()])
    return member | {
        "id": attempt_id,
        "granted": granted,
        "signature": hmac.new(key.encode(), text.encode(), "sha256").hexdigest(),
    }


def contact_event(name):
    return SimpleNamespace(as_dict=lambda: {"event": name})


class Peer:
    """Another client of the broker, which hears everything. With `grants` set, it answers each request."""

    def __init__(self, broker, grants=None, prepare=lambda client: None):
        self.messages, self.grants = [], grants
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _client, _data, message: self._hear(message)
        self.client.reconnect_delay_set(0.05, 0.05)
        prepare(self.client)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        until(subscribed.is_set)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()

    def _hear(self, message):
        self.messages.append(message)
        if self.grants is not None and message.topic.endswith("/request"):
            self.reply(signed_reply(json.loads(message.payload)["id"], self.grants))

    def reply(self, payload, **options):
        return self.client.publish(
            "livegate/door/reply", json.dumps(payload) if isinstance(payload, dict) else payload, **options
        )

    def texts(self, leaf):
        return [message.payload.decode() for message in self.messages if message.topic.endswith(f"/{leaf}")]

    def heard(self, leaf):
        return [json.loads(text) for text in self.texts(leaf)]

    def event_types(self):
        return [event["event_type"] for event in self.heard("event")]
