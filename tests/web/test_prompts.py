from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from livegate.door.events import Lockout, Part, Pause, Reason, Waiting
from livegate.door.messages import Granted, Refused
from livegate.errors import DeviceError
from livegate.vision.result import RetryReason
from livegate.web.settings import KioskConfig, Texts
from tests.door.rig import DOUBTFUL, GOOD_PHOTO, LIVE, PHOTO, Person, Rig, new_frame
from tests.web.stage import ANYONE, CONTACT, FPS, HOOK, MEMBERS, WITH_TOKEN, Stage

BROKEN = Person(screening=float("nan"))
# All that the kiosk asks of the door for a request with no token.
PUBLIC = ("prompt", "outages", "preview")
FRAMES = [new_frame() for _ in range(10)]
PLACES = {"away": [], "near": [(80, 80)], "moved": [(200, 80)], "far": [(80, 40)], "pair": [(80, 80), (220, 75)]}


def replies_to(visits, kinds, authoriser, confirm_s):
    """All that is served without a token, frame by frame, when the face in each visit is of the given kind."""
    stage = Stage(authoriser, confirm_s=confirm_s, brittle=True, needs_audit=True)
    stage.watch = PUBLIC
    if authoriser is not CONTACT:
        stage.authoriser.ask = lambda request, wait: (
            stage.authoriser.requests.append(request),
            stage.reply(granted=False),
        )
    people = [
        [replace(kind, x=x, size_px=size_px) for x, size_px in PLACES[place]]
        for (place, seconds), kind in zip(visits, kinds, strict=False)
        for _ in range(round(seconds * FPS))
    ]
    for index, group in enumerate(people):
        stage.frame(*group, frame_bgr=FRAMES[index % len(FRAMES)])
    return stage


@pytest.mark.parametrize("authoriser", [CONTACT, HOOK, MEMBERS], ids=["contact", "hook", "members"])
@settings(max_examples=12)
@given(
    visits=st.lists(st.tuples(st.sampled_from(list(PLACES)), st.sampled_from([0.2, 0.6, 1.5, 4, 12])), max_size=5),
    kinds=st.lists(st.sampled_from([LIVE, PHOTO, GOOD_PHOTO, DOUBTFUL, BROKEN]), min_size=5, max_size=5),
    confirm_s=st.sampled_from([0, 0.2, 0.6]),
)
@example(visits=[("near", 15), ("away", 2), ("moved", 3)], kinds=[PHOTO] * 5, confirm_s=0.6)
def test_until_a_grant_the_page_is_the_same_for_a_person_and_a_photo(authoriser, visits, kinds, confirm_s):
    person, other = (replies_to(visits, faces, authoriser, confirm_s) for faces in ([LIVE] * 5, kinds))
    assert person.replies == other.replies


def test_the_door_behind_that_page_does_tell_them_apart():
    person, photo = (replies_to([("near", 15)], [kind], CONTACT, 0.2) for kind in (LIVE, PHOTO))
    assert (bool(person.of(Waiting)), bool(person.of(Pause))) == (True, False)
    assert (bool(photo.of(Waiting)), bool(photo.of(Pause))) == (False, True)
    assert person.prompts == photo.prompts == ["badge"]
    assert Part.ALARM in photo.get("/healthz", trusted=True)["faults"]


def test_every_flaw_has_a_text():
    assert set(RetryReason) - {RetryReason.UNSURE} <= set(Texts.__struct_fields__)


def test_a_member_is_guided_asked_for_a_badge_and_welcomed():
    stage = Stage()
    assert stage.show(1) == ["idle"]
    assert stage.show(1, Person(size_px=40)) == ["idle", "too_small"]
    assert stage.show(1, LIVE, Person(x=220)) == ["too_small", "multiple_faces"]
    assert stage.show(2, LIVE) == ["multiple_faces", "badge"]
    stage.badge()
    assert stage.show(1, LIVE) == ["welcome"]
    assert stage.show(3) == ["welcome", "idle"]
    assert stage.relay.pulses == 1


def test_one_bad_look_does_not_change_the_prompt():
    stage = Stage()
    stage.show(1, LIVE)
    assert stage.show(0.15, Person(size_px=40)) + stage.show(0.15) + stage.show(1, LIVE) == ["badge"] * 3


@pytest.mark.parametrize("face", [PHOTO, GOOD_PHOTO, DOUBTFUL, BROKEN])
def test_a_badge_buys_one_answer(face):
    stage = Stage()
    stage.badge()
    assert stage.show(15, face)[-2:] == ["refused", "badge"]
    assert stage.prompts.count("refused") == 1


def test_a_pause_is_told_only_to_a_badge():
    stage, barely_live = Stage(), Person(confirming=0.6)
    stage.show(0.5, PHOTO)
    stage.show(1.2)
    assert stage.show(0.4, barely_live)[-1] in ("idle", "badge")
    stage.badge()
    assert "wait" in stage.show(1, barely_live)


def test_a_badge_that_runs_out_is_refused_and_buys_nothing_later():
    stage = Stage()
    stage.badge()
    assert stage.show(14) == ["idle", "refused", "idle"]
    assert stage.show(2, PHOTO) == ["idle", "badge"]


def test_a_failed_relay_is_no_welcome_and_does_not_send_the_next_visitor_away():
    def fail():
        raise DeviceError("no pin")

    stage = Stage()
    stage.relay.pulse = fail
    stage.badge()
    assert stage.show(5, LIVE) == ["checking", "unavailable", "badge"]
    assert stage.get("/healthz") == {"ok": False, "faults": ["relay"]}


def test_with_a_hook_a_grant_is_welcomed_and_all_else_is_refused_by_the_clock():
    stage = Stage(HOOK)
    assert stage.show(1, LIVE) == ["checking"]
    stage.reply()
    assert stage.show(10, LIVE) == ["welcome", "step_away"]
    stage.show(2)
    assert stage.show(5.9, PHOTO) == ["idle", "checking"]
    assert stage.show(1, PHOTO) == ["checking", "refused"]


@pytest.mark.parametrize(("authoriser", "passed"), [(None, "live"), (ANYONE, "welcome")])
def test_where_a_live_face_is_enough_verdicts_are_shown(authoriser, passed):
    stage = Stage(authoriser)
    assert stage.show(4, LIVE) == ["checking", passed, "step_away"]
    stage.show(2)
    prompts = stage.show(13, PHOTO)
    assert ("refused" in prompts, passed in prompts) == (True, False)


def test_a_dead_camera_or_loop_is_out_of_service_and_leaves_no_picture():
    stage = Stage()
    stage.show(1, LIVE)
    assert stage.get("/healthz") == {"ok": True, "faults": []}
    stage.now_s += 6
    assert stage.get("/healthz") == {"ok": False, "faults": ["process"]}
    stage.loop.health.fail(Part.CAMERA, "unplugged")
    stage.take(stage.loop.interrupt(Reason.CAMERA_FAULT))
    assert (stage.get("/prompt")["prompt"], stage.get("/healthz")["faults"]) == ("unavailable", ["camera"])
    assert stage.client.get("/preview.jpg").data == b""
    assert stage.client.get("/installer/channels.jpg", headers=WITH_TOKEN).data == b""


def test_the_installer_gets_scores_timings_and_the_newest_attempts_first():
    stage = Stage(ANYONE)
    for face in (LIVE, GOOD_PHOTO):
        stage.show(2)
        stage.show(1, face)
    report = stage.get("/installer/report", trusted=True)
    assert [attempt["outcome"] for attempt in report["attempts"]] == ["pause", "spoof", "unlocked"]
    assert report["attempts"][1]["words"].startswith("failed confirming, which needs 0.500: score 0.100")
    assert [report["scores"][name][-1][1] for name in ("screening", "confirming")] == [0.6, 0.1]
    assert {row["name"] for row in report["stages"]} >= {"faces", "screening", "quality", "confirming"}
    assert report["boxes"] == [list(GOOD_PHOTO.face.box)]
    assert 0 < report["paused_s"] <= 3


def test_the_installer_can_tell_a_live_face_that_was_kept_out_from_an_entry():
    stage = Stage(HOOK)
    stage.show(1, LIVE)
    stage.reply(granted=False)
    stage.show(0.5, LIVE)
    assert [row["outcome"] for row in stage.get("/installer/report", trusted=True)["attempts"]] == ["kept out"]


@pytest.mark.parametrize(("greet_by_name", "name"), [(True, "Ada"), (False, None)])
def test_a_member_is_greeted_by_name_for_as_long_as_the_door_is_open(greet_by_name, name):
    stage = Stage(MEMBERS, pulse_s=10, kiosk=KioskConfig(greet_by_name=greet_by_name))
    stage.show(1, LIVE)
    stage.authoriser.answers.append(Granted(stage.now_s, stage.authoriser.requests[-1].attempt_id, "Ada"))
    stage.show(0.5, LIVE)
    assert (stage.show(9), stage.get("/prompt")["name"]) == (["welcome"], name)
    assert (stage.show(1), stage.get("/prompt")["name"]) == (["welcome", "idle"], None)


@pytest.mark.parametrize(("require", "seconds"), [("face", 4.5), ("face+badge", 1)])
def test_a_members_door_soon_refuses_and_names_nobody(require, seconds):
    stage = Stage(MEMBERS | {"require": require})
    stage.authoriser.on_ask = lambda: stage.authoriser.answers.append(
        Refused(stage.authoriser.requests[-1].attempt_id, Reason.SUSPENDED, "Ada")
    )
    if require != "face":
        stage.badge(7)
    assert stage.show(seconds, LIVE)[-1] == "refused"
    assert stage.get("/prompt")["name"] is None


def test_a_face_that_stays_through_a_lock_out_is_told_to_wait_and_never_that_it_is_being_checked():
    stage = Stage(ANYONE)
    for _ in range(2):
        stage.show(1, PHOTO)
        stage.show(7)
    stage.show(1, PHOTO)
    assert (len(stage.of(Lockout)), stage.show(20, PHOTO)) == (1, ["refused", "wait"])


def test_a_badge_for_a_face_that_is_barred_is_answered_at_once():
    stage = Stage()
    stage.show(5, PHOTO)
    stage.badge()
    assert stage.show(0.2, PHOTO) == ["refused"]


def test_a_page_that_is_opened_after_an_entry_shows_the_true_state():
    stage = Stage(ANYONE)
    for _ in range(5 * FPS):
        Rig.frame(stage, LIVE)
    assert stage.get("/prompt")["prompt"] == "step_away"


def test_a_black_picture_is_too_dark():
    assert Stage().show(1, scene_bgr=np.full((180, 320, 3), 4, np.uint8)) == ["too_dark"]


@pytest.mark.parametrize(
    ("part", "options", "keeps_everyone_out"),
    [
        (Part.SPEED, {}, True),
        (Part.AUDIT, {"needs_audit": True}, True),
        (Part.AUDIT, {}, False),
        (Part.AUTHORISER, {"authoriser": CONTACT}, True),
        (Part.AUTHORISER, {"authoriser": MEMBERS}, True),
        (Part.AUTHORISER, {"authoriser": HOOK}, False),
        (Part.MQTT, {"lacks_broker": lambda: True}, True),
        (Part.MQTT, {}, False),
    ],
)
def test_a_fault_that_keeps_everyone_out_is_told_at_once_and_without_the_token(part, options, keeps_everyone_out):
    stage = Stage(**options)
    stage.loop.health.fail(part, "broken")
    stage.idle(0.1)
    assert stage.client.get("/healthz").status_code == (503 if keeps_everyone_out else 200)
    assert stage.get("/prompt")["prompt"] == ("unavailable" if keeps_everyone_out else "idle")
    assert stage.get("/healthz", trusted=True)["faults"] == [part]


def test_a_log_that_fails_during_a_visit_is_told_once_the_visitor_has_gone():
    stage = Stage(needs_audit=True)
    stage.show(1, LIVE)
    stage.loop.health.fail(Part.AUDIT, "full")
    assert stage.show(1, LIVE) + stage.show(4) == ["badge", "badge", "idle", "unavailable"]
    assert stage.show(1, LIVE) == ["unavailable"]
