"""Authorisation by a signed MQTT request and reply (docs/mqtt.md)."""

import base64
import hashlib
import hmac
import json
import threading
import time

import cv2
import msgspec
from paho.mqtt.client import MQTTMessage

from livegate.access.authoriser import Answer, AskingAuthoriser, Question
from livegate.access.settings import MqttAuthoriserConfig
from livegate.devices.broker import Broker
from livegate.devices.health import Health
from livegate.door.events import Ignored, Reason
from livegate.names import clean_name
from livegate.vision.crop import crop_face
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels

MAX_REPLY_BYTES = 1024
# A flood of bad replies must not push the real history out of the audit log.
IGNORED_INTERVAL_S = 10.0
_CROP_SCALE, _CROP_PX = 1.6, 224


class _Reply(msgspec.Struct):
    id: str
    granted: bool
    signature: str
    member: str | None = None


def _face_jpeg(frame_bgr: Pixels, face: Face) -> str:
    _, jpeg = cv2.imencode(".jpg", crop_face(frame_bgr, face, _CROP_SCALE, _CROP_PX))
    return base64.b64encode(jpeg.tobytes()).decode()


class MqttAuthoriser(AskingAuthoriser):
    def __init__(self, config: MqttAuthoriserConfig, broker: Broker, door: str, health: Health) -> None:
        super().__init__(config.timeout_s)
        self._config, self._broker, self._door, self._health = config, broker, door, health
        self._ignored_lock = threading.Lock()
        self._ignored = Ignored("", 0)
        self._next_report_s = 0.0
        broker.listen(f"{broker.root}/reply", self._on_reply)

    def take_answers(self) -> list[Answer]:
        with self._ignored_lock:
            if self._ignored.count and time.monotonic() >= self._next_report_s:
                self._health.note(self._ignored)
                self._ignored, self._next_report_s = Ignored("", 0), time.monotonic() + IGNORED_INTERVAL_S
        return super().take_answers()

    def _sign(self, *fields: str) -> str:
        key, text = self._config.key.reveal(), "\n".join(fields)
        if self._config.signature == "hmac-sha256":
            return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()
        # Home Assistant's templates hash only text, which rules HMAC out. The outer hash stops length extension.
        inner = hashlib.sha256(f"{key}\n{text}".encode()).hexdigest()
        return hashlib.sha256(f"{key}\n{inner}".encode()).hexdigest()

    def _send(self, question: Question) -> None:
        face_jpeg = _face_jpeg(*question.faces[-1]) if self._config.send_face else None
        message = {
            "door": self._door,
            "id": question.attempt_id,
            "live_score": round(question.live_score, 4),
            "timeout_s": self.timeout_s,
            "face_jpeg": face_jpeg,
            # Otherwise anyone on the broker could ask again, with this id and a member's picture.
            "signature": self._sign("request", self._door, question.attempt_id, face_jpeg or ""),
        }
        if not self._broker.send_now(f"{self._broker.root}/request", json.dumps(message)):
            self._answer(question.attempt_id, Reason.AUTHORISER_FAULT)

    def _on_reply(self, message: MQTTMessage) -> None:
        if objection := self._take_reply(message):
            with self._ignored_lock:
                self._ignored = Ignored(objection, self._ignored.count + 1)

    def _take_reply(self, message: MQTTMessage) -> str | None:
        """Gives why the reply was ignored, if it was."""
        if message.retain:
            return "retained"
        if len(message.payload) > MAX_REPLY_BYTES:
            return "too large"
        try:
            reply = msgspec.json.decode(message.payload, type=_Reply)
        except (ValueError, msgspec.DecodeError, RecursionError):
            return "malformed"
        named = () if reply.member is None else (reply.member,)
        expected = self._sign("grant" if reply.granted else "deny", self._door, reply.id, *named)
        if not hmac.compare_digest(reply.signature.lower().encode(), expected.encode()):
            return "wrong signature"
        try:
            member = None if reply.member is None else clean_name(reply.member)
        except ValueError as error:
            return f"bad member: {error}"
        taken = self._answer(reply.id, None if reply.granted else Reason.NOT_AUTHORISED, member)
        return None if taken else "late, repeated or for no request"
