import shutil
import subprocess
import sys

import cv2
import pytest

from livegate.vision import checker
from livegate.vision.bundle import DEFAULT_BUNDLE
from tests.devices import stand_ins
from tests.devices.servers import MQTT_AUTHORISER, Mosquitto, Peer
from tests.devices.stand_ins import levels, make_led
from tests.door.rig import LIVE, ScriptedChecker, new_frame, until
from tests.service.running import ANYONE, SIMULATED, write_config
from tests.support import PORTRAIT, invoke, json_lines


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.setattr(checker, "Checker", lambda model, **_: ScriptedChecker(LIVE))


@pytest.fixture
def frames(tmp_path):
    folder = tmp_path / "my främes"
    folder.mkdir()
    for index in range(12):
        cv2.imwrite(str(folder / f"frame{index}.PNG"), new_frame())
    return folder


def attempts(*arguments):
    result = invoke("run", "--json", *arguments)
    assert result.exit_code == 0, result.output
    return [event for event in json_lines(result.stdout) if event["event"] == "attempt"]


def refusal(*arguments):
    result = invoke("run", "--json", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize(("options", "verdict", "duration_s"), [((), "live", 0.4), (("--fps", 100), "retry", 0.11)])
def test_a_folder_plays_on_its_own_clock(scripted, frames, options, verdict, duration_s):
    (attempt,) = attempts("--source", frames, *options)
    assert (attempt["verdict"], attempt["duration_s"], attempt["unlocked"]) == (verdict, duration_s, False)
    assert attempt.keys() >= {"id", "live_score", "attack", "reason", "time"}


def test_a_video_plays_on_its_own_clock(scripted, tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 4, (320, 180))
    for index in range(8):
        writer.write(new_frame() + index)
    writer.release()
    assert [(each["verdict"], each["at_s"]) for each in attempts("--source", tmp_path / "a.avi")] == [("live", 0.5)]


def test_people_get_one_line_an_event_whatever_a_name_holds(scripted, frames):
    odd = frames.rename(frames.with_name("a\nlive\x1b[2J"))
    started, attempt, stopped = invoke("run", "--source", odd).stdout.splitlines()
    assert started.endswith(r"a\nlive\x1b[2J, model scripted, reporting only")
    assert (attempt, stopped) == ("    0.4 s  live      score 0.900 after 0.4 s", "    0.6 s  stopped")


def test_a_name_that_is_not_utf8_is_still_reported(scripted, frames):
    assert len(attempts("--source", frames.rename(frames.with_name("caf\udce9")))) == 1


def test_frames_play_in_counting_order_and_a_damaged_one_is_named(scripted, frames):
    (frames / "frame10.PNG").write_bytes(b"junk")
    result = invoke("run", "--json", "--source", frames)
    assert [event["event"] for event in json_lines(result.stdout)] == ["started", "attempt", "stopped"]
    assert (result.exit_code, "frame10.PNG: not an image" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "no source"),
        (("--source", "absent.mp4"), "cannot find or use 'absent.mp4'"),
        (("--source", ""), "cannot find"),
        (("--source", "x" * 5000), "cannot find"),
        (("--source", "rtps://me:planted@camera/"), "rtsp://HOST/PATH"),
        (("--source", "me:planted@camera"), "rtsp://HOST/PATH"),
        (("--source", "junk.mp4"), "junk.mp4: not a video"),
        (("--source", "empty"), "no frames"),
        (("--source", PORTRAIT), "livegate check"),
        (("--source", "empty", "--fps", "nan"), "--fps"),
        (("--source", "empty", "--fps", "0"), "--fps"),
        (("--config", "absent.toml"), "cannot read absent.toml"),
    ],
)
def test_bad_input_is_refused_by_name(scripted, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk.mp4").write_text("junk")
    (tmp_path / "empty").mkdir()
    error = refusal(*arguments)
    assert message in error
    assert "planted" not in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[hooks]\non_event = ["no_such_module:hear"]', "hooks.on_event: cannot load"),
        ('[hooks]\non_event = ["json"]', "module:function"),
        ('[authoriser]\nkind = "hook"\nfunction = "json:__name__"', "is not a function"),
        ('[mqtt]\nhost = "127.0.0.1"\nca_file = "absent.pem"', "mqtt.ca_file"),
    ],
)
def test_a_part_that_cannot_be_opened_is_refused(scripted, frames, tmp_path, text, message):
    assert message in refusal("--source", frames, "--config", write_config(tmp_path, text))


def test_a_recording_drives_a_real_relay_only_when_allowed(scripted, frames, tmp_path):
    led, text = make_led(tmp_path), f'[camera]\nsource = "{frames.name}"\n{ANYONE}[relay]\nled = "led"\n'
    assert "is a recording" in refusal("--config", write_config(tmp_path, text))
    assert (led / "shot").read_text() == ""
    assert attempts("--config", write_config(tmp_path, text + "allow_recording = true"))[0]["unlocked"]
    assert (led / "shot").read_text() == "1"


def test_a_recording_waits_for_a_hook_beside_the_configuration_whose_prints_stay_out(scripted, frames, tmp_path):
    (tmp_path / "slow_hook.py").write_text("import time\ndef decide(_):\n print('hi')\n time.sleep(.2)\n return True")
    config = write_config(tmp_path, SIMULATED + '[authoriser]\nkind = "hook"\nfunction = "slow_hook:decide"')
    assert [(each["unlocked"], each["at_s"]) for each in attempts("--source", frames, "--config", config)] == [
        (True, 0.45)
    ]


def test_a_damaged_model_refuses_to_start(frames, tmp_path):
    bundle = shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")
    for network in bundle.glob("*.tflite"):
        network.write_bytes(network.read_bytes()[:100])
    assert "damaged" in refusal("--source", frames, "--model", bundle)


def test_a_door_with_no_configuration_loads_neither_paho_nor_gpiod(frames):
    command = [sys.executable, "-X", "importtime", "-m", "livegate", "run", "--source", frames]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "livegate.service.wiring" in imports
    assert not [name for name in ("paho", "gpiod", "tensorflow") if f" {name}" in imports]


@pytest.mark.parametrize(
    ("clip", "grants", "outcome", "alarm"),
    [("live", True, "unlocked", [0, 0]), ("live", False, "denied", [0, 0]), ("replay", True, "spoof", [0, 1, 0])],
)
def test_real_frames_through_the_real_model_to_the_broker(
    open_data, tmp_path, monkeypatch, clip, grants, outcome, alarm
):
    stand_ins.install(monkeypatch)
    pulses = []
    monkeypatch.setattr("livegate.devices.relays.SimulatedRelay.pulse", lambda relay: pulses.append(relay))
    with Mosquitto(tmp_path) as broker, Peer(broker, grants) as peer:
        outputs = '[alarm]\nchip = "."\npin = 22\npulse_s = 30\n[audit]\npath = "audit.jsonl"\n'
        config = write_config(tmp_path, SIMULATED + MQTT_AUTHORISER + broker.section + outputs)
        attempt, *_ = attempts("--config", config, "--source", open_data / "clips" / clip, "--fps", 30)
        until(lambda: "stopped" in peer.event_types())
        assert {"event_type": outcome, **attempt} in peer.heard("event")
        assert len(peer.heard("request")) == (clip == "live")
    assert (len(pulses), levels(tmp_path, 22)) == (outcome == "unlocked", alarm)
    assert attempt in json_lines((tmp_path / "audit.jsonl").read_text())
