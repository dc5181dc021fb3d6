"""Hooks, slow outputs and dying threads, in the running door."""

import errno
import json
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from livegate.devices import worker
from livegate.devices.health import Health
from livegate.door.events import Part
from livegate.errors import DoorFailedError
from livegate.service import loop, wiring
from tests.devices import stand_ins
from tests.devices.stand_ins import drive, levels
from tests.door.rig import DOUBTFUL, LIVE, Person, until
from tests.service.running import ANYONE, SIMULATED, NoiseCapture, running

ASKING = SIMULATED + '[authoriser]\nkind = "hook"\nfunction = "site_hooks:decide"\n'
TELLING = '[hooks]\non_event = ["site_hooks:hear"]\n'
AUDIT = '[audit]\npath = "logs/audit.jsonl"\n'


@pytest.fixture
def hooks(monkeypatch):
    module = SimpleNamespace(decide=lambda request: True, hear=lambda event: None)
    monkeypatch.setitem(sys.modules, "site_hooks", module)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return module


def test_the_hook_gets_the_frames_that_passed_on_a_thread_of_its_own(hooks, tmp_path):
    calls, confirmed = [], []
    hooks.decide = lambda request: calls.append((request, threading.current_thread())) or True
    with running(tmp_path, 'name = "side"\n' + ASKING) as door:
        door.checker.on_confirm = lambda frame_bgr, score: confirmed.append(frame_bgr.tobytes())
        door.checker.people = (LIVE,)
        attempt = door.wait_for("attempt", unlocked=True)
    request, thread = calls[-1]
    assert (request.id, request.door, request.boxes) == (attempt["id"], "side", (LIVE.face.box,) * 2)
    assert len({frame_bgr.tobytes() for frame_bgr in request.frames_bgr} & set(confirmed)) == 2
    assert thread is not door.thread


def leak(_):
    raise ValueError("planted-password")


def leak_as_a_network_library_does(_):
    raise OSError(errno.ECONNREFUSED, "cannot reach https://me:planted-password@panel")


@pytest.mark.parametrize(
    ("decide", "fault"),
    [
        (lambda _: False, None),
        (lambda _: None, None),
        (lambda _: 1, "builtins.int"),
        (lambda _: "True", "builtins.str"),
        (lambda _: np.True_, "numpy.bool"),
        (leak, "ValueError at test_service.py:"),
        (leak_as_a_network_library_does, "ConnectionRefusedError at test_service.py:"),
        (lambda _: time.sleep(0.7) or True, "too late"),
    ],
)
def test_only_true_in_time_grants(hooks, tmp_path, decide, fault):
    hooks.decide = decide
    with running(tmp_path, ASKING + "timeout_s = 0.5\n", LIVE) as door:
        door.wait_for("attempt", verdict="live", reason="not_authorised")
        if fault:
            assert fault in door.wait_for("fault", part="authoriser")["detail"]
    assert door.pulses == 0
    assert "planted" not in str(door.events)


def test_a_hook_that_fails_spares_the_others_and_does_not_feed_itself(hooks, tmp_path):
    heard = []
    hooks.picky, hooks.hear = lambda event: event["detail"], heard.append
    with running(tmp_path, '[hooks]\non_event = ["site_hooks:picky", "site_hooks:hear"]\n', LIVE) as door:
        door.wait_for("attempt")
    assert heard == door.events
    assert len(door.find("fault", part="hook")) == 1


def test_a_badge_opens_and_a_spoof_sounds_the_alarm(tmp_path, monkeypatch):
    stand_ins.install(monkeypatch)
    pins = '[authoriser]\nkind = "contact"\nchip = "."\npin = 27\n[alarm]\nchip = "."\npin = 22\npulse_s = 0.05\n'
    with running(tmp_path, SIMULATED + pins, LIVE) as door:
        door.wait_for("waiting")
        assert door.pulses == 0
        drive(tmp_path, 27, 0, time.monotonic())
        door.wait_for("attempt", unlocked=True)
        assert levels(tmp_path, 22) == [0]
        door.checker.people = (Person(x=240, screening=0),)
        until(lambda: levels(tmp_path, 22) == [0, 1, 0])
    assert door.pulses == 1


def test_doubt_sounds_no_alarm(tmp_path, monkeypatch):
    stand_ins.install(monkeypatch)
    with running(tmp_path, ANYONE + SIMULATED + '[alarm]\nchip = "."\npin = 22\n', DOUBTFUL) as door:
        door.wait_for("attempt", verdict="retry", reason="unsure")
    assert (door.pulses, set(levels(tmp_path, 22))) == (0, {0})


def test_a_stalled_disk_and_hook_delay_neither_the_unlock_nor_the_relock(hooks, tmp_path, monkeypatch):
    stand_ins.install(monkeypatch)
    disk = threading.Event()
    hooks.hear = lambda event: disk.wait()
    monkeypatch.setattr(wiring, "append_event", lambda config, event: disk.wait())
    monkeypatch.setattr(worker, "STALL_S", 0.1)
    relay = '[relay]\nkind = "gpiod"\nchip = "."\npin = 17\nhardware_timer = true\npulse_s = 0.05\n'
    with running(tmp_path, ANYONE + relay + AUDIT + TELLING, LIVE) as door:
        until(lambda: levels(tmp_path, 17) == [0, 1, 0])
        door.wait_for("fault", part="audit")
        door.wait_for("fault", part="hook")
        disk.set()
        door.wait_for("recovered", part="audit")


@pytest.mark.parametrize("required", [False, True])
def test_the_door_works_on_without_its_disk_unless_the_audit_is_required(tmp_path, required):
    (tmp_path / "logs").write_text("not a folder")
    with running(tmp_path, f'state_dir = "logs"\n{ANYONE}{SIMULATED}{AUDIT}required = {json.dumps(required)}') as door:
        door.wait_for("fault", part="audit")
        door.wait_for("fault", part="state")
        door.checker.people = (LIVE,)
        door.wait_for("attempt", verdict="live", unlocked=not required)
        (tmp_path / "logs").unlink()
    assert json.loads((tmp_path / "logs/audit.jsonl").read_text().splitlines()[-1])["event"] == "stopped"


def test_a_queue_that_overflows_drops_and_says_so():
    stalled, health = threading.Event(), Health()
    handled = []
    slow = worker.Worker(Part.HOOK, lambda job: stalled.wait() and handled.append(job), health, capacity=3)
    for job in range(100):
        slow.submit(job)
    assert "dropped" in health.faults()["hook"]
    stalled.set()
    assert slow.close(30)
    assert 3 <= len(handled) <= 4


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("part", ["hook", "authoriser", "audit", "camera", "model"])
def test_a_thread_that_dies_is_a_fault_and_then_an_exit(hooks, tmp_path, monkeypatch, part):
    target, name = {
        "hook": (hooks, "hear"),
        "authoriser": (hooks, "decide"),
        "audit": (wiring, "append_event"),
        "camera": (NoiseCapture, "read"),
        "model": (loop, "find_flaw"),
    }[part]
    monkeypatch.setattr(target, name, lambda *_: 1 / 0 if part == "model" else sys.exit())
    with running(tmp_path, ASKING + TELLING + AUDIT, LIVE) as door:
        assert isinstance(until(lambda: door.error), DoorFailedError)
    cause = "ZeroDivisionError" if part == "model" else f"the {part} thread has died"
    assert cause in door.find("fault", part="process")[0]["detail"]
    assert door.pulses == 0


def test_a_fall_back_to_the_cpu_is_a_fault_that_does_not_keep_the_door_shut(tmp_path):
    with running(tmp_path, ANYONE + SIMULATED) as door:
        door.checker.accelerator_problem = "unplugged"
        door.wait_for("fault", part="accelerator", detail="unplugged")
        door.checker.people = (LIVE,)
        door.wait_for("attempt", unlocked=True)
