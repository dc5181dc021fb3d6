import base64
import hashlib
import hmac
import json
import ssl
import subprocess
import time

import cv2
import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from livegate.access import mqtt as mqtt_authoriser
from livegate.devices import broker as broker_module
from livegate.devices.health import Health
from livegate.devices.mqtt_reports import MqttReports
from livegate.devices.settings import MqttConfig
from livegate.door.events import Attempt, Lockout
from livegate.errors import DoorFailedError
from livegate.vision.result import Verdict
from tests.devices.servers import KEY, MQTT_AUTHORISER, Mosquitto, Peer, contact_event, program, signed_reply
from tests.door.rig import LIVE, PHOTO, until
from tests.service.running import ANYONE, SIMULATED, running

ASKING = SIMULATED + MQTT_AUTHORISER


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(broker_module, "RECONNECT_DELAYS_S", (0.1, 0.1))
    monkeypatch.setattr(mqtt_authoriser, "IGNORED_INTERVAL_S", 0)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def peer(broker):
    with Peer(broker) as peer:
        yield peer


def step_up(door, peer):
    """A live face comes once the door is connected. Gives the request about it."""
    until(lambda: peer.texts("availability")[-1:] == ["online"])
    peer.messages.clear()
    door.checker.people = (LIVE,)
    return until(lambda: peer.heard("request"))[-1]


def test_a_signed_grant_opens_once_and_no_face_or_key_is_sent(broker, peer, tmp_path):
    peer.grants = True
    with running(tmp_path, ASKING + broker.section) as door:
        assert step_up(door, peer)["face_jpeg"] is None
        attempt = door.wait_for("attempt", unlocked=True)
        peer.reply(signed_reply(attempt["id"]))
        door.wait_for("ignored", detail="late, repeated or for no request")
    until(lambda: peer.texts("availability") == ["offline"])
    assert door.pulses == 1
    assert {"event_type": "unlocked", **attempt} in peer.heard("event")
    assert all(len(message.payload) < 500 and KEY.encode() not in message.payload for message in peer.messages)


def test_a_signed_refusal_ends_the_attempt_and_the_face_is_sent_on_request(broker, peer, tmp_path):
    peer.grants = False
    with running(tmp_path, f"{ASKING}send_face = true\n{broker.section}") as door:
        request = step_up(door, peer)
        door.wait_for("attempt", reason="not_authorised")
    signed = f"request\ndoor\n{request['id']}\n{request['face_jpeg']}"
    assert request["signature"] == hmac.new(KEY.encode(), signed.encode(), "sha256").hexdigest()
    face_bgr = cv2.imdecode(np.frombuffer(base64.b64decode(request["face_jpeg"]), np.uint8), cv2.IMREAD_COLOR)
    assert (face_bgr.shape, door.pulses) == ((224, 224, 3), 0)
    with Peer(broker) as latecomer:
        until(lambda: latecomer.texts("availability") and latecomer.texts("health"))
        assert {message.topic.split("/")[-1] for message in latecomer.messages if message.retain} == {
            "availability",
            "health",
        }


def test_bad_replies_open_nothing_and_the_next_good_one_works(broker, peer, tmp_path):
    with running(tmp_path, ASKING + broker.section) as door:
        request = step_up(door, peer)
        good = signed_reply(request["id"])
        peer.reply(b"x" * 1_000_000)
        bad = [
            (b"{", "malformed"),
            (b"\xff\x00", "malformed"),
            (b"true", "malformed"),
            (b'{"x":' + b"[" * 1000, "malformed"),
            (good | {"granted": "false"}, "malformed"),
            (good | {"granted": 1}, "malformed"),
            ({"id": good["id"], "granted": True}, "malformed"),
            (good | {"padding": "x" * 2000}, "too large"),
            (good | {"signature": "é"}, "wrong signature"),
            (good | {"signature": request["signature"]}, "wrong signature"),
            (signed_reply(good["id"], granted=False) | {"granted": True}, "wrong signature"),
            (signed_reply(good["id"], door="back"), "wrong signature"),
            (signed_reply(good["id"], key="another key"), "wrong signature"),
            (good | {"member": "Ana"}, "wrong signature"),
            (signed_reply(good["id"], member="Ana") | {"member": "Bo"}, "wrong signature"),
            (signed_reply(good["id"], member="Ana") | {"member": None}, "wrong signature"),
            (signed_reply(good["id"], member="A\x1bna"), "bad member: a name cannot hold control characters"),
            (signed_reply("0" * 32), "late, repeated or for no request"),
        ]
        for count, (payload, _) in enumerate(bad, 1):
            peer.reply(payload)
            until(lambda count=count: len(door.find("ignored")) == count)
        peer.reply(good, retain=True)
        door.wait_for("ignored", detail="retained")
        assert [event["detail"] for event in door.find("ignored")] == [detail for _, detail in bad] + ["retained"]
        assert door.pulses == 0
        peer.grants = True
        peer.reply(signed_reply(peer.heard("request")[-1]["id"]))
        door.wait_for("attempt", unlocked=True)


@pytest.mark.parametrize(("granted", "outcome"), [(True, "unlocked"), (False, "denied")])
def test_a_reply_may_name_the_person(broker, peer, tmp_path, granted, outcome):
    with running(tmp_path, ASKING + broker.section) as door:
        peer.reply(signed_reply(step_up(door, peer)["id"], granted, member=" Zoe\u0308  Li"))
        door.wait_for("attempt", unlocked=granted, member="Zoë Li")
        until(lambda: outcome in peer.event_types())


@pytest.mark.parametrize("nested", [False, True])
def test_only_the_configured_kind_of_signature_is_taken(broker, peer, tmp_path, nested):
    def sha256(text):
        return hashlib.sha256(f"{KEY}\n{text}".encode()).hexdigest()

    with running(tmp_path, ASKING + 'signature = "nested-sha256"\n' * nested + broker.section) as door:
        usual = signed_reply(step_up(door, peer)["id"])
        replies = [usual, usual | {"signature": sha256(sha256(f"grant\ndoor\n{usual['id']}"))}]
        peer.reply(replies[not nested])
        door.wait_for("ignored", detail="wrong signature")
        peer.reply(replies[nested])
        door.wait_for("attempt", unlocked=True)


def test_a_flood_of_bad_replies_is_a_few_events(broker, peer, tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt_authoriser, "IGNORED_INTERVAL_S", 0.5)
    with running(tmp_path, ASKING + broker.section) as door:
        until(lambda: peer.texts("availability"))
        for _ in range(200):
            peer.reply(b"x")
        until(lambda: sum(event["count"] for event in door.find("ignored")) == 200)
    assert len(door.find("ignored")) < 20


def test_a_grant_after_the_time_out_is_ignored(broker, peer, tmp_path):
    with running(tmp_path, f"{ASKING}timeout_s = 0.1\n{broker.section}") as door:
        request = step_up(door, peer)
        door.wait_for("attempt", reason="no_answer")
        peer.reply(signed_reply(request["id"]))
        door.wait_for("ignored")
    assert door.pulses == 0


def test_grants_from_before_a_restart_open_nothing(broker, peer, tmp_path):
    with running(tmp_path, ASKING + broker.section) as door:
        old = signed_reply(step_up(door, peer)["id"])
    peer.reply(old, qos=1).wait_for_publish()
    peer.reply(old, qos=1, retain=True).wait_for_publish()
    with running(tmp_path, ASKING + broker.section) as door:
        step_up(door, peer)
        door.wait_for("ignored", detail="retained")
        peer.reply(old)
        door.wait_for("ignored", detail="late, repeated or for no request")
    assert (sum(event["count"] for event in door.find("ignored")), door.pulses) == (2, 0)


@pytest.mark.parametrize(("authoriser", "unlocked"), [(ANYONE, True), (MQTT_AUTHORISER, False)], ids=["local", "mqtt"])
def test_after_an_outage_nothing_live_is_delivered_late(tmp_path, monkeypatch, authoriser, unlocked):
    monkeypatch.setattr(broker_module, "MAX_QUEUED", 30)
    with Mosquitto(tmp_path) as broker, running(tmp_path, SIMULATED + authoriser + broker.section) as door:
        wiring = door.service.wiring
        wiring.broker.await_connection(30)
        broker.stop()
        door.wait_for("fault", part="mqtt")
        door.checker.people = (LIVE,)
        door.wait_for("attempt", unlocked=unlocked, reason=None if unlocked else "authoriser_fault")
        wiring.emit([Lockout(30)] * 100)
        # paho holds this lock to call back, so the door stays away until the peer listens.
        with wiring.broker._client._callback_mutex:
            broker.start()
            peer = Peer(broker, grants=True)
        with peer:
            until(lambda: peer.event_types().count("lockout") >= 20 and peer.heard("health"))
            assert 70 < peer.heard("health")[-1]["dropped_events"] < 100
            assert "fault" in peer.event_types()
            assert not {"live", "unlocked", "denied", "waiting"} & set(peer.event_types())
            assert (peer.heard("request"), door.pulses) == ([], unlocked)
            door.checker.people = ()
            time.sleep(1.2)
            door.checker.people = (LIVE,)
            until(lambda: "unlocked" in peer.event_types())


def test_the_broker_keeps_no_live_verdict_for_a_subscriber_that_is_away(tmp_path, monkeypatch):
    def away():
        client = Client(CallbackAPIVersion.VERSION2, "away", clean_session=False)
        client.on_message = lambda _client, _data, message: heard.append(json.loads(message.payload)["event_type"])
        client.on_subscribe = lambda *_: heard.append("subscribed")
        client.connect("127.0.0.1", broker.port)
        client.subscribe("livegate/door/event", qos=1)
        return client

    heard = []
    monkeypatch.setattr(broker_module, "_EXPIRY_S", 1)
    with Mosquitto(tmp_path, "allow_anonymous true\nqueue_qos0_messages true") as broker, Peer(broker) as peer:
        client = away()
        until(lambda: client.loop(0.01) or heard)
        client.disconnect()
        with running(tmp_path, broker.section) as door:
            until(lambda: peer.texts("availability"))
            door.checker.people = (LIVE,)
            until(lambda: "live" in peer.event_types())
        time.sleep(2.1)
        client = away()
        until(lambda: client.loop(0.01) or "stopped" in heard)
        client.disconnect()
    assert "live" not in heard


def test_home_assistant_is_told_again_when_it_or_the_broker_restarts(broker, peer, tmp_path):
    with running(tmp_path, f'name = "side-1"\n{broker.section}home_assistant = true\n', PHOTO) as door:
        (described,) = until(lambda: peer.heard("device/livegate_side-1/config"))
        until(lambda: peer.heard("last_refusal"))
        topics, components = {message.topic for message in peer.messages}, described["components"]
        wanted = {described["availability_topic"], *(entity["state_topic"] for entity in components.values())}
        assert wanted - topics == {"livegate/side-1/last_entry"}
        assert set(peer.event_types()) <= set(components["event"]["event_types"])
        assert {entity["platform"] for entity in components.values()} == {"event", "binary_sensor", "sensor"}
        assert len({entity["unique_id"] for entity in components.values()}) == len(components) == 5
        assert (described["origin"]["name"], described["device"]["identifiers"]) == ("livegate", ["livegate_side-1"])
        broker.stop()
        door.wait_for("fault", part="mqtt")
        broker.start()
        door.wait_for("recovered", part="mqtt")
        with Peer(broker) as assistant:
            until(lambda: assistant.texts("availability") == ["online"] and assistant.heard("health"))
            until(lambda: assistant.heard("config") and assistant.heard("last_refusal"))
            assistant.messages.clear()
            assistant.client.publish("homeassistant/status", "online")
            assert until(lambda: assistant.heard("health") and assistant.heard("config")) == [described]


def test_entries_refusals_and_the_doors_state_are_kept_for_a_listener_that_comes_later(broker, peer):
    def attempt(time, verdict, reason=None, member=None):
        return Attempt(
            "id", verdict, 0.9, None, reason, bool(member), bool(member) and not reason, 1, member, time=time
        )

    link = broker_module.Broker(MqttConfig(host="127.0.0.1", port=broker.port, tls=False), "door", health := Health())
    reports = MqttReports(link, "door", health, home_assistant=True, has_contact=True)
    reports.publish(attempt("while the broker was away", Verdict.SPOOF))
    link.start()
    assert link.await_connection(30)
    reports.publish(attempt("1", Verdict.LIVE, member="Ana"))
    reports.publish(attempt("2", Verdict.LIVE, "already_open", "Bo"))
    reports.publish(attempt("3", Verdict.LIVE, "not_authorised"))
    reports.publish(attempt("4", Verdict.RETRY, "blurred"))
    for name in ("opened", "held_open", "closed", "bad_read", "forced", "opened"):
        reports.publish(contact_event(name))
    until(lambda: peer.event_types().count("opened") == 2 and len(peer.heard("door")) == 5)
    assert [door["state"] for door in peer.heard("door")] == [None, "open", "held_open", "closed", "forced"]
    assert [refusal["reason"] for refusal in peer.heard("last_refusal")] == ["spoof", "not_authorised"]
    link.close(30)
    with Peer(broker) as latecomer:
        until(lambda: len(latecomer.messages) == 6)
    assert latecomer.heard("last_entry") == [{"time": "2", "member": "Bo"}]
    assert latecomer.heard("last_refusal") == [{"time": "3", "member": None, "reason": "not_authorised"}]
    assert latecomer.heard("door") == [{"state": "forced"}]
    assert "door" in latecomer.heard("config")[0]["components"]


def test_two_doors_of_one_name_are_a_visible_fault(broker, tmp_path):
    with running(tmp_path, broker.section) as first, running(tmp_path, broker.section):
        assert "another door" in first.wait_for("fault", part="mqtt")["detail"]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_mqtt_thread_ends_the_process(broker, tmp_path, monkeypatch):
    with running(tmp_path, broker.section) as door:
        monkeypatch.setattr(Client, "loop_misc", lambda _: 1 / 0)
        assert isinstance(until(lambda: door.error), DoorFailedError)
    assert door.find("fault", part="process", detail="the MQTT thread has died")


@pytest.fixture(scope="module")
def secure_broker(tmp_path_factory):
    """TLS, passwords, and a list under which a guest may listen but not reply."""
    folder = tmp_path_factory.mktemp("tls")
    for name in ("broker", "other"):
        arguments = (
            f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} "
            f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        )
        subprocess.run([program("openssl"), *arguments.split()], cwd=folder, check=True, capture_output=True)
    (folder / "users").write_text("door:planted-password\npanel:panel\nguest:guest\n")
    subprocess.run([program("mosquitto_passwd"), "-U", "users"], cwd=folder, check=True, capture_output=True)
    (folder / "acl").write_text("user door\ntopic livegate/door/#\nuser panel\ntopic #\nuser guest\ntopic read #\n")
    with Mosquitto(folder, "certfile broker.pem\nkeyfile broker.key\npassword_file users\nacl_file acl") as broker:
        yield broker


def secure_section(broker, **changes):
    values = {"host": "127.0.0.1", "port": broker.port, "ca_file": "broker.pem", "username": "door"}
    values |= {"password": "planted-password"} | changes
    return "[mqtt]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items() if value is not None)


def secure_peer(broker, user):
    def prepare(client):
        client.tls_set(str(broker.folder / "broker.pem"))
        client.username_pw_set(user, user)

    return Peer(broker, grants=True, prepare=prepare)


def test_over_tls_only_a_user_that_the_broker_allows_can_grant(secure_broker):
    with (
        secure_peer(secure_broker, "guest") as guest,
        running(secure_broker.folder, ASKING + secure_section(secure_broker)) as door,
    ):
        step_up(door, guest)
        time.sleep(0.3)
        assert door.pulses == 0
        with secure_peer(secure_broker, "panel") as panel:
            panel.reply(signed_reply(guest.heard("request")[-1]["id"]))
            door.wait_for("attempt", unlocked=True)


@pytest.mark.parametrize(
    ("changes", "detail"),
    [
        ({"password": "planted-password-2"}, "Not authorized"),
        ({"ca_file": "other.pem"}, "certificate verify failed"),
        ({"ca_file": None}, "certificate verify failed"),
        ({"host": "localhost"}, "Hostname mismatch"),
        ({"ca_file": None, "tls": False}, "check `tls`"),
    ],
)
def test_a_bad_password_or_certificate_is_a_visible_fault(secure_broker, changes, detail):
    with running(secure_broker.folder, secure_section(secure_broker, **changes)) as door:
        assert detail in door.wait_for("fault", part="mqtt")["detail"]
    assert "planted" not in str(door.events)


def test_a_home_made_ca_is_trusted_under_the_strict_defaults_of_python_3_13(tmp_path, monkeypatch):
    def strict_context(*arguments, real=ssl.create_default_context, **options):
        context = real(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    # As mosquitto-tls(7) makes them, with no key usage and no alternative name.
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for arguments in (
        f"req -x509 {new_key} -days 2 -extensions v3_ca -subj /CN=home -keyout ca.key -out ca.crt",
        f"req {new_key} -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -days 2 -out server.crt",
    ):
        subprocess.run([program("openssl"), *arguments.split()], cwd=tmp_path, check=True, capture_output=True)
    with Mosquitto(tmp_path, "allow_anonymous true\ncertfile server.crt\nkeyfile server.key") as broker:
        for host, trusted in (("localhost", True), ("127.0.0.1", False)):
            config = MqttConfig(host=host, port=broker.port, ca_file=tmp_path / "ca.crt")
            link = broker_module.Broker(config, "door", Health())
            link.start()
            assert link.await_connection(30) == trusted
            link.close(0)


def test_tls_is_the_default_and_never_falls_back_to_plain_text(broker, peer, tmp_path):
    with running(tmp_path, broker.section.replace("tls = false\n", "")) as door:
        door.wait_for("fault", part="mqtt")
        time.sleep(0.3)
    assert peer.messages == []
