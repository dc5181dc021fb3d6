"""Against the real Home Assistant, if LIVEGATE_HOME_ASSISTANT names its Python. .ci/home-assistant does that."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from livegate.devices.broker import Broker
from livegate.devices.health import Health
from livegate.devices.mqtt_reports import MqttReports
from livegate.devices.settings import MqttConfig
from tests.devices.servers import KEY, MQTT_AUTHORISER, Mosquitto, Peer, contact_event
from tests.door.rig import LIVE, until
from tests.service.running import SIMULATED, running

PYTHON = os.environ.get("LIVEGATE_HOME_ASSISTANT")
pytestmark = pytest.mark.skipif(not PYTHON, reason="opt in with .ci/home-assistant")
BLUEPRINT = Path(__file__).parents[2] / "deploy/home-assistant.yaml"
DOOR = f'{SIMULATED}{MQTT_AUTHORISER}signature = "nested-sha256"\nsend_face = true\n'
PERMIT, NAME = "input_boolean.permit", "sensor.visitor"


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@contextmanager
def home_assistant(broker, door="door"):
    """Gives a function that sets states, and gives those of the door's entities."""
    folder = broker.folder / "assistant"
    (folder / "blueprints/automation").mkdir(parents=True, exist_ok=True)
    shutil.copy(BLUEPRINT, folder / "blueprints/automation")
    inputs = {"door": door, "key": KEY, "permit": PERMIT, "member": NAME, "wait_s": 1}
    automation = {"id": "1", "use_blueprint": {"path": BLUEPRINT.name, "input": inputs}}
    (folder / "configuration.yaml").write_text(json.dumps({"automation": [automation]}))
    command = [PYTHON, "-I", Path(__file__).with_name("home_assistant_core.py"), folder, str(broker.port)]

    def states(changes=None):
        print(json.dumps(changes or {}), file=process.stdin, flush=True)
        return {key.partition(f"_{door}_")[2]: state for key, state in json.loads(process.stdout.readline()).items()}

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        until(lambda: states().get("problem", {}).get("is") in ("on", "off"))
        # It subscribes in batches.
        time.sleep(1)
        yield states


def visit(door, meanwhile=lambda: None):
    door.events.clear()
    door.checker.people = (LIVE,)
    door.wait_for("waiting")
    meanwhile()
    attempt = door.wait_for("attempt")
    door.checker.people = ()
    time.sleep(1.3)
    return attempt["unlocked"], attempt["reason"], attempt["member"]


@pytest.mark.parametrize("name", ["door", "1_0"])
def test_the_blueprint_grants_only_while_the_permit_is_on(broker, tmp_path, name):
    text = f'name = "{name}"\n{DOOR}{broker.section}home_assistant = true\n'
    with running(tmp_path, text) as door, home_assistant(broker, name) as states:
        for permit in ({}, {PERMIT: "unavailable"}, {PERMIT: "off"}):
            states(permit)
            assert visit(door) == (False, "not_authorised", None)
        assert (states()["event"]["event_type"], states()["last_refusal"]["reason"]) == ("denied", "not_authorised")
        assert visit(door, lambda: states({PERMIT: "on"})) == (True, None, None)
        assert states()["last_member"]["is"] == "unknown"
        for member in ("007", 'Zoë "{{ 1 }}" O\'Neil'):
            states({NAME: member})
            assert visit(door) == (True, None, member)
            assert (states()["event"]["event_type"], states()["last_member"]["is"]) == ("unlocked", member)


def test_the_blueprint_answers_no_request_that_the_door_did_not_sign(broker, tmp_path):
    text = f"{DOOR}{broker.section}home_assistant = true\n"
    with Peer(broker) as peer, running(tmp_path, text) as door, home_assistant(broker) as states:
        states({PERMIT: "on"})
        assert visit(door)[0]
        (request,) = peer.heard("request")
        for wrong in (request | {"id": "0" * 32}, request | {"face_jpeg": "x"}, {"id": request["id"]}, []):
            peer.client.publish("livegate/door/request", json.dumps(wrong))
        time.sleep(1)
        assert len(peer.heard("reply")) == 1


def test_what_happened_while_it_restarted_is_shown(broker, tmp_path):
    text = f'{SIMULATED}[authoriser]\nkind = "anyone"\n{broker.section}home_assistant = true\n'
    with running(tmp_path, text) as door:
        with home_assistant(broker) as states:
            assert states()["last_entry"]["is"] == "unknown"
            assert "door" not in states()
        door.checker.people = (LIVE,)
        entry = door.wait_for("attempt", unlocked=True)
        with home_assistant(broker) as states:
            assert states()["last_entry"]["is"] == entry["time"].replace("Z", "+00:00")


def test_the_doors_state_follows_its_contact_across_a_restart(broker):
    link = Broker(MqttConfig(host="127.0.0.1", port=broker.port, tls=False), "door", health := Health())
    reports = MqttReports(link, "door", health, home_assistant=True, has_contact=True)
    link.start()
    with home_assistant(broker) as states:
        assert states()["door"]["is"] == "unknown"
        reports.publish(contact_event("opened"))
        until(lambda: states()["door"]["is"] == "open")
    reports.publish(contact_event("held_open"))
    with home_assistant(broker) as states:
        assert states()["door"]["is"] == "held_open"
    link.close(5)
