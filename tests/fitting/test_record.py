import itertools
import shlex
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from livegate.cli import main
from livegate.datasets.reading import load_samples
from livegate.door.rules import RULES
from livegate.record import takes
from livegate.vision.faces import Face
from tests.devices import stand_ins
from tests.fitting.clips import frame
from tests.support import invoke

FACE, RIVAL = Face(160, 110, 100), Face(60, 110, 80)
EMPTY_BGR = np.full((240, 320, 3), 90, np.uint8)


def clip_lengths(script, *, clear_first=False):
    """Ten frames a second: `f` is a face, `2` two faces, `d` a dark face, `z` a frozen picture and `.` nobody."""
    cutter = takes.Takes(clear_first=clear_first)
    clips = []
    for index, sign in enumerate(script):
        frame_bgr = {".": EMPTY_BGR, "d": frame(index) // 16, "z": frame(0)}.get(sign, frame(index))
        clips.append(cutter.see(index / 10, frame_bgr, {".": [], "2": [FACE, RIVAL]}.get(sign, [FACE])))
    return [len(clip) for clip in [*clips, cutter.finish()] if clip]


@pytest.mark.parametrize(
    ("script", "lengths"),
    [
        ("f" * 90, [10]),
        ("f" * 20 + "." * 11 + "f" * 20, [10, 10]),
        ("f" * 20 + "." * 5 + "f" * 20, [10]),
        ("f" * 10 + "." * 11 + "f" * 12, [5, 6]),
        ("f" * 4 + "." * 11 + "f" * 4, []),
        ("2" * 30, []),
        ("d" * 30, []),
        ("z" * 30, []),
    ],
    ids=["stays", "returns", "blinks", "brief", "passes by", "two faces", "dark", "frozen"],
)
def test_a_presentation_gives_one_clip(script, lengths):
    assert clip_lengths(script) == lengths


def test_whoever_is_in_view_at_the_start_is_not_filed_as_an_attack():
    assert clip_lengths("f" * 30 + "." * 11 + "f" * 10, clear_first=True) == [5]


@pytest.fixture
def footage(tmp_path):
    """One presentation, from a camera that is upside down."""
    (folder := tmp_path / "footage").mkdir()
    for index in range(6):
        cv2.imwrite(str(folder / f"{index}.png"), frame(1, index)[::-1, ::-1])
    (config := tmp_path / "door.toml").write_text(
        '[camera]\nsource = "footage"\nfps = 5\nrotation_deg = 180\n'
        '[authoriser]\nkind = "anyone"\n[relay]\nled = "no such relay"\n'
    )
    return "--config", config, "--out", tmp_path / "clips"


def test_clips_are_upright_lossless_private_and_never_replaced(footage, tmp_path):
    for _ in range(2):
        assert invoke("record", *footage, "--label", "print", "--person", "Zoë").exit_code == 0
    samples = load_samples(tmp_path / "clips")
    assert [(sample.label, sample.subject) for sample in samples] == [("print", "Zoë")] * 2
    np.testing.assert_array_equal(list(samples[0].frames()), [frame(1, index) for index in range(6)])
    assert not any(path.stat().st_mode & 0o077 for path in [tmp_path / "clips", *(tmp_path / "clips").rglob("*")])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "one --label"),
        (("--label", "live", "--person", "../ana"), "--person"),
        (("--label", "live", "--person", ".ana"), "--person"),
        (("--label", "live", "--fps", 100), "nothing was recorded"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(footage, tmp_path, options, words):
    result = invoke("record", *footage, *options)
    assert (result.exit_code, list(tmp_path.rglob("*.mkv"))) == (2, [])
    assert words in result.stderr


def test_one_folder_holds_one_camera(footage):
    invoke("record", *footage, "--label", "live")
    footage[1].write_text(footage[1].read_text().replace("fps = 5", "fps = 5\nmirror = true"))
    result = invoke("record", *footage, "--label", "live")
    assert result.exit_code == 2
    assert "mirrored" in result.stderr


def test_footage_from_the_doors_camera_works_with_the_command_that_is_printed(footage, tmp_path):
    footage[1].write_text('[camera]\nsource = "rtsp://camera.invalid/front"\nfps = 5\nrotation_deg = 180\n')
    for take, label in enumerate(("live", "print")):
        for index in range(6):
            cv2.imwrite(str(tmp_path / f"footage/{index}.png"), frame(take, index)[::-1, ::-1])
        recorded = invoke("record", *footage, "--source", tmp_path / "footage", "--label", label)
    assert "count as clips from RTSP camera" in recorded.stdout
    result = invoke(*shlex.split(recorded.stdout.partition("Next: livegate ")[2]))
    assert result.stderr == ""
    assert "1 of 1" in result.stdout


@pytest.fixture
def pi(monkeypatch):
    return stand_ins.install(monkeypatch)


def test_at_a_camera_each_kind_is_asked_for_and_a_stop_keeps_the_clips(pi, monkeypatch, tmp_path):
    monkeypatch.setattr(takes, "CLIP_FPS", 100)
    monkeypatch.setattr(takes, "RULES", replace(RULES, leave_s=0.2))
    numbers = itertools.count()
    pi.scene = staticmethod(lambda: frame(number) if (number := next(numbers)) % 45 < 30 else EMPTY_BGR)
    result = CliRunner().invoke(main, ["record", "--source=picamera", f"--out={tmp_path}", "--count=1"], input="\n")
    assert result.exit_code == 0, result.output
    assert "Stopped.\nSaved 1 live, 1 print." in result.stdout
    assert [sample.label for sample in load_samples(tmp_path)] == ["live", "print"]
    assert "first make that the `source`" in result.stdout
    assert "imx708" in (tmp_path / "camera.json").read_text()


def test_a_camera_that_the_door_holds_is_reported(pi, tmp_path):
    pi.in_use = True
    result = invoke("record", "--source", "picamera", "--out", tmp_path)
    assert result.exit_code == 2
    assert "stop it first" in result.stderr
