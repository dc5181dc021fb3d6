"""The camera: that it opens, its frame rate, and what it makes of a face."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from msgspec.structs import replace

from livegate.devices.camera import Camera
from livegate.devices.recording import read_recording
from livegate.devices.settings import CameraConfig, Rotation
from livegate.devices.sources import CameraSource, orient
from livegate.doctor.findings import Finding, Status
from livegate.doctor.installed import STOP
from livegate.doctor.site import Site
from livegate.door.rules import RULES
from livegate.vision.crop import crop_face
from livegate.vision.faces import FaceFinder
from livegate.vision.pixels import Pixels
from livegate.vision.quality import find_flaw
from livegate.vision.result import ADVICE

# Long enough for exposure and white balance to settle.
WATCH_S = 3.0
_RECORDED_FRAMES = 20
_GOOD_FPS = 10
_UPRIGHT_DEG = 45

Frames = list[tuple[float, Pixels]]


def check_camera(site: Site) -> Iterator[Finding]:
    config = site.config.camera
    if not config.source:
        yield Finding(Status.SKIP, "no camera is named: give --source or --config")
        return
    source = site.find_source()
    if isinstance(source, Path):
        name, frames = f"the recording {source}", list(islice(read_recording(source, config.fps), _RECORDED_FRAMES))
    elif site.service.running and not site.other_source:
        yield Finding(Status.SKIP, f"the service holds it and reports its faults. To test the picture: {STOP}")
        return
    else:
        name, frames = source.name, _watch(source, site)
    last_bgr = frames[-1][1]
    yield Finding(Status.OK, f"{name} gives {last_bgr.shape[1]}x{last_bgr.shape[0]} frames")
    yield _judge_rate(frames)
    yield from _judge_picture(config, last_bgr)


def _watch(source: CameraSource, site: Site) -> Frames:
    camera = Camera(source.open)
    frames: Frames = []
    try:
        for frame in camera.watch(source.name):
            frames.append(frame)
            if frame[0] >= frames[0][0] + WATCH_S:
                break
    finally:
        site.stuck = not camera.close(WATCH_S)
    return frames


def _judge_rate(frames: Frames) -> Finding:
    (first_s, first_bgr), (last_s, _) = frames[0], frames[-1]
    # The later half, since a stream begins with a burst of the frames that came while it was being opened.
    times_s = [time_s for time_s, _ in frames]
    times_s = times_s[min(bisect_left(times_s, (first_s + last_s) / 2), len(times_s) - 2) :]
    fps = (len(times_s) - 1) / (last_s - times_s[0]) if last_s > times_s[0] else 0
    detail = f"{fps:.1f} frames a second"
    mend = (
        "raise `fps` or lower `width_px` and `height_px` under [camera], and add light: webcams slow down in the dark"
    )
    if fps < RULES.min_frames / RULES.window_s:
        return Finding(Status.FAIL, f"{detail}: too few for a face to pass", mend)
    if all(np.array_equal(first_bgr, frame_bgr) for _, frame_bgr in frames[1:]):
        return Finding(Status.FAIL, "the picture is frozen", "uncover the lens, move in view, or restart the camera")
    return Finding(Status.OK, detail) if round(fps) >= _GOOD_FPS else Finding(Status.WARN, f"only {detail}", mend)


def _judge_picture(config: CameraConfig, sensed_bgr: Pixels) -> Iterator[Finding]:
    finder, sightings = FaceFinder(), []
    for rotation_deg in get_args(Rotation):
        frame_bgr = orient(replace(config, rotation_deg=rotation_deg), sensed_bgr)
        if (faces := finder.find(frame_bgr)) and abs(faces[0].roll_deg) < _UPRIGHT_DEG:
            sightings.append((faces[0], frame_bgr, rotation_deg))
    if not sightings:
        mend = "stand where a visitor would, and run this again"
        yield Finding(Status.WARN, "no face in view, so colour order, rotation and light are untested", mend)
        return
    # The detector also finds faces that are upside down, but is less sure of them.
    face, frame_bgr, rotation_deg = max(sightings, key=lambda sighting: sighting[0].confidence)
    if rotation_deg != config.rotation_deg:
        yield Finding(Status.FAIL, "the face is not upright", f"set rotation_deg = {rotation_deg} under [camera]")
    blue, _, red, _ = cv2.mean(crop_face(frame_bgr, face, 0.6, 32))
    if flaw := find_flaw(frame_bgr, face):
        yield Finding(Status.WARN, f"this face would not be judged ({flaw})", ADVICE[flaw])
    elif red > blue:
        yield Finding(Status.OK, f"a usable face of {face.size_px:.0f} px, and its colours are in the right order")
    else:
        # Skin of every tone is redder than it is blue.
        mend = "try white light. If that changes nothing, reset the camera's white balance and colour format"
        yield Finding(Status.WARN, "the face is more blue than red: the two may be swapped", mend)
