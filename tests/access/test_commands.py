"""`livegate members` and `livegate try`, with the real networks."""

import http.server
import threading
from contextlib import contextmanager
from functools import partial

import cv2
import numpy as np
import pytest

from livegate import read_image
from livegate.access import download
from livegate.access.members_settings import RECOGNISER_FILE
from tests.media import write_video
from tests.service.running import SIMULATED, write_config
from tests.service.test_real_frames import film
from tests.support import PORTRAIT, invoke, json_lines, portrait_frame

MEMBERS = '[authoriser]\nkind = "members"\nstore = "people/members.db"\n'


@pytest.fixture
def config(tmp_path, sface):
    return write_config(tmp_path, f'{SIMULATED}{MEMBERS}model = "{sface}"\n')


@pytest.fixture
def members(config):
    return lambda *arguments: invoke("members", *arguments, "--config", config)


@pytest.fixture(scope="module")
def videos(open_data, tmp_path_factory):
    """The portrait's subject, another live person, and a phone."""
    folder = tmp_path_factory.mktemp("videos")
    stills = {label: read_image(min((open_data / "clips" / label).iterdir())) for label in ("live", "replay")}
    return {
        name: write_video(folder / f"{name}.mp4", [bgr for _, bgr in film((2.5, frame_bgr))], fps=10)
        for name, frame_bgr in (stills | {"eileen": portrait_frame()}).items()
    }


def attempts(result):
    events = json_lines(result.stdout)
    return [(event["member"], event["reason"], event["unlocked"]) for event in events if event["event"] == "attempt"]


def test_a_member_is_added_admitted_limited_carried_and_removed(members, config, videos, tmp_path):
    def run(name):
        return attempts(invoke("run", "--config", config, "--source", videos[name], "--json"))

    assert members("add", "Eileen Collins", PORTRAIT, "--badge", "18:13398").exit_code == 0
    assert (run("eileen"), run("live")) == ([("Eileen Collins", None, True)], [(None, "unknown_face", False)])
    assert "1 in " in invoke("doctor", "--config", config, "--only", "members").stdout
    assert b"JFIF" not in (tmp_path / "people/members.db").read_bytes()
    assert "already a member's: Eileen Collins" in members("add", "Someone", PORTRAIT).stderr
    assert members("edit", "eileen collins", "--until", "2020-01-01").exit_code == 0
    assert run("eileen") == [("Eileen Collins", "outside_dates", False)]
    members("edit", "Eileen Collins", "--until", "", "--name", "Eileen")
    assert members("list").stdout == "Eileen: badge 1193046; at any hour\n"
    members("export", tmp_path / "out.json")
    members("remove", "Eileen")
    assert (run("eileen"), members("list", "--json").stdout) == ([(None, "unknown_face", False)], "")
    assert members("remove", "Eileen").exit_code == 2
    members("import", tmp_path / "out.json")
    assert run("eileen") == [("Eileen", None, True)]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 7), "blurred"),
        (lambda bgr: np.full_like(bgr, 99), "no face"),
        (lambda bgr: np.hstack([bgr[:, 150:500], bgr[:, 150:500]]), "more than one face"),
    ],
)
def test_a_poor_photo_is_refused_by_name_and_nothing_is_stored(members, tmp_path, spoil, cause):
    cv2.imwrite(str(tmp_path / "poor.png"), spoil(portrait_frame()))
    result = members("add", "Eileen", PORTRAIT, tmp_path / "poor.png")
    assert (result.exit_code, "poor.png" in result.stderr, cause in result.stderr) == (2, True, True)
    assert not (tmp_path / "people").exists()


def test_a_store_that_is_not_there_is_neither_backed_up_nor_made_by_mistake(members, tmp_path):
    for command in (("export", tmp_path / "out.json"), ("remove", "Ada"), ("edit", "Ada", "--suspend")):
        assert "does not exist" in members(*command).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["door.toml"]


def test_photos_of_two_real_people_are_refused(members, open_data):
    assert "different people" in members("add", "Two", PORTRAIT, min((open_data / "clips/live").iterdir())).stderr


def test_the_camera_enrols_a_live_face_and_not_a_screen(members, videos):
    assert "no face was live (spoof" in members("add", "Phone", "--source", videos["replay"]).stderr
    assert members("add", "Person", "--source", videos["live"]).stdout == "Added Person, from 6 pictures.\n"


def test_trying_it_needs_no_configuration(sface, videos):
    result = invoke("try", "--source", videos["eileen"], "--recogniser", sface, "--port", 0, "--json")
    assert (result.exit_code, attempts(result)) == (0, [("you", None, True)])


def test_trying_it_says_plainly_that_the_door_opened_and_then_stayed_shut(sface, open_data, tmp_path):
    live, replay = (read_image(min((open_data / "clips" / label).iterdir())) for label in ("live", "replay"))
    frames = film((2.5, live), (1.5, np.full_like(live, 120)), (1.5, replay))
    video = write_video(tmp_path / "both.mp4", [bgr for _, bgr in frames], fps=10)
    lines = invoke("try", "--source", video, "--recogniser", sface, "--port", 0, "--name", "Kim").stdout.splitlines()
    assert [line.partition(".")[0] for line in lines[1:]] == ["The door OPENED for Kim", "The door stayed SHUT"]
    assert "a photo or a screen" in lines[-1]


@contextmanager
def serving(folder, monkeypatch):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(download, "SFACE_URL", f"http://127.0.0.1:{server.server_port}/{RECOGNISER_FILE}")
        try:
            yield
        finally:
            server.shutdown()


def test_the_first_add_downloads_the_recogniser_and_checks_it_and_the_door_never_does(tmp_path, sface, monkeypatch):
    config, copy = write_config(tmp_path, MEMBERS), tmp_path / "people" / RECOGNISER_FILE
    video = write_video(tmp_path / "a.mp4", [bgr for _, bgr in film((1, portrait_frame()))], fps=10)
    with serving(tmp_path, monkeypatch):
        assert "cannot download" in invoke("members", "add", "E", PORTRAIT, "--config", config).stderr
        (tmp_path / RECOGNISER_FILE).write_bytes(sface.read_bytes()[:-1])
        assert "damaged" in invoke("members", "add", "E", PORTRAIT, "--config", config).stderr
    with serving(sface.parent, monkeypatch):
        result = invoke("run", "--config", config, "--source", video, "--json")
        assert (attempts(result), copy.parent.exists()) == ([(None, "authoriser_fault", False)], False)
        assert invoke("members", "add", "E", PORTRAIT, "--config", config).exit_code == 0
    assert copy.read_bytes() == sface.read_bytes()
