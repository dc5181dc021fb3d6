import os
import struct

import cv2
import numpy as np
import pytest

from livegate.devices.recording import read_recording
from livegate.errors import ImageError
from livegate.vision.video import read_video
from tests.media import write_video


@pytest.fixture
def frames_bgr(frame_bgr):
    return [cv2.resize(frame_bgr[:, index:], (160, 128)) for index in range(10)]


@pytest.mark.parametrize("turn_deg", [0, 90, -90, 180])
@pytest.mark.parametrize("suffix", [".MOV", ".mp4", ".webm"])
def test_a_phones_video_is_upright(tmp_path, frames_bgr, suffix, turn_deg):
    times_s, read = zip(*read_video(write_video(tmp_path / f"a{suffix}", frames_bgr, turn_deg=turn_deg)), strict=True)
    assert times_s == pytest.approx([index / 20 for index in range(10)])
    assert cv2.absdiff(read[-1], frames_bgr[-1]).mean() < 6


@pytest.mark.parametrize(("fps", "count"), [(5, 10), (10, 10), (25, 4), (30, 4)])
def test_frames_can_be_taken_ten_a_second(tmp_path, frames_bgr, fps, count):
    assert len(list(read_video(write_video(tmp_path / "a.mp4", frames_bgr, fps=fps), 0.1))) == count


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mov", {}),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.webm", {}),
        ("a.avi", {}),
    ],
)
def test_a_truncated_video_is_refused_before_its_first_frame(tmp_path, frames_bgr, name, options):
    path = write_video(tmp_path / name, frames_bgr, **options)
    assert len(list(read_video(path))) == 10
    os.truncate(path, path.stat().st_size * 3 // 4)
    with pytest.raises(ImageError, match="truncated"):
        next(read_video(path))


def test_a_browsers_recording_of_unknown_length_is_not_truncated(tmp_path, frames_bgr):
    assert len(list(read_video(write_video(tmp_path / "a.webm", frames_bgr, live="1")))) == 10


def test_a_phones_private_trailer_is_not_truncation(tmp_path, frames_bgr):
    path = write_video(tmp_path / "a.mp4", frames_bgr)
    path.write_bytes(path.read_bytes() + b"not a box at all")
    assert len(list(read_video(path))) == 10


@pytest.mark.parametrize("name", ["caf\udce9.mp4", "100%d é.mp4"])
def test_any_name_will_do(tmp_path, frames_bgr, name):
    assert len(list(read_video(write_video(tmp_path / "a.mp4", frames_bgr).rename(tmp_path / name)))) == 10


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (os.mkfifo, "a pipe"),
        (lambda path: path.touch(), "empty"),
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(b"\x1a\x45\xdf\xa3"), "damaged|truncated"),
        (lambda path: path.write_text("Not a video.\n" * 50), "not a video"),
    ],
)
def test_what_is_no_video_is_refused_with_the_cause(tmp_path, make, message):
    make(tmp_path / "a.mp4")
    with pytest.raises(ImageError, match=message):
        next(read_video(tmp_path / "a.mp4"))


@pytest.mark.parametrize("suffix", [".h264", ".h265", ".mjpeg"])
def test_a_raw_stream_is_played_at_the_given_rate(tmp_path, frames_bgr, suffix):
    times_s, read = zip(*read_recording(write_video(tmp_path / f"a{suffix}", frames_bgr), 8), strict=True)
    assert times_s == pytest.approx([index / 8 for index in range(10)])
    assert cv2.absdiff(read[-1], frames_bgr[-1]).mean() < 6


@pytest.mark.parametrize("starts_s", [(0, 0), (500, 0), (0, 50_000)], ids=["same", "earlier", "next day"])
@pytest.mark.parametrize("suffix", [".ts", ".mpg"])
def test_time_runs_on_through_joined_files(tmp_path, frames_bgr, suffix, starts_s):
    path = tmp_path / f"a{suffix}"
    parts = [write_video(path, frames_bgr, fps=25, output_ts_offset=str(start_s)).read_bytes() for start_s in starts_s]
    path.write_bytes(b"".join(parts))
    assert [time_s for time_s, _ in read_video(path)] == pytest.approx([index / 25 for index in range(20)])


def test_a_pause_in_a_recording_is_kept(tmp_path, frames_bgr):
    path = tmp_path / "a.ts"
    parts = [write_video(path, frames_bgr, output_ts_offset=str(start_s)).read_bytes() for start_s in (0, 30)]
    path.write_bytes(b"".join(parts))
    assert [time_s for time_s, _ in read_video(path)][9:11] == pytest.approx([0.45, 30])


@pytest.mark.parametrize(
    ("name", "stored_px", "pixel_aspect", "turn_deg"),
    [
        ("a.mp4", (80, 128), 2, 0),
        ("a.ts", (160, 64), 0.5, 0),
        ("a.h264", (80, 128), 2, 0),
        ("a.mp4", (160, 64), 2, 90),
    ],
)
def test_pixels_that_are_not_square_are_stretched(tmp_path, frames_bgr, name, stored_px, pixel_aspect, turn_deg):
    squeezed = [cv2.resize(frames_bgr[0], stored_px, interpolation=cv2.INTER_AREA)]
    _, read = next(read_video(write_video(tmp_path / name, squeezed * 3, pixel_aspect=pixel_aspect, turn_deg=turn_deg)))
    assert read.shape == frames_bgr[0].shape
    assert cv2.absdiff(read, frames_bgr[0]).mean() < 8


def test_a_frame_over_the_limit_is_refused_from_its_header(tmp_path):
    jpeg = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].tobytes()
    jpeg = jpeg.replace(struct.pack(">HH", 48, 64), struct.pack(">HH", 12000, 16000))
    # FFmpeg does not believe a size that the data is far too short for.
    (tmp_path / "a.mjpeg").write_bytes(jpeg[:-2] + bytes(1_000_000) + jpeg[-2:])
    with pytest.raises(ImageError, match="16000x12000 pixels is over the limit of 40 megapixels"):
        next(read_video(tmp_path / "a.mjpeg"))


def test_stretching_counts_against_the_limit(tmp_path, frame_bgr):
    with pytest.raises(ImageError, match="128000x480 pixels is over the limit"):
        next(read_video(write_video(tmp_path / "a.mp4", [frame_bgr], pixel_aspect=200)))
