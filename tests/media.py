"""Videos and data sets made from the one portrait."""

from fractions import Fraction

import av
import cv2
import numpy as np

from tests.support import portrait_frame

TOY_RECIPE = ["scpad", "--set=view.size_px=20", "--set=fit.epochs=4", "--set=fit.batch_size=8"]
TOY_RECIPE += ["--set=fit.learning_rate=1e-3", "--set=fit.mirror=true"]
_H264 = "libx264", {"preset": "ultrafast"}
_FORMATS = {
    ".webm": ("webm", ("libvpx", {"deadline": "realtime"})),
    ".mov": ("mov", _H264),
    ".avi": ("avi", _H264),
    ".ts": ("mpegts", _H264),
    ".mpg": ("mpeg", ("mpeg2video", {})),
    ".h264": ("h264", _H264),
    ".h265": ("hevc", ("libx265", {"preset": "ultrafast", "x265-params": "log-level=none"})),
    ".mjpeg": ("mjpeg", ("mjpeg", {})),
}


def write_video(path, frames_bgr, *, fps=20, turn_deg=0, pixel_aspect=1, bit_rate=3_000_000, **container_options):
    """With `turn_deg` it is stored as a phone stores it: on its side, with a note to turn it back."""
    stored = [np.ascontiguousarray(np.rot90(frame_bgr, -turn_deg // 90)) for frame_bgr in frames_bgr]
    kind, (codec, options) = _FORMATS.get(path.suffix.lower(), ("mp4", _H264))
    with av.open(str(path), "w", kind, container_options=container_options) as container:
        stream = container.add_stream(codec, fps, options, bit_rate=bit_rate)
        stream.height, stream.width = stored[0].shape[:2]
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if kind == "mjpeg":
            stream.pix_fmt = "yuvj420p"
        if turn_deg:
            stream.set_display_rotation(turn_deg)
        for frame_bgr in stored:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame_bgr, "bgr24")))
        container.mux(stream.encode())
    return path


def toy_frame(label, seed):
    """An attack is tinted blue, which a network learns in a few steps."""
    rng = np.random.default_rng(seed)
    frame_bgr = np.roll(cv2.resize(portrait_frame(), (400, 300)), rng.integers(-15, 15, 2), (0, 1))
    tint_bgr = np.array((1, 1, 1) if label == "live" else (1.3, 0.9, 0.6))
    return cv2.convertScaleAbs(frame_bgr * tint_bgr * rng.uniform(0.8, 1))


def write_toy_data(root):
    """Five people, each with one photo and six sampled frames of a phone video for each label."""
    for person in range(5):
        for label, suffix in (("live", ".MOV"), ("replay", ".webm")):
            folder = root / label / f"persön {person}"
            folder.mkdir(parents=True)
            frames_bgr = [toy_frame(label, [person, index]) for index in range(7)]
            cv2.imwrite(str(folder / "photo.JPG"), frames_bgr[0])
            write_video(folder / f"clip{suffix}", frames_bgr[1:], fps=10, turn_deg=-90)
    return root
