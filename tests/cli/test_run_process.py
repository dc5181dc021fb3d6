"""Signals, crashes and systemd, on a child process."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.devices.servers import Mosquitto, Peer
from tests.devices.stand_ins import levels, make_led
from tests.door.rig import until
from tests.service.running import ANYONE, write_config

PIN_RELAY = '[relay]\nkind = "gpiod"\nchip = "."\npin = 17\npulse_s = 30\n'
NOBODY = '[authoriser]\nkind = "contact"\nchip = "."\npin = 27\n'


@contextmanager
def child(folder, text, **environment):
    config = write_config(folder, f'state_dir = "state"\n{text}')
    command = [sys.executable, "-m", "tests.service.child", "run", "--json", "--source", "picamera", "--config", config]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, name):
    return next(event for event in map(json.loads, process.stdout) if event["event"] == name)


def test_sigterm_relocks_first_and_ends_although_the_camera_hangs(tmp_path):
    hang = tmp_path / "hang"
    with Mosquitto(tmp_path) as broker, Peer(broker) as peer:
        with child(tmp_path, f"{ANYONE}{PIN_RELAY}hardware_timer = true\n{broker.section}", HANG=str(hang)) as door:
            until(lambda: levels(tmp_path, 17) == [0, 1] and peer.texts("availability"), 60)
            hang.touch()
            time.sleep(0.2)
            door.terminate()
            until(lambda: "offline" in peer.texts("availability"))
            assert levels(tmp_path, 17) == [0, 1, 0]
            assert door.wait(15) == 0
            assert read_until(door, "stopped")
        assert not list((tmp_path / "state").iterdir())


def test_after_a_kill_the_will_is_sent_and_the_next_start_relocks_with_no_grant_restored(tmp_path):
    relay = f"{PIN_RELAY}hardware_timer = true\n"
    with Mosquitto(tmp_path) as broker, Peer(broker) as peer:
        with child(tmp_path, ANYONE + relay + broker.section) as door:
            assert not read_until(door, "started")["unclean_restart"]
            until(lambda: levels(tmp_path, 17) == [0, 1] and peer.texts("availability"))
        until(lambda: peer.texts("availability") == ["online", "offline"])
    assert levels(tmp_path, 17) == [0, 1]
    with child(tmp_path, NOBODY + relay) as door:
        assert read_until(door, "started")["unclean_restart"]
        read_until(door, "waiting")
        assert levels(tmp_path, 17) == [0, 1, 0]


def test_a_frozen_door_stops_pinging_with_the_kernels_timer_set_and_a_second_door_refuses(tmp_path):
    def drain():
        with suppress(BlockingIOError):
            while True:
                messages.append(systemd.recv(100).decode())
        return messages

    led, messages = make_led(tmp_path), []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd:
        systemd.bind(f"\0livegate-test-{os.getpid()}")
        watched = {"NOTIFY_SOCKET": f"@livegate-test-{os.getpid()}", "WATCHDOG_USEC": "200000"}
        with Mosquitto(tmp_path) as broker:
            broker.stop()
            with child(tmp_path, f'{ANYONE}[relay]\nled = "led"\n{broker.section}', **watched) as door:
                until(lambda: drain().count("WATCHDOG=1") > 3 and (led / "shot").read_text(), 60)
                door.send_signal(signal.SIGSTOP)
                os.waitpid(door.pid, os.WUNTRACED)
                heard = len(drain())
                # All that ends this pulse is in the kernel's hands already.
                assert [int((led / name).read_text()) for name in ("delay_on", "delay_off")] == [3000, 100]
                with child(tmp_path, f'{ANYONE}[relay]\nled = "led"\npulse_s = 9') as second:
                    assert b"another livegate" in second.stderr.read()
                    assert second.wait() == 2
                assert ((led / "delay_on").read_text(), len(drain()), messages[0]) == ("3000", heard, "READY=1")
                door.send_signal(signal.SIGCONT)
                door.send_signal(signal.SIGINT)
                until(lambda: "STOPPING=1" in drain())
                assert door.wait(15) == 0
