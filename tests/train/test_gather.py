import csv
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from livegate.datasets.reading import load_samples
from tests.media import write_video

DATA = Path(__file__).parents[2] / "train/data"


def read_list(name):
    with (DATA / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_list(folder, name, rows):
    with (folder / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, read_list(name)[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A folder of clones with one repository, and that repository's row of sources.csv."""
    repo = tmp_path_factory.mktemp("clones") / "ann+pictures"
    repo.mkdir()
    square = np.full((64, 64, 3), 200, np.uint8)
    square[:16] = square[-16:] = 0
    cv2.imwrite(str(repo / "a square.PNG"), square)
    cv2.imwrite(str(repo / "large.jpg"), np.zeros((100, 200, 3), np.uint8))
    write_video(repo / "clip.mp4", [np.full((48, 64, 3), 50 * number, np.uint8) for number in range(5)])
    quarters_bgr = np.float32([[[9, 1, 1], [1, 9, 1], [1, 1, 9], [900, 900, 900]]])
    cv2.imwrite(str(repo / "room.hdr"), quarters_bgr.repeat(32, 0).repeat(16, 1))

    git = ["git", "-C", repo, "-c", "user.name=Ann", "-c", "user.email=ann@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Add"], ["rm", "-r", "."], ["commit", "-m", "Remove"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD~"], text=True).strip()
    return repo.parent, {"source": "ann/one", "repo": "ann/pictures", "commit": commit, "jpeg_quality": 97}


@pytest.fixture
def gather(source, tmp_path, monkeypatch):
    """Runs a copy of the script beside lists of the given rows, into tmp_path/out."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    command = runpy.run_path(str(shutil.copy(DATA / "gather.py", tmp_path)))["gather"]

    def run(*rows, clones=source[0], side_px=100):
        write_list(tmp_path, "sources.csv", [source[1] | {"side_px": side_px}])
        write_list(tmp_path, "files.csv", [{"source": "ann/one", "label": "live"} | row for row in rows])
        return CliRunner().invoke(command, [str(clones), str(tmp_path / "out")], catch_exceptions=False)

    return run


def pictures(tmp_path):
    return [cv2.imread(str(sample.path)) for sample in load_samples(tmp_path / "out")]


def test_the_manifest_describes_each_row(gather, tmp_path):
    result = gather(
        {"file": "clip.mp4", "frame": 1, "label": "replay", "kind": "frame", "clip": "phone"},
        {"file": "large.jpg", "kind": "portrait", "subject": "bo"},
    )
    assert result.output.startswith("2 images from 1 sources")
    assert [(s.path.name, s.label, s.kind, s.source, s.subject, s.clip) for s in load_samples(tmp_path / "out")] == [
        ("00000.jpg", "replay", "frame", "ann", "", "phone"),
        ("00001.jpg", "live", "portrait", "ann", "bo", ""),
    ]


@pytest.mark.parametrize(
    ("row", "shape", "brightness"),
    [
        ({"file": "a square.PNG"}, (64, 64), 100),
        ({"file": "a square.PNG", "aspect": 1.333}, (48, 64), 100),
        ({"file": "a square.PNG", "bars_px": 16}, (32, 64), 200),
        ({"file": "large.jpg"}, (50, 100), 0),
        ({"file": "large.jpg", "wrist": "left"}, (100, 50), 0),
    ],
)
def test_a_picture_is_straightened(gather, tmp_path, row, shape, brightness):
    gather(row)
    (picture,) = pictures(tmp_path)
    assert picture.shape[:2] == shape
    assert picture.mean() == pytest.approx(brightness, abs=2)


def test_a_video_is_read_once_and_its_frames_keep_the_listed_order(gather, tmp_path, monkeypatch):
    opened, capture = [], cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda *arguments: opened.append(arguments) or capture(*arguments))
    gather({"file": "clip.mp4", "frame": 4}, {"file": "large.jpg"}, {"file": "clip.mp4", "frame": 1})
    assert [picture.mean() for picture in pictures(tmp_path)] == pytest.approx([200, 0, 50], abs=5)
    assert len(opened) == 1


def test_each_quarter_of_a_panorama_gets_its_own_exposure(gather, tmp_path):
    gather(*({"file": "room.hdr", "frame": quarter} for quarter in range(4)), side_px=640)
    *coloured, bright = pictures(tmp_path)
    assert [view[150, 200].argmax() for view in coloured] == [0, 1, 2]
    assert bright.shape == (300, 400, 3)
    assert 90 < np.median(bright) < 150


@pytest.mark.parametrize(
    ("row", "complaint"),
    [({"file": "gone.jpg"}, "has no gone.jpg at commit"), ({"file": "clip.mp4", "frame": 5}, "has no frame 5")],
)
def test_a_missing_picture_is_named_and_leaves_no_manifest(gather, tmp_path, row, complaint):
    result = gather({"file": "large.jpg"}, row)
    assert result.exit_code == 1
    assert complaint in result.output
    assert not (tmp_path / "out/manifest.csv").exists()


def test_a_folder_that_is_not_a_clone_is_named(gather, tmp_path):
    (tmp_path / "ann+pictures").mkdir()
    assert "no clone of ann/pictures" in gather({"file": "large.jpg"}, clones=tmp_path).output


def test_every_listed_picture_is_listed_once_with_a_licence_and_a_full_commit():
    sources, files = read_list("sources.csv"), read_list("files.csv")
    assert sorted(row["source"] for row in sources) == sorted({row["source"] for row in files})
    assert all(row["licence"] and row["credit"] and re.fullmatch("[0-9a-f]{40}", row["commit"]) for row in sources)
    assert len({(row["source"], row["file"], row["frame"], row["kind"]) for row in files}) == len(files)
