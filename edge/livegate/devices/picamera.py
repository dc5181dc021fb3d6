"""The Raspberry Pi's own cameras, through picamera2."""

from importlib import import_module

from livegate.devices.settings import CameraConfig
from livegate.errors import ConfigError, DeviceError
from livegate.vision.pixels import Pixels

CAPTURE_TIMEOUT_S = 3.0


def require_picamera2() -> None:
    try:
        import_module("picamera2")
    except (ImportError, ValueError) as error:  # ValueError: apt's modules beside a NumPy that they were not built for.
        raise ConfigError(
            f"cannot import picamera2 ({error}). Install it with apt install python3-picamera2, make the virtual "
            "environment with --system-site-packages, and keep NumPy at the system's version"
        ) from error


class PiCapture:
    def __init__(self, config: CameraConfig) -> None:

        from picamera2 import Picamera2

        try:
            self._camera = Picamera2()
        except (IndexError, RuntimeError) as error:
            raise DeviceError(f"cannot open it ({error}): check the ribbon, and that nothing else uses it") from error
        frame_us = round(1e6 / config.fps)
        try:
            settings = self._camera.create_video_configuration(
                # picamera2's format names run against the array's order: this is B, G, R.
                main={"format": "RGB888", "size": (config.width_px, config.height_px)},
                controls={
                    "FrameDurationLimits": (frame_us, frame_us),
                    # Denoising changes the texture that is judged, so it is not left to a default.
                    "NoiseReductionMode": import_module("libcamera").controls.draft.NoiseReductionModeEnum.Fast,
                },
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
