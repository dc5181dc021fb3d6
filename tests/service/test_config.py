import re
from pathlib import Path

import pytest

from livegate.door.events import EVENT_NAMES, Part, Reason
from livegate.errors import ConfigError
from livegate.service.config_file import read_config
from livegate.settings import Section
from tests.service.running import ANYONE, write_config

ROOT = Path(__file__).parents[2]
MQTT = '[mqtt]\nhost = "broker"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[relay]\n", r"\[relay\] needs an \[authoriser\]"),
        ("[authorizer]\n", "unknown key `authorizer`"),
        (f"{ANYONE}[relay]\npulse = 3", "relay: unknown key `pulse`"),
        (f"{ANYONE}[relay]\npin = 17", "relay: unknown key `pin`"),
        (f"{ANYONE}[relay]\npulse_s = 3000", r"relay.pulse_s: expected `float` <= 30"),
        (f"{ANYONE}[relay]\npulse_s = 0", "relay.pulse_s"),
        (f"{ANYONE}[relay]\npulse_s = nan", "relay.pulse_s"),
        (f'{ANYONE}[relay]\nallow_recording = "false"', "relay.allow_recording: expected `bool`"),
        (f'{ANYONE}[relay]\nkind = "gpiod"\npin = 17\n[alarm]\npin = 17', "both use pin 17"),
        ("[authoriser]\n", "authoriser: missing key `kind`"),
        ('[authoriser]\nkind = "all"', "authoriser.kind: invalid value 'all'.*anyone, contact, hook, mqtt"),
        ('[authoriser]\nkind = "mqtt"\nkey = "planted"', "16 characters"),
        ('[authoriser]\nkind = "mqtt"\nkey = "planted-and-long-enough"', r"needs an \[mqtt\]"),
        ("[camera]\nrotation_deg = 45", "camera.rotation_deg.*0, 90, 180, 270"),
        ('name = "a/#"', "`name`"),
        ('name = "a\\n"', "`name`"),
        ('name = ""', "`name`"),
        (f'{MQTT}prefix = "a/+"', "mqtt: `prefix`"),
        (f"{MQTT}port = 70000", "mqtt.port"),
        (f'{MQTT}tls = false\nca_file = "ca.pem"', "`tls` is false"),
        (f'{MQTT}password = "planted"', "needs `username`"),
        (f'{MQTT}password = ["planted"]', "mqtt.password: expected text"),
        (f"{MQTT}password = 0x10", "mqtt.password: expected text"),
        (f'{MQTT}password = {{ env = "LIVEGATE_UNSET" }}', "LIVEGATE_UNSET is empty or not set"),
        (f'{MQTT}password = {{ file = "absent" }}', "mqtt.password: cannot read .*absent"),
        (f"{MQTT}password = planted", r"not valid TOML.*line 3"),
        ('[mqtt]\nhost = "mqtt://me:planted@broker"', "`host`"),
        ('[mqtt]\nhost = "broker:1883"', "`host`"),
        ('[mqtt]\nhost = "a..b"', "`host`"),
        ("model = 3", "model: expected a path"),
        ("format_version = 2\nnew = 1", "upgrade livegate"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 100_001, "over the limit", id="huge"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_no_secret(tmp_path, text, message):
    with pytest.raises(ConfigError, match=f"door.toml.*{message}") as raised:
        read_config(write_config(tmp_path, text))
    assert "planted" not in str(raised.value).replace(str(tmp_path), "")


@pytest.mark.parametrize(
    "written", ['"planted"', '{ file = "secret" }', '{ env = "PLANTED" }', '{ file = "$HERE/secret" }']
)
def test_a_secret_comes_from_the_text_a_file_or_the_environment(tmp_path, monkeypatch, written):
    monkeypatch.setenv("PLANTED", "planted")
    monkeypatch.setenv("HERE", str(tmp_path))
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbfplanted\r\n")
    config = read_config(write_config(tmp_path, f'{MQTT}username = "me"\npassword = {written}'))
    assert config.mqtt.password.reveal() == "planted"
    assert "planted" not in repr(config)


def test_a_secret_in_the_environment_that_is_not_utf8_is_refused_at_start(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED", "planted-and-long-enough-\udce9")
    with pytest.raises(ConfigError, match="PLANTED is not UTF-8 text") as raised:
        read_config(write_config(tmp_path, f'{MQTT}[authoriser]\nkind = "mqtt"\nkey = {{ env = "PLANTED" }}'))
    assert "planted" not in str(raised.value).replace(str(tmp_path), "")


def test_a_file_saved_on_windows_reads_the_same_and_paths_start_beside_it(tmp_path):
    path = tmp_path / "door.toml"
    path.write_bytes('\ufeffmodel = "mödel"\r\n[authoriser]\r\nkind = "anyone"\r\n[relay]\r\n'.encode())
    config = read_config(path)
    assert (config.model, config.relay.kind) == (tmp_path / "mödel", "led")
    path.write_text('name = "a"', encoding="utf-16")
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        read_config(path)


@pytest.mark.parametrize("path", sorted((ROOT / "deploy").glob("*.toml")), ids=lambda path: path.name)
def test_the_examples_are_valid(path, tmp_path):
    (tmp_path / "mqtt-key").write_text("k" * 32)
    (tmp_path / "mqtt-password").write_text("password")
    (tmp_path / path.name).write_bytes(path.read_bytes())
    assert read_config(tmp_path / path.name).camera.source.reveal() in ("picamera", "0")


PAGES_WITH_KEYS = [
    page.name for page in (ROOT / "docs").glob("*.md") if page.stem in ("configuration", "kiosk", "members", "wiring")
]


def test_the_manual_names_every_key_event_reason_and_part():
    def quoted(page):
        return set(re.findall(r"`\[?(\w+)\]?`", (ROOT / "docs" / page).read_text()))

    structs = sections(Section)
    assert {key for struct in structs for key in struct.__struct_fields__} <= set().union(*map(quoted, PAGES_WITH_KEYS))
    assert {*EVENT_NAMES, *Reason, *Part} <= quoted("door.md") | quoted("members.md")


def sections(base):
    return [kind for child in base.__subclasses__() for kind in (child, *sections(child))]
