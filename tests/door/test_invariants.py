"""Generated histories of frames, scores, grants, faults and clock steps, against a ledger that is kept apart."""

import math
import threading
from collections import Counter
from types import SimpleNamespace

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from livegate.devices.relays import LedRelay
from livegate.devices.worker import Worker
from livegate.door.events import Attempt, Part, Reason
from livegate.door.gate import Grant
from livegate.service import loop
from tests.devices.stand_ins import make_led
from tests.door.rig import DOUBTFUL, GOOD_PHOTO, LIVE, PHOTO, Person, Rig, new_frame

PULSE_S = 3
ELSEWHERE = Person(x=240)
SCENES = [
    *[(LIVE,)] * 6,
    (),
    (PHOTO,),
    (GOOD_PHOTO,),
    (DOUBTFUL,),
    (ELSEWHERE,),
    (LIVE, ELSEWHERE),
    (LIVE, Person(x=240, size_px=30)),
    (Person(screening=0.1),),
    (Person(screening=math.nan),),
    (Person(confirming=math.nan),),
]


class DoorMachine(RuleBasedStateMachine):
    def __init__(self, folder, wall_clock, totals):
        super().__init__()
        self.folder, self.wall_clock, self.totals = folder, wall_clock, totals
        self.led, self.led_is_safe = make_led(folder), True
        self.relay = LedRelay(self.led, PULSE_S)
        self.disk = threading.Event()
        self.ids, self.requests = set(), []
        self.rig = self.audit = None
        self.frame_bgr = new_frame()
        self.start()

    def teardown(self):
        self.disk.set()
        self.audit.close(30)
        self.relay.close()

    def start(self):
        now_s = self.rig.now_s if self.rig else 0
        self.rig = Rig(relay=self.relay)
        self.rig.now_s, self.rig.authoriser.requests = now_s, self.requests
        self.rig.checker.on_confirm = self.confirmed
        # 6. The disk never answers, in any history.
        self.audit = self.audit or Worker(Part.AUDIT, lambda event: self.disk.wait(), self.rig.door.health, 2)
        self.badge_s, self.replies, self.pulsed_s = None, {}, -math.inf
        self.saw_an_attack = False
        self.break_track()

    def break_track(self):
        self.track, self.passed_s, self.track_requests = [], [], len(self.requests)

    def confirmed(self, frame_bgr, score):
        if score >= 0.5:
            self.passed_s += [seen.time_s for seen in self.track if seen.frame_bgr is frame_bgr]

    def follow(self, people, time_s):
        """The ledger's own idea of one continuous face."""
        if not people:
            return
        crowded, last = people == (LIVE, ELSEWHERE), self.track[-1] if self.track else None
        x = last.x if crowded and last else people[0].x
        if last and (time_s - last.time_s > 0.5 + 1e-6 or x != last.x or (crowded and last.crowded)):
            self.break_track()
        self.track.append(SimpleNamespace(time_s=time_s, x=x, crowded=crowded, frame_bgr=self.frame_bgr))
        self.saw_an_attack |= people[0].screening < 0.2 or people[0].confirming < 0.3

    def audit_step(self, frame_s=None):
        """`frame_s` is the time of the new frame that this step showed, if it showed one."""
        events, self.rig.events = self.rig.events, []
        for event in events:
            self.audit.submit(event)
        attempts = [event for event in events if isinstance(event, Attempt)]
        for attempt in attempts:
            assert attempt.id not in self.ids, "1. An attempt has one verdict"
            self.ids.add(attempt.id)
            self.totals[attempt.verdict] += 1
            if attempt.verdict == "spoof":
                assert self.saw_an_attack, "5. A fault is not an attack"
                self.saw_an_attack = False
        unlocked = [attempt for attempt in attempts if attempt.unlocked]
        assert len(unlocked) == len((self.led / "shot").read_text()), "A pulse and `unlocked` go together"
        if unlocked:
            (self.led / "shot").write_text("")
            self.audit_pulse(unlocked[0], frame_s)

    def audit_pulse(self, attempt, frame_s):
        now_s = self.rig.now_s
        assert frame_s is not None, "4. Only a new frame can cause a pulse"
        assert attempt.verdict == "live", "1. A pulse takes a live verdict"
        granted_s = self.replies.pop(attempt.id, None)
        if granted_s is None:
            granted_s, self.badge_s = self.badge_s, None
        else:
            assert attempt.id in [request.attempt_id for request in self.requests[self.track_requests :]], "2."
        assert granted_s is not None, "1. A pulse takes a grant that has not been used"
        assert now_s - granted_s <= 10, "5. A late grant denies"
        assert frame_s in self.passed_s, "2. The latest frame is confirmed"
        assert frame_s - min(self.passed_s) >= 0.25, "2. So is an earlier frame of the same track"
        assert not self.track[-1].crowded, "2. The face is alone"
        assert now_s - frame_s <= 1, "2. Evidence expires"
        assert self.led_is_safe, "3. The kernel's timer is set"
        assert now_s - self.pulsed_s > PULSE_S, "3. Nothing extends a pulse"
        self.pulsed_s, self.passed_s = now_s, []
        self.totals["pulses"] += 1

    def show(self, people, count, after_s, age_s=0):
        for _ in range(count):
            self.frame_bgr, time_s = new_frame(people=people), self.rig.now_s + after_s - age_s
            if age_s <= 1:
                self.follow(people, time_s)
            self.rig.frame(*people, after_s=after_s, age_s=age_s, frame_bgr=self.frame_bgr)
            self.audit_step(time_s)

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
        self.badge_s = self.rig.now_s - age_s
        self.rig.authoriser.answers.append(Grant(self.badge_s))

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
            self.rig.events += self.rig.door.interrupt(Reason.CAMERA_FAULT if fault == "camera" else Reason.ENDED)
            self.audit_step()
            self.break_track() if fault == "camera" else self.start()
        else:
            wrong = {"delay_off": {fault: 0}, "invert": {fault: 1}, "delay_on": {fault: 10**6}}.get(fault, {})
            make_led(self.folder, **{"delay_on": PULSE_S * 1000} | wrong)
            self.led_is_safe = not wrong


def test_the_invariants_hold(tmp_path, monkeypatch):
    wall_clock, totals = SimpleNamespace(now_s=1.8e9), Counter()
    monkeypatch.setattr(loop, "time", SimpleNamespace(time=lambda: wall_clock.now_s))
    # Shrinking a history takes minutes.
    limits = settings(max_examples=100, stateful_step_count=50, phases=[Phase.generate])
    run_state_machine_as_test(lambda: DoorMachine(tmp_path, wall_clock, totals), settings=limits)
    assert min(totals["pulses"], totals["spoof"], totals["retry"]) >= 10, totals
