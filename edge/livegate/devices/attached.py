"""Which camera is plugged in. deploy/install runs this to write a door's first configuration."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from livegate.devices.picamera import find_pi_camera

WEBCAMS = Path("/dev/v4l/by-id")


def main() -> None:
    """Prints `source` as a TOML value."""
    has_picamera2 = find_spec("picamera2") is not None
    if has_picamera2 and find_pi_camera():
        source = "picamera"
    # A webcam's further nodes carry no picture.
    elif webcams := sorted(WEBCAMS.glob("*-video-index0")):
        source = str(webcams[0])
    else:
        source = "picamera" if has_picamera2 else "/dev/video0"
        print(f"No camera is plugged in, so {source} is assumed. Check `source` under [camera].", file=sys.stderr)
    print(json.dumps(source, ensure_ascii=False))


if __name__ == "__main__":
    main()
