"""The Raspberry Pi's own cameras, through picamera2."""

import math
import time
from importlib import import_module
from typing import Any

from livegate.devices.camera import CameraLostError
from livegate.devices.metering import FaceMeter
from livegate.devices.settings import CameraConfig
from livegate.errors import ConfigError, DeviceError
from livegate.vision.pixels import Pixels

CAPTURE_TIMEOUT_S = 3.0
# A binned mode may leave out a few rows and columns.
_FULL_VIEW_SHARE = 0.95
# From libcamera's control_ids_core.yaml and control_ids_draft.yaml.
_EXPOSURE_SHORT, _FLICKER_MANUAL, _FOCUS_MANUAL, _DENOISE_FAST = 1, 1, 0, 1


def require_picamera2() -> None:
    try:
        import_module("picamera2")
    except (ImportError, ValueError) as error:  # ValueError: apt's modules beside a NumPy that they were not built for.
        raise ConfigError(
            f"cannot import picamera2 ({error}). Install it with apt install python3-picamera2, make the virtual "
            "environment with --system-site-packages, and keep NumPy at the system's version"
        ) from error


def find_pi_camera() -> dict[str, Any] | None:
    """picamera2's description of the first camera on a ribbon. It lists webcams too, after those."""
    from picamera2 import Picamera2

    cameras = Picamera2.global_camera_info()
    if cameras and "/usb" not in cameras[0]["Id"]:
        return cameras[0]
    # Otherwise the list stays as it was at the start, when the driver or its permissions may not have been ready.
    Picamera2._cm.reset()
    return None


def _open_camera() -> Any:
    """A `Picamera2()` that fails leaks a descriptor, and may keep the camera. So the usual causes are tried first."""
    from picamera2 import Picamera2

    if not (found := find_pi_camera()):
        raise DeviceError("no Pi camera is found: check the ribbon, or give a webcam's /dev/v4l/by-id path as `source`")
    device = import_module("libcamera").CameraManager.singleton().cameras[found["Num"]]
    try:
        device.acquire()
    except RuntimeError as error:
        raise DeviceError("another program is using it") from error
    device.release()
    try:
        return Picamera2()
    except (OSError, RuntimeError) as error:
        raise CameraLostError(f"picamera2 cannot open the camera: {error.__cause__ or error}") from error


def _full_view_mode(modes: list[dict[str, Any]], config: CameraConfig) -> dict[str, Any]:
    """Left to itself, libcamera serves a small picture from the middle of the sensor."""
    widest = max(math.prod(mode["crop_limits"][2:]) for mode in modes)

    def shortfall(mode: dict[str, Any]) -> tuple[float, ...]:
        width_px, height_px = mode["size"]
        enlargement = max(1, config.width_px / width_px, config.height_px / height_px)
        return enlargement, mode["fps"] < config.fps, width_px, -mode["bit_depth"]

    return min(
        (mode for mode in modes if math.prod(mode["crop_limits"][2:]) >= _FULL_VIEW_SHARE * widest), key=shortfall
    )


def _controls(config: CameraConfig, *, has_focus: bool) -> dict[str, Any]:
    frame_us = round(1e6 / config.fps)
    controls: dict[str, Any] = {
        "FrameDurationLimits": (frame_us, frame_us),
        # Gain before time, since a face that moves would blur.
        "AeExposureMode": _EXPOSURE_SHORT,
        # Denoising changes the texture that is judged. A Pi 5 has only one strength, and takes this as "on".
        "NoiseReductionMode": _DENOISE_FAST,
    }
    if config.mains_hz:
        # Lamps flicker twice in a cycle.
        controls |= {"AeFlickerMode": _FLICKER_MANUAL, "AeFlickerPeriod": round(1e6 / (2 * config.mains_hz))}
    if has_focus:
        # Autofocus would hunt as each visitor arrives. The position is in dioptres.
        controls |= {"AfMode": _FOCUS_MANUAL, "LensPosition": 1 / config.focus_m}
    return controls


class PiCapture:
    def __init__(self, config: CameraConfig, meter: FaceMeter | None) -> None:
        self._camera, self._meter = _open_camera(), meter
        try:
            mode = _full_view_mode(self._camera.sensor_modes, config)
            settings = self._camera.create_video_configuration(
                # picamera2's format names run against the array's order: this is B, G, R.
                main={"format": "RGB888", "size": (config.width_px, config.height_px)},
                sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                controls=_controls(config, has_focus="LensPosition" in self._camera.camera_controls),
                buffer_count=4,
                # Never a frame from before the call.
                queue=False,
            )
            self._camera.configure(settings)
            self._camera.start()
        except Exception as error:
            self._camera.close()
            raise DeviceError(f"cannot start it: {error}") from error

    def read(self) -> Pixels:
        if self._meter:
            # With every frame, since picamera2 can lose a control that is set while it recycles a request.
            self._camera.set_controls({"ExposureValue": self._meter.advance(time.monotonic())})
        try:
            # With no number here, a camera that has timed out inside libcamera blocks this for ever.
            return self._camera.capture_array("main", wait=CAPTURE_TIMEOUT_S)
        except TimeoutError as error:
            raise DeviceError("a capture timed out: check the ribbon and the power supply") from error

    def close(self) -> None:
        # A capture that timed out stays queued, and stopping would wait behind it.
        try:
            self._camera.cancel_all_and_flush()
            self._camera.stop()
        finally:
            self._camera.close()
