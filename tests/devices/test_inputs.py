"""A Wiegand reader, a door contact and an exit button."""

import time
from contextlib import closing

import gpiod
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livegate.access import members
from livegate.access.store import MemberStore
from livegate.devices.health import Health
from livegate.devices.input_settings import WiegandConfig
from livegate.devices.wiegand import Bursts, Pulse, WiegandReader, decode
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt
from livegate.door.messages import DoorMoved, ExitButton
from livegate.door.opening import Opening
from tests.access.people import ScriptedRecogniser, add, template
from tests.devices import stand_ins
from tests.devices.stand_ins import LineRequest, drive, levels
from tests.door.rig import LIVE, Rig, until
from tests.service.running import SIMULATED, running

D0, D1 = 23, 24


def encode(number, length):
    bits = [int(bit) for bit in f"{number:0{length - 2}b}"]
    return [sum(bits[: len(bits) // 2]) % 2, *bits, 1 - sum(bits[len(bits) // 2 :]) % 2]


def pulses(bits, start_s=0.0, apart_s=0.002):
    return [Pulse(start_s + apart_s * index, bit, index) for index, bit in enumerate(bits)]


def send(chip, bits, ago_s=1.0):
    line, falling = LineRequest.held[chip, D0], gpiod.EdgeEvent.Type.FALLING_EDGE.value
    for time_s, bit, sequence in pulses(bits, time.monotonic() - ago_s):
        line.edges.append(gpiod.EdgeEvent(falling, round(time_s * 1e9), D1 if bit else D0, sequence, 0))
    del line.edges[: -line.kernel_events]


def test_facility_1_and_card_1():
    assert decode(pulses([int(bit) for bit in "10000000100000000000000010"])) == 2**16 + 1


@given(number=st.integers(0, 2**24 - 1), length=st.sampled_from([26, 34]), place=st.integers(0, 25))
def test_a_badge_is_read_and_one_wrong_or_lost_bit_is_not(number, length, place):
    whole = pulses(encode(number, length))
    assert decode(whole) == number
    flipped = whole[place]._replace(bit=1 - whole[place].bit)
    for spoilt in ([*whole[:place], flipped, *whole[place + 1 :]], whole[:place] + whole[place + 1 :]):
        with pytest.raises(ValueError, match=r"parity|bits"):
            decode(spoilt)


def test_a_long_badge_that_lost_eight_bits_is_not_taken_for_a_short_one():
    whole = pulses(encode(0, 34))
    with pytest.raises(ValueError, match="lost"):
        decode(whole[:4] + whole[12:])


@pytest.mark.parametrize("apart_s", [0.0002, 0.02])
def test_bursts_are_cut_by_the_kernels_stamps_whenever_they_are_read(apart_s):
    first, second = (pulses(encode(number, 26), start_s, apart_s) for number, start_s in ((5, 0), (6, 1)))
    bursts = Bursts()
    assert bursts.take(first[9].time_s, first[9::-1]) == []
    assert [decode(burst) for burst in bursts.take(5, first[10:] + second)] == [5, 6]


def test_noise_is_reported_now_and_then_and_costs_no_badge(tmp_path, monkeypatch):
    stand_ins.install(monkeypatch)
    health = Health()
    with closing(WiegandReader(WiegandConfig(d0_pin=D0, d1_pin=D1, chip=tmp_path), health)) as reader:
        for _ in range(5):
            send(tmp_path, [1, 0, 1, 1], 2)
            send(tmp_path, encode(2**32 - 2, 34), 1.5)
            send(tmp_path, encode(7, 34))
            assert [badge.number for badge in reader.take()] == [2**32 - 2, 7]
    assert [(event.detail, event.count) for event in health.take_events()] == [("4 bits, not 26 or 34", 1)]


@pytest.mark.parametrize(
    ("script", "events"),
    [
        ("shut 5 open 2 shut", "closed forced closed"),
        ("shut enter 2 open 2 shut 0.5 open 2 shut", "closed opened closed opened closed"),
        ("shut enter 5 open", "closed forced"),
        ("shut press release 9 open 3 shut 9 open", "closed opened closed forced"),
        ("shut press 60 open", "closed opened"),
        ("shut release 1 open", "closed forced"),
        ("shut enter open 29 shut 60", "closed opened closed"),
        ("shut enter open 31 60 shut", "closed opened held_open closed"),
        ("open 31", "opened held_open"),
    ],
)
def test_the_door_is_forced_unless_it_was_unlocked_or_left_by_the_button(script, events):
    rig = Rig(Policy.ADMIT_ANYONE, opening=Opening(30, report_forced=True))
    for word in script.split():
        if word == "enter":
            rig.show(0.5, LIVE)
        elif word in ("shut", "open"):
            rig.sensed.append(DoorMoved(rig.now_s, word == "open"))
        elif word in ("press", "release"):
            rig.sensed.append(ExitButton(rig.now_s, word == "press"))
        rig.idle(float(word) if word[0].isdigit() else 0.01)
    assert [event.as_dict()["event"] for event in rig.events if not isinstance(event, Attempt)] == events.split()
    assert rig.relay.pulses == script.count("enter")


@pytest.mark.parametrize("exit_button", [True, False])
def test_a_whole_door_from_its_configuration(tmp_path, monkeypatch, exit_button):
    stand_ins.install(monkeypatch)
    monkeypatch.setattr(members, "Recogniser", lambda path: ScriptedRecogniser(template("Ada")))
    add(MemberStore(tmp_path / "members.db"), "Ada", badge=7654321)
    text = (
        f'{SIMULATED}[authoriser]\nkind = "members"\nstore = "members.db"\nmodel = "x"\nrequire = "face+badge"\n'
        f'[wiegand]\nchip = "."\nd0_pin = {D0}\nd1_pin = {D1}\n[audit]\npath = "audit.jsonl"\n'
        '[door_contact]\nchip = "."\npin = 25\n[alarm]\nchip = "."\npin = 22\npulse_s = 0.05\n'
    ) + '[exit_button]\nchip = "."\npin = 26\n' * exit_button
    with running(tmp_path, text, LIVE) as door:
        door.wait_for("waiting")
        drive(tmp_path, 25, 0, time.monotonic() - 2)
        drive(tmp_path, 25, 1, time.monotonic())
        until(lambda: door.find("forced") if exit_button else len(door.find("opened")) == 2)
        send(tmp_path, encode(7654321, 26), 0.2)
        door.wait_for("attempt", member="Ada", unlocked=True)
    assert (1 in levels(tmp_path, 22), door.pulses) == (exit_button, 1)
    log = (tmp_path / "audit.jsonl").read_text()
    assert ('"member": "Ada"' in log, "7654321" in log) == (True, False)
