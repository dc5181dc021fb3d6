"""Long runs of the whole door. Start them with: LIVEGATE_SOAK=1 pytest -s tests/benchmarks/test_soak.py"""

import os
import random
import statistics
import sys
import threading
import time
from collections import Counter
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest

from livegate.access import authoriser as asking
from livegate.access import mqtt
from livegate.devices import broker as broker_module
from livegate.devices import camera
from livegate.devices.relays import LedRelay
from livegate.devices.sources import CameraSource
from livegate.door.authorisation import Policy
from livegate.errors import DeviceError
from livegate.service import loop, running, wiring
from livegate.service.config_file import read_config
from livegate.vision.checker import Checker
from tests.devices import stand_ins
from tests.devices.servers import MQTT_AUTHORISER, Mosquitto, Peer
from tests.door.rig import GOOD_PHOTO, LIVE, PHOTO, Person, ScriptedChecker, new_frame
from tests.service.running import ANYONE, write_config
from tests.support import portrait_frame

pytestmark = pytest.mark.skipif(not os.environ.get("LIVEGATE_SOAK"), reason="takes minutes: set LIVEGATE_SOAK=1")

FRAMES, WARM_UP_FRAMES, FPS = 200_000, 20_000, 20
REAL_MODEL_EVERY = 200
OUTPUTS = """
[relay]
led = "led"
[alarm]
chip = "."
pin = 22
pulse_s = 0.05
[audit]
path = "logs/audit.jsonl"
max_mb = 0.02
[hooks]
on_event = ["soak_hooks:hear"]
"""


@cache
def scene_of(people, swayed):
    return cv2.copyMakeBorder(new_frame(people=people, swayed=swayed), 0, 300, 0, 320, cv2.BORDER_WRAP)


class Scenery(ScriptedChecker):
    """The camera and the scores. Each frame that the door takes moves its clock on, so hours pass in minutes."""

    def __init__(self, script):
        super().__init__()
        self.now_s, self.frames = 0.0, 0
        self._script, self._taken = script, threading.Event()

    def open(self):
        self.now_s += 1
        return self

    def read(self):
        self._taken.wait(5)
        self._taken.clear()
        self.now_s += 1 / FPS
        self.frames += 1
        try:
            self.people, trouble = next(self._script)
        except Exception as error:
            # The door would take a mistake in the script for a camera fault, and wait for ever.
            pytest.fail(f"the script failed: {error!r}")
        if trouble == "unplugged":
            self._taken.set()
            raise DeviceError("unplugged")
        scene_bgr = scene_of(self.people, trouble is None and self.frames % 16 < 8)
        return scene_bgr.copy() if trouble == "frozen" else new_frame(scene_bgr)

    def close(self):
        pass

    def drive(self, door, monkeypatch, show):
        real_see = loop.Loop.see

        def see(*arguments):
            events = real_see(*arguments)
            # The clock runs far faster than the worker, so it stands still for each confirmation.
            while arguments[0]._door._pending and self.now_s - arguments[1] < 1:
                time.sleep(0)
                events += arguments[0].tick()
            self._taken.set()
            return events

        monkeypatch.setattr(loop.Loop, "see", see)
        monkeypatch.setattr(camera, "REOPEN_DELAYS_S", (0.15,))
        for module in (camera, running, asking, mqtt):
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: self.now_s))
        self._taken.set()
        door.run(self, show)


@pytest.fixture
def site(tmp_path, monkeypatch):
    stand_ins.install(monkeypatch)
    stand_ins.make_led(tmp_path)
    monkeypatch.setattr(broker_module, "RECONNECT_DELAYS_S", (0.1, 0.1))
    monkeypatch.setitem(sys.modules, "soak_hooks", SimpleNamespace(hear=lambda event: 1 / (event["sequence"] % 50)))
    with Mosquitto(tmp_path) as broker:
        yield broker


def open_door(broker, authoriser, scenery):
    config = read_config(write_config(broker.folder, authoriser + broker.section + OUTPUTS))
    return running.Service(config, CameraSource("scripted", scenery.open))


def usage():
    resident_mb = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    return resident_mb, *(len(list(Path("/proc/self", name).iterdir())) for name in ("task", "fd"))


def test_200000_frames_with_faults_leak_nothing(site, monkeypatch):
    chance, real, samples, counts = random.Random(0), Checker(), [], Counter()
    portrait_bgr = portrait_frame()
    (site.folder / "disk").mkdir()
    (site.folder / "logs").symlink_to("disk")
    scenes = [(LIVE,)] * 8 + [(PHOTO,), (GOOD_PHOTO,), (LIVE, Person(x=240)), (Person(size_px=40),)]

    def mischief(kind):
        if kind == "broker":
            site.stop() if site.process.poll() is None else site.start()
        elif kind == "disk":
            (site.folder / "link").symlink_to(chance.choice(["disk", "disk", "door.toml"]))
            (site.folder / "link").replace(site.folder / "logs")
        elif kind == "relay":
            stand_ins.make_led(site.folder, delay_on=3000, delay_off=chance.choice([0, 100, 100]))
        elif kind == "replies":
            peer.reply(b"junk")
            peer.grants = chance.choice([True, True, True, False, None])

    def visits():
        while True:
            mischief(chance.choice(["broker", "disk", "relay", "replies", "replies", *[None] * 15]))
            if site.process.poll() is not None and chance.random() < 0.3:
                site.start()
            yield from [(chance.choice(scenes), None)] * chance.randrange(5, 100)
            yield from [((), None)] * chance.randrange(1, 60)
            yield from chance.choice([[((), "unplugged")], [((LIVE,), "frozen")] * 120, *[[]] * 30])
            peer.messages.clear()

    def script():
        for count, frame in enumerate(visits()):
            if count % REAL_MODEL_EVERY == 0:
                real.check(portrait_bgr)
            if count >= WARM_UP_FRAMES and count % 1000 == 0:
                samples.append(usage())
            if count >= FRAMES:
                door.stop()
            yield frame

    def show(event):
        fields = event.as_dict()
        counts[
            fields["event"], "unlocked" if fields.get("unlocked") else fields.get("verdict") or fields.get("part")
        ] += 1

    with Peer(site, grants=True) as peer:
        scenery = Scenery(script())
        door = open_door(site, MQTT_AUTHORISER, scenery)
        scenery.drive(door, monkeypatch, show)

    memory_mb, threads, descriptors = zip(*samples, strict=True)
    print(f"\n{scenery.frames} frames, {scenery.now_s / 3600:.1f} h on the door's clock")
    print({" ".join(filter(None, key)): count for key, count in counts.most_common()})
    print(
        f"resident: {memory_mb[0]:.1f} MB after warm-up, {max(memory_mb):.1f} at most, {memory_mb[-1]:.1f} at the end"
    )
    assert scenery.frames >= FRAMES
    assert all(counts["fault", part] > 3 for part in ("camera", "mqtt", "audit", "relay", "hook"))
    assert min(counts["attempt", "unlocked"], counts["attempt", "spoof"]) > 50
    assert max(memory_mb) <= 1.05 * memory_mb[0]
    for name, series in (("threads", threads), ("descriptors", descriptors)):
        # A pulse's timer, a socket or the open log comes and goes, so the usual levels are compared.
        early, late = statistics.mode(series[:40]), statistics.mode(series[-40:])
        print(f"{name}: {early} early, {late} late, {max(series)} at most")
        assert late <= early
        assert max(series) <= early + 4


def test_a_verdict_reaches_the_relay_in_5_ms_with_the_broker_down_and_the_disk_stalled(site, monkeypatch):
    disk, confirmed_s, delays_ms = threading.Event(), [], []
    real_write = LedRelay._write

    def write(relay, name, value):
        real_write(relay, name, value)
        if name == "shot":
            delays_ms.append((time.perf_counter() - confirmed_s[-1]) * 1000)

    def script():
        for _ in range(300):
            yield from [((LIVE,), None)] * 14 + [((), None)] * 60
        door.stop()
        disk.set()
        yield from [((), None)] * 100

    site.stop()
    monkeypatch.setattr(wiring, "append_event", lambda config, event: disk.wait())
    monkeypatch.setattr(LedRelay, "_write", write)
    scenery = Scenery(script())
    scenery.on_confirm = lambda *_: confirmed_s.append(time.perf_counter())
    door = open_door(site, ANYONE, scenery)
    scenery.drive(door, monkeypatch, lambda event: None)
    median_ms, p99_ms = statistics.median(delays_ms), statistics.quantiles(delays_ms, n=100)[-1]
    print(f"\nverdict to relay over {len(delays_ms)} unlocks: median {median_ms:.2f} ms, p99 {p99_ms:.2f} ms")
    assert len(delays_ms) == 300
    assert median_ms < 5


def test_the_loop_adds_little_to_the_cost_of_a_frame(monkeypatch):
    """With the vision scripted, what is left is the repeat check, the tracking and the attempt."""
    monkeypatch.setattr(ScriptedChecker, "find_flaw", lambda *_: None)
    door, scene_bgr = loop.Loop(ScriptedChecker(LIVE), policy=Policy.AWAIT_BADGE), portrait_frame()
    costs_ms = []
    for index in range(200):
        frame_bgr, start_s = new_frame(scene_bgr), time.perf_counter()
        door.see(index / FPS, frame_bgr)
        costs_ms.append((time.perf_counter() - start_s) * 1000)
    print(f"\nthe loop's own cost: median {statistics.median(costs_ms):.3f} ms a frame")
    assert statistics.median(costs_ms) < 0.5
