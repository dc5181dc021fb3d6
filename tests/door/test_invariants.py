"""Generated histories of frames, answers, grants, faults and clock steps, against a ledger that is kept apart."""

import math
import threading
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from livegate.devices.relays import LedRelay
from livegate.devices.settings import AuditConfig
from livegate.devices.worker import Worker
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Forced, Reason
from livegate.door.evidence import Evidence
from livegate.door.messages import Badge, DoorMoved, ExitButton, Withdrawn
from livegate.door.opening import Opening
from livegate.service import loop, wiring
from livegate.service.config import Config
from tests.devices.stand_ins import make_led
from tests.door.rig import DOUBTFUL, GOOD_PHOTO, LIVE, PHOTO, Person, Rig, new_frame

PULSE_S = 3
ELSEWHERE = Person(x=240)
PICTURE = Person(x=240, size_px=60, screening=0.6, confirming=0.1)
SCENES = [
    *[(LIVE,)] * 6,
    (),
    (PHOTO,),
    (GOOD_PHOTO,),
    (DOUBTFUL,),
    (ELSEWHERE,),
    (Person(looks="another"),),
    (LIVE, Person(x=240, size_px=60, looks="queueing")),
    (LIVE, PICTURE),
    (LIVE, Person(x=240, size_px=20)),
    (Person(screening=0.1),),
    (Person(screening=math.nan),),
    (Person(confirming=math.nan),),
]


class DoorMachine(RuleBasedStateMachine):
    def __init__(self, folder, wall_clock, totals, policy):
        super().__init__()
        self.folder, self.wall_clock, self.totals = folder, wall_clock, totals
        self.led, self.led_is_safe = make_led(folder), True
        self.relay = LedRelay(self.led, PULSE_S)
        self.disk, self.disk_threads = threading.Event(), set()
        wiring.append_event = self.write_for_ever
        self.wiring = wiring.Wiring(Config(audit=AuditConfig(path=folder / "audit")), None, is_recording=False)
        self.wiring.open()
        # Confirmations that the worker has not answered, and those that it has.
        self.jobs, self.done, self.worker_is_prompt = [], [], True
        self.ids, self.requests, self.policy = set(), [], policy
        self.badges, self.badge_times_s = 0, {}
        self.rig = None
        self.frame_bgr = new_frame()
        self.start()

    def teardown(self):
        self.disk.set()
        self.wiring.close()
        self.relay.close()

    def write_for_ever(self, config, event):
        self.disk_threads.add(threading.current_thread())
        if threading.current_thread() is not threading.main_thread():
            self.disk.wait()

    def start(self):
        now_s = self.rig.now_s if self.rig else 0
        self.rig = Rig(self.policy, self.relay, start_job=self.start_job, opening=Opening(30, report_forced=True))
        self.rig.authoriser.on_ask = self.asked
        self.rig.now_s, self.rig.authoriser.requests = now_s, self.requests
        self.rig.checker.on_confirm = lambda frame_bgr, score: self.confirmed.append((frame_bgr, score))
        self.badge_s, self.replies, self.pulsed_s, self.jobs, self.done = None, {}, -math.inf, [], []
        self.saw_an_attack, self.people, self.confirmed = False, (), []
        self.break_track()

    def asked(self):
        if self.policy is Policy.AWAIT_BADGE_AND_REPLY:
            assert self.rig.now_s - self.badge_times_s[self.requests[-1].badge] <= 10, "1. Asking takes an unused badge"
            if self.worker_is_prompt or len(self.requests) % 2:
                self.a_reply(1, granted=True)

    def start_job(self, job):
        self.jobs.append((self.rig.now_s, job))
        if self.worker_is_prompt:
            self.answer(*self.jobs.pop())

    def answer(self, asked_s, job):
        job()
        self.done.append(job)
        (frame_bgr, score), face = self.confirmed.pop(), job.args[0].face
        seen = next((seen for seen in self.track if seen.frame_bgr is frame_bgr and seen.face == face), None)
        if seen and score >= 0.5 and self.rig.now_s - asked_s <= 5:
            self.passed_s.append(seen.time_s)

    def break_track(self):
        self.track, self.passed_s, self.track_requests = [], [], len(self.requests)

    def follow(self, people, time_s):
        """The ledger's own idea of one continuous face."""
        last, self.people = self.track[-1] if self.track else None, people
        if last and time_s - last.time_s > (0.5 if people else 0.2) + 1e-6:
            self.break_track()
        if not people:
            return
        if last and people[0] is not last.person:
            self.break_track()
        self.track.append(
            SimpleNamespace(time_s=time_s, person=people[0], face=people[0].face, frame_bgr=self.frame_bgr)
        )
        self.saw_an_attack |= any(person.screening < 0.2 or person.confirming < 0.3 for person in people)

    def audit_step(self, *, may_pulse=False):
        events, self.rig.events = self.rig.events, []
        self.wiring.emit(events)
        assert threading.main_thread() not in self.disk_threads, "6. The disk never holds up the loop"
        attempts = [event for event in events if isinstance(event, Attempt)]
        for attempt in attempts:
            assert attempt.id not in self.ids, "1. An attempt has one verdict"
            self.ids.add(attempt.id)
            self.totals[attempt.verdict] += 1
            assert attempt.verdict != "spoof" or self.saw_an_attack, "5. A fault is not an attack"
        unlocked = [attempt for attempt in attempts if attempt.unlocked]
        assert len(unlocked) == len((self.led / "shot").read_text()), "A pulse and `unlocked` go together"
        if unlocked:
            (self.led / "shot").write_text("")
            assert may_pulse, "4. Only a new frame or a new answer can cause a pulse"
            self.audit_pulse(unlocked[0])

    def audit_pulse(self, attempt):
        now_s = self.rig.now_s
        assert attempt.verdict == "live", "1. A pulse takes a live verdict"
        granted_s = self.replies.pop(attempt.id, None)
        if granted_s is None and self.policy is Policy.AWAIT_BADGE:
            granted_s, self.badge_s = self.badge_s, None
        else:
            self.badge_times_s.clear()
            assert attempt.id in [request.attempt_id for request in self.requests[self.track_requests :]], "2."
        assert granted_s is not None, "1. A pulse takes a grant that has not been used"
        assert now_s - granted_s <= 10, "5. A late grant denies"
        assert self.passed_s, "2. This very face was confirmed, in time"
        assert max(self.passed_s) - min(self.passed_s) >= 0.25 - 1e-6, "2. Twice, in one unbroken run"
        assert self.people[0].screening >= 0.2, "2. It is still in view, and passes screening"
        assert PICTURE not in self.people, "2. No picture is beside it"
        assert now_s - self.track[-1].time_s <= 1, "2. Evidence expires"
        assert self.led_is_safe, "3. The kernel's timer is set"
        assert now_s - self.pulsed_s > PULSE_S * 9 / 8, "3. Nothing extends a pulse"
        self.pulsed_s, self.passed_s = now_s, []
        self.totals["pulses" if self.worker_is_prompt else "slow pulses"] += 1

    def show(self, people, count, after_s, age_s=0):
        for _ in range(count):
            self.frame_bgr, time_s = (
                new_frame(people=people, swayed=self.rig.now_s % 1 < 0.5),
                self.rig.now_s + after_s - age_s,
            )
            if age_s <= 1:
                self.follow(people, time_s)
            self.rig.frame(*people, after_s=after_s, age_s=age_s, frame_bgr=self.frame_bgr)
            self.audit_step(may_pulse=age_s <= 1)

    @rule(people=st.sampled_from(SCENES), count=st.integers(1, 8), after_s=st.sampled_from([0.05, 0.1, 0.1, 0.3, 0.6]))
    def frames(self, people, count, after_s):
        self.show(people, count, after_s)

    @rule(count=st.sampled_from([1, 2, 4, 6]))
    def a_live_face(self, count):
        self.show((LIVE,), count, 0.15)

    @rule(between=st.sampled_from(SCENES[6:]), count=st.integers(0, 4), then=st.sampled_from([LIVE, ELSEWHERE]))
    def a_disturbed_visit(self, between, count, then):
        self.a_badge(0)
        self.show((LIVE,), 3, 0.1)
        self.show(between, count, 0.05)
        self.show((then,), 3, 0.1)

    @rule(photo=st.sampled_from([PHOTO, GOOD_PHOTO]))
    def a_photo(self, photo):
        self.show((photo,), 5, 0.15)

    @rule(prompt=st.booleans())
    def the_worker_changes_pace(self, prompt):
        self.worker_is_prompt = prompt

    @precondition(lambda self: self.jobs)
    @rule(which=st.sampled_from([0, -1, -1]))
    def an_answer(self, which):
        """Late, or ahead of one that was asked for earlier."""
        self.answer(*self.jobs.pop(which))
        self.rig.events += self.rig.loop.tick()
        self.audit_step(may_pulse=True)

    @precondition(lambda self: self.done)
    @rule(which=st.sampled_from([0, -1]))
    def an_old_answer_again(self, which):
        self.done[which]()
        self.rig.events += self.rig.loop.tick()
        self.audit_step()

    @rule(counts=st.lists(st.sampled_from([1, 4, 4, 12]), min_size=3, max_size=3), scenes=st.data())
    def a_slow_visit(self, counts, scenes):
        self.worker_is_prompt = False
        self.a_badge(0)
        for count in counts:
            self.show((LIVE,), count, 0.15)
            self.show(scenes.draw(st.sampled_from(SCENES[:6] * 3 + SCENES)), 2, 0.15)
            if self.jobs:
                self.an_answer(-1)

    @rule()
    def a_backlog(self):
        self.show((LIVE,), 4, 0.1, age_s=1.5)

    @precondition(lambda self: self.track and self.track[-1].frame_bgr is self.frame_bgr)
    @rule(count=st.integers(1, 8))
    def a_frozen_picture(self, count):
        for _ in range(count):
            self.rig.frame(LIVE, after_s=0.1, frame_bgr=self.frame_bgr.copy())
            self.audit_step()

    @rule(age_s=st.sampled_from([0, 0, 9.5, 11]))
    def a_badge(self, age_s):
        self.badge_s, self.badges = self.rig.now_s - age_s, self.badges + 1
        self.rig.sensed.append(Badge(self.badge_s, self.badges))
        self.badge_times_s[self.badges] = self.badge_s

    @precondition(lambda self: self.requests)
    @rule()
    def a_member_is_removed(self):
        self.replies.pop(self.requests[-1].attempt_id, None)
        self.rig.authoriser.answers.append(Withdrawn(self.requests[-1].attempt_id))

    @rule(button=st.booleans(), active=st.booleans())
    def the_door_or_the_exit_button_moves(self, button, active):
        now_s = self.rig.now_s
        shut_and_opened = [DoorMoved(now_s - 2, False), DoorMoved(now_s, active)]
        self.rig.sensed += [ExitButton(now_s, active)] if button else shut_and_opened
        self.rig.idle(0.01)
        if self.rig.of(Forced):
            self.totals["forced"] += 1
            assert now_s - self.pulsed_s > PULSE_S, "An opening during a pulse is not forced"
        self.audit_step()

    @precondition(lambda self: self.requests)
    @rule(back=st.sampled_from([1, 1, 2]), granted=st.sampled_from([True, True, False]))
    def a_reply(self, back, granted):
        request = -min(back, len(self.requests))
        self.rig.reply(request, granted)
        if granted:
            self.replies.setdefault(self.requests[request].attempt_id, self.rig.now_s)

    @rule(seconds=st.sampled_from([0.1, 0.6, 1.1, 4, 11, 61]), wall_step_s=st.sampled_from([0, -3600, 3600]))
    def time_passes(self, seconds, wall_step_s):
        self.wall_clock.now_s += wall_step_s
        self.rig.idle(seconds)
        self.audit_step()

    @rule(fault=st.sampled_from(["camera", "restart", "delay_off", "invert", "delay_on", "mend", "mend"]))
    def a_fault(self, fault):
        if fault in ("camera", "restart"):
            self.rig.events += self.rig.loop.interrupt(Reason.CAMERA_FAULT if fault == "camera" else Reason.ENDED)
            self.audit_step()
            self.break_track() if fault == "camera" else self.start()
        else:
            wrong = {"delay_off": {fault: 0}, "invert": {fault: 1}, "delay_on": {fault: 10**6}}.get(fault, {})
            make_led(self.folder, **{"delay_on": PULSE_S * 1000} | wrong)
            self.led_is_safe = not wrong


def run_histories(folder, monkeypatch, policy=Policy.AWAIT_BADGE):
    wall_clock, totals = SimpleNamespace(now_s=1.8e9), Counter()
    monkeypatch.setattr(loop, "time", SimpleNamespace(time=lambda: wall_clock.now_s, perf_counter=lambda: 0))
    monkeypatch.setattr(wiring, "append_event", None)
    # Shrinking a history takes minutes.
    limits = settings(max_examples=70, stateful_step_count=50, phases=[Phase.generate], report_multiple_bugs=False)
    run_state_machine_as_test(lambda: DoorMachine(folder, wall_clock, totals, policy), settings=limits)
    return totals


@pytest.mark.parametrize("policy", [Policy.AWAIT_BADGE, Policy.AWAIT_BADGE_AND_REPLY])
def test_the_invariants_hold(tmp_path, monkeypatch, policy):
    totals = run_histories(tmp_path, monkeypatch, policy)
    assert min(totals[name] for name in ("pulses", "slow pulses", "spoof", "retry", "forced")) >= 3, totals


@pytest.mark.parametrize(
    ("owner", "name", "flaw", "invariant"),
    [(Worker, "submit", Worker.do, r"6\."), (Evidence, "break_run", lambda self: None, r"2\.")],
    ids=["the log is written by the loop", "a break clears nothing"],
)
def test_a_planted_flaw_is_caught(tmp_path, monkeypatch, owner, name, flaw, invariant):
    monkeypatch.setattr(owner, name, flaw)
    with pytest.raises(AssertionError, match=invariant):
        run_histories(tmp_path, monkeypatch)
