"""The whole loop with the real model: its scene, small and upright faces, and a camera's faults."""

import math
from functools import cache

import cv2
import numpy as np
import pytest

from livegate import Checker, play, read_image
from livegate.door.events import Attempt, Fault, Recovered
from livegate.door.rules import RULES
from livegate.service.scene import Scene
from livegate.vision.background import Shown
from livegate.vision.faces import Face
from tests.media import write_video
from tests.support import invoke, json_lines, portrait_frame

FPS = 10
NOISE = np.random.default_rng(0).normal(0, 4, (560, 640, 3)).astype(np.int16)
FACE = Face(320, 230, 170)
checker = cache(Checker)


@cache
def room(seed):
    """Boxes of many sizes and shades, as furniture and door frames are."""
    dice, room_bgr = np.random.default_rng(seed), np.full((480, 640, 3), 110, np.uint8)
    for _ in range(60):
        corner, size = dice.integers((-50, -50), (640, 480)), dice.integers(20, 160, 2)
        cv2.rectangle(room_bgr, corner.tolist(), (corner + size).tolist(), dice.integers(40, 200, 3).tolist(), -1)
    return cv2.GaussianBlur(room_bgr, (0, 0), 1.5)


def blank(level):
    return np.full((480, 640, 3), level, np.uint8)


def with_visitor(room_bgr):
    view_bgr = cv2.ellipse(room_bgr.copy(), (320, 210), (110, 150), 0, 0, 360, (90, 110, 160), -1)
    return cv2.ellipse(view_bgr, (320, 520), (260, 170), 0, 0, 360, (30, 30, 30), -1)


def film(*shots):
    """Each shot is its seconds and its picture, or a function from the share of the shot that has passed to one."""
    index = 0
    for seconds, picture in shots:
        for step in range(count := round(seconds * FPS)):
            frame_bgr = picture(step / count) if callable(picture) else picture
            noise = cv2.resize(NOISE[index % 80 :][:480], frame_bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            yield index / FPS, cv2.add(frame_bgr, noise, dtype=cv2.CV_8U)
            index += 1


def outcomes(frames):
    return [(event.verdict, event.reason) for event in play(checker(), frames) if isinstance(event, Attempt)]


def learnt(*shots):
    scene, time_s = Scene(RULES), 0
    for seconds, picture_bgr in shots:
        for _ in range(2 * seconds):
            time_s += 0.5
            scene.learn(time_s, cv2.add(picture_bgr, NOISE[round(time_s) % 80 :][:480], dtype=cv2.CV_8U))
    return scene


CHANGES = {
    "none": lambda bgr: bgr,
    "lights on": lambda bgr: (bgr * np.linspace(0.8, 2.2, 640)[:, None] * (0.8, 1, 1.1)).clip(0, 255).astype(np.uint8),
    "overexposed": lambda bgr: cv2.convertScaleAbs(bgr, alpha=2),
    "underexposed": lambda bgr: bgr // 4,
    "door opened": lambda bgr: np.hstack([room(9)[:, :320], bgr[:, 320:]]),
    "passer-by": lambda bgr: cv2.rectangle(bgr.copy(), (470, 60), (640, 480), (20, 40, 90), -1),
    "camera nudged": lambda bgr: np.roll(bgr, (7, -11), (0, 1)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_the_scene_is_known_round_a_visitor_and_missed_round_a_screen(change):
    scene = learnt((2, room(0)))
    assert scene.surrounds(with_visitor(change(room(0))), [FACE]) is Shown.YES
    assert scene.surrounds(with_visitor(change(room(1))), [FACE]) is Shown.NO


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_plain_backdrop_does_not_pass_for_the_scene(level):
    assert learnt((2, room(0))).surrounds(with_visitor(blank(level)), [FACE]) is Shown.NO


@pytest.mark.parametrize("shots", [[], [(5, blank(200))], [(40, blank(3))]], ids=["unseen", "wall", "dark"])
def test_nothing_is_held_against_anyone_without_a_scene(shots):
    assert learnt(*shots).surrounds(with_visitor(room(1)), [FACE]) is Shown.UNKNOWN


@pytest.mark.parametrize(("darkest", "shown"), [(60, Shown.NO), (150, Shown.CLIPPED)])
def test_white_is_excused_only_where_a_wall_could_burn_out_and_is_then_no_proof(darkest, shown):
    bright_bgr = blank(220)
    bright_bgr[::40], bright_bgr[:, ::40] = darkest, darkest
    bright_bgr = cv2.erode(bright_bgr, np.ones((9, 9)))
    assert learnt((2, bright_bgr)).surrounds(with_visitor(blank(255)), [FACE]) is shown


def test_a_screen_held_up_again_and_again_teaches_nothing():
    scene = learnt(*[(2, room(0)), (20, room(1))] * 4)
    assert scene.surrounds(with_visitor(room(1)), [FACE]) is Shown.NO


def test_a_camera_that_is_aimed_elsewhere_is_reported_and_followed():
    assert "changed" in learnt((2, room(0)), (10, room(1))).problem
    scene = learnt((2, room(0)), (33, room(1)))
    assert (scene.surrounds(with_visitor(room(1)), [FACE]), scene.problem) == (Shown.YES, None)


def test_the_night_is_learnt_and_forgotten_by_day():
    at_night = with_visitor(blank(3))
    assert learnt((2, room(0)), (33, blank(3))).surrounds(at_night, [FACE]) is Shown.UNKNOWN
    assert learnt((2, room(0)), (33, blank(3)), (2, room(0))).surrounds(at_night, [FACE]) is Shown.NO


@pytest.mark.parametrize("level", [3, 180])
def test_a_covered_lens_is_a_fault_until_it_is_uncovered(level):
    fault, recovered = play(checker(), film((1, room(0)), (8, blank(level)), (2, room(0))))
    assert (type(fault), fault.part, type(recovered)) == (Fault, "scene", Recovered)
    assert "covered" in fault.detail


def test_a_picture_that_fills_the_view_passes_only_where_no_scene_is_known():
    assert outcomes(film((1, portrait_frame()))) == [("live", None)]
    assert outcomes(film((1, room(0)), (8, portrait_frame()))) == [("retry", "scene_hidden")]


def test_a_scene_that_a_compressed_stream_repeats_exactly_is_learnt():
    frames = [(index / FPS, room(0)) for index in range(FPS)] + [(1 + t, f) for t, f in film((1, portrait_frame()))]
    assert outcomes(frames) == [("retry", "scene_hidden")]


def far(face_px, width_px, at):
    """The portrait, small, with its centre at these shares of a wide view. Gives the view and the face's centre."""
    face = checker().find_faces(portrait_frame())[0]
    scale, centre = face_px / face.size_px, np.array(at) * (width_px, width_px * 9 // 16)
    small_bgr = cv2.resize(portrait_frame(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    move = np.column_stack([np.eye(2), (centre - scale * np.array([face.centre_x, face.centre_y])).round()])
    return cv2.warpAffine(small_bgr, move, (width_px, width_px * 9 // 16), borderValue=(90, 90, 90)), centre


@pytest.mark.parametrize("width_px", [1920, 3840])
@pytest.mark.parametrize("face_px", [68, 110, 220])
def test_check_judges_a_small_face_anywhere_in_a_large_jpeg(tmp_path, width_px, face_px):
    views = [far(face_px, width_px, at) for at in [(0.5, 0.45), (0.1, 0.8), (0.77, 0.2)]]
    for index, (view_bgr, _) in enumerate(views):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), view_bgr)
    for (_, centre), line in zip(views, json_lines(invoke("check", tmp_path, "--json").stdout), strict=True):
        left, top, size, _ = line["box"]
        assert math.dist((left + size / 2, top + size / 2), centre) < 0.2 * face_px
        assert (size, line["reason"] in (None, "unsure")) == (pytest.approx(face_px, rel=0.15), True)


@pytest.mark.parametrize(("width_px", "face_px"), [(1920, 68), (1920, 110), (3840, 68), (3840, 220)])
def test_the_loop_finds_a_small_face_that_comes_into_a_large_frame(width_px, face_px):
    view_bgr, _ = far(face_px, width_px, (0.8, 0.6))
    frames = [np.full_like(view_bgr, 90)] * 12 + [view_bgr] * 20

    def shots():
        for index, frame_bgr in enumerate(frames):
            frame_bgr[0, 0] = index
            yield index / FPS, frame_bgr

    first = next(event for event in play(checker(), shots()) if isinstance(event, Attempt))
    assert first.at_s - first.duration_s <= 1.2 + 0.5
    assert first.reason in (None, "unsure")


@pytest.fixture(scope="module")
def clips(open_data):
    """One frame of each: a person, and a phone held to the same camera."""
    return [read_image(min((open_data / "clips" / label).iterdir())) for label in ("live", "replay")]


def moved_in(frame_bgr, share):
    face = checker().find_faces(frame_bgr)[0]
    scale = (480 / 2.1 / face.size_px) ** share
    centre = np.array([face.centre_x, face.centre_y])
    move = np.column_stack([np.eye(2) * scale, centre + share * ((320, 240) - centre) - scale * centre])
    return cv2.warpAffine(frame_bgr, move, (640, 480), borderMode=cv2.BORDER_REPLICATE)


def test_a_phone_that_is_moved_in_gets_one_verdict(clips):
    phone_bgr = clips[1]
    shots = (1, phone_bgr), (3, lambda share: moved_in(phone_bgr, share)), (6, moved_in(phone_bgr, 1))
    assert outcomes(film(*shots)) == [("spoof", None)]


@pytest.mark.parametrize("scale", [1, 2.25])
def test_a_screen_beside_a_live_stranger_gets_no_live_verdict(clips, scale):
    pair_bgr = cv2.resize(np.hstack([clips[0][:, 120:520], clips[1][:, 40:440]]), None, fx=scale, fy=scale)
    assert outcomes(film((4, pair_bgr))) == [("retry", "multiple_faces")]


def test_an_upright_camera_judges_a_face_that_fills_its_width(clips):
    left = round(checker().find_faces(clips[0])[0].centre_x) - 135
    assert outcomes(film((3, clips[0][:, left : left + 270].copy()))) == [("live", None)]


def test_one_torn_frame_or_a_settling_exposure_does_not_decide(clips):
    live_bgr, torn_bgr = clips[0], clips[0].copy()
    torn_bgr[400:] = 131
    settling = 1, lambda share: cv2.convertScaleAbs(live_bgr, alpha=2.5 - 1.5 * share)
    for start in ((1 / FPS, torn_bgr), settling):
        assert outcomes(film(start, (3, live_bgr))) == [("live", None)]


def test_a_stream_that_starts_short_of_bits_is_no_spoof(clips, tmp_path):
    video = write_video(tmp_path / "a.mp4", [bgr for _, bgr in film((6, clips[0]))], bit_rate=100_000)
    events = json_lines(invoke("run", "--source", video, "--json").stdout)
    assert {event.get("verdict") for event in events} & {"live", "retry"}
    assert not {event.get("verdict", event["event"]) for event in events} & {"spoof", "lockout"}
