"""Hooks, slow outputs and dying threads, in the running door."""

import errno
import json
import sys
import threading
import time
from concurrent.futures.process import BrokenProcessPool
from types import SimpleNamespace

import numpy as np
import pytest

from livegate.devices import worker
from livegate.devices.health import Health
from livegate.door.events import Part
from livegate.errors import DoorFailedError
from livegate.service import confirmer, wiring
from tests.devices import stand_ins
from tests.devices.stand_ins import drive, levels
from tests.door.rig import DOUBTFUL, LIVE, Person, ScriptedChecker, until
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


@pytest.mark.parametrize("granted", [True, False])
def test_a_hook_may_name_the_person(hooks, tmp_path, granted):
    hooks.decide = lambda request: (granted, " Ada  Lovelace")
    with running(tmp_path, ASKING, LIVE) as door:
        assert door.wait_for("attempt", member="Ada Lovelace")["unlocked"] is granted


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
        (lambda _: (1, "Ada"), "builtins.tuple"),
        (lambda _: (True, "\x1b"), "control characters"),
        (lambda _: np.True_, "numpy.bool"),
        (leak, "ValueError at test_service.py:"),
        (leak_as_a_network_library_does, "ConnectionRefusedError at test_service.py:"),
        (lambda _: time.sleep(0.7) or True, "too late"),
    ],
)
def test_only_true_in_time_grants(hooks, tmp_path, decide, fault):
    hooks.decide = decide
    with running(tmp_path, ASKING + "timeout_s = 0.5\n", LIVE) as door:
        reason = "no_answer" if fault == "too late" else "authoriser_fault" if fault else "not_authorised"
        door.wait_for("attempt", verdict="live", reason=reason)
        if fault:
            assert fault in door.wait_for("fault", part="authoriser")["detail"]
    assert door.pulses == 0
    assert "planted" not in str(door.events)


def visit(door, place):
    """Gives the attempt of a new face."""
    count, door.checker.people = len(door.find("attempt", verdict="live")), (Person(x=60 + 100 * (place % 3)),)
    return until(lambda: door.find("attempt", verdict="live")[count:] or door.error)


def test_a_hook_that_hangs_is_left_behind_and_one_that_keeps_hanging_ends_the_run(hooks, tmp_path):
    release = threading.Event()
    hooks.decide = lambda request: release.wait()
    with running(tmp_path, ASKING + "timeout_s = 0.1\n") as door:
        assert visit(door, 0)[0]["reason"] == "no_answer"
        door.wait_for("fault", part="authoriser")
        door.service.wiring.authoriser._hook = lambda request: True
        assert visit(door, 1)[0]["unlocked"]
        door.wait_for("recovered", part="authoriser")
        door.service.wiring.authoriser._hook = lambda request: release.wait()
        for place in range(2, 5):
            visit(door, place)
        assert "4 calls of the authoriser hook hang" in str(until(lambda: door.error))
        release.set()


def test_a_hook_whose_worker_process_has_died_ends_the_run(hooks, tmp_path):
    def decide(request):
        raise BrokenProcessPool

    hooks.decide = decide
    with running(tmp_path, ASKING, LIVE) as door:
        assert isinstance(until(lambda: door.error), DoorFailedError)


def test_with_a_required_log_nobody_gets_in_unrecorded_and_nobody_is_refused_once_it_works(tmp_path):
    log = tmp_path / "logs/audit.jsonl"
    with running(tmp_path, f"{ANYONE}{SIMULATED}{AUDIT}required = true") as door:
        until(lambda: log.exists() and log.read_text())
        log.unlink()
        log.symlink_to("/dev/full")
        assert (visit(door, 0)[0]["reason"], door.pulses) == ("no_audit", 0)
        log.unlink()
        logged_at_pulse = []
        door.service.wiring.relay.pulse = lambda: logged_at_pulse.append(log.read_text())
        (attempt,) = visit(door, 1)
    assert attempt["unlocked"]
    assert f'"event": "unlocking", "id": "{attempt["id"]}"' in logged_at_pulse[0]


def test_the_door_watches_on_while_a_confirmation_runs_and_ends_if_it_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(confirmer, "HUNG_S", 1.5)
    release, seen = threading.Event(), []
    with running(tmp_path, ANYONE + SIMULATED) as door:
        door.checker.on_confirm = lambda *_: release.wait()
        door.checker.find_flaw = lambda *_: seen.append(1)
        door.checker.people = (LIVE,)
        assert "the confirming network hangs" in str(until(lambda: door.error))
        release.set()
    assert (len(seen) > 4, door.pulses) == (True, 0)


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
@pytest.mark.parametrize("part", ["hook", "authoriser", "audit", "camera", "model", "confirming"])
def test_a_thread_that_dies_is_a_fault_and_then_an_exit(hooks, tmp_path, monkeypatch, part):
    target, name = {
        "hook": (hooks, "hear"),
        "authoriser": (hooks, "decide"),
        "audit": (wiring, "append_event"),
        "camera": (NoiseCapture, "read"),
        "model": (ScriptedChecker, "screen"),
        "confirming": (ScriptedChecker, "confirm"),
    }[part]
    monkeypatch.setattr(target, name, lambda *_: 1 / 0 if part in ("model", "confirming") else sys.exit())
    with running(tmp_path, ASKING + TELLING + AUDIT, LIVE) as door:
        assert isinstance(until(lambda: door.error), DoorFailedError)
    cause = "ZeroDivisionError" if part in ("model", "confirming") else f"the {part} thread has died"
    assert cause in door.find("fault", part="process")[0]["detail"]
    assert door.pulses == 0


def test_a_fall_back_to_the_cpu_is_a_fault_that_does_not_keep_the_door_shut(tmp_path):
    with running(tmp_path, ANYONE + SIMULATED) as door:
        door.checker.accelerator_problem = "unplugged"
        door.wait_for("fault", part="accelerator", detail="unplugged")
        door.checker.people = (LIVE,)
        door.wait_for("attempt", unlocked=True)
