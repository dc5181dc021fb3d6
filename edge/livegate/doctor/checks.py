"""The checks, in their order. This module is light, so that the command line can list them."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from livegate.doctor.findings import Finding, Status
from livegate.errors import LivegateError

if TYPE_CHECKING:
    from livegate.doctor.site import Site

PULSE = "pulse"
# Where each check is, and how to mend an error that it raises.
CHECKS = {
    "service": ("surroundings:check_service", "see systemctl status livegate"),
    "model": ("model:check_model", "check `model` and copy that bundle again, or install livegate again"),
    "calibration": ("model:check_calibration", "see docs/fitting.md"),
    "accelerator": ("model:check_accelerator", "see docs/performance.md, or remove `accelerator` to use the CPU"),
    "latency": ("model:check_latency", "mend the model first, or see livegate bench"),
    "camera": (
        "camera:check_camera",
        "check `source` under [camera]. rpicam-hello --list-cameras and ls /dev/v4l/by-id show what is plugged in",
    ),
    "relay": (
        "pins:check_relay",
        "sudo deploy/install --relay-pin GPIO and a reboot make the LED; sudo systemctl restart livegate sets it up",
    ),
    "pins": ("pins:check_pins", "see docs/wiring.md"),
    "storage": ("surroundings:check_storage", "free some space, or use a path in /var/lib/livegate that livegate owns"),
    "members": ("members:check_members", "see docs/members.md"),
    "hooks": (
        "surroundings:check_hooks",
        "put the module beside the configuration, and install what it imports (docs/install.md)",
    ),
    "broker": ("surroundings:check_broker", "check `host`, `port`, `tls`, `ca_file` and the password under [mqtt]"),
    PULSE: ("pins:pulse_relay", "mend the relay first: see docs/wiring.md"),
}


def run_check(name: str, site: "Site") -> Iterator[Finding]:
    """One check's failure does not keep the others from running."""
    place, mend = CHECKS[name]
    try:
        check = resolve_name(f"livegate.doctor.{place}")
        yield from check(site)
    except ImportError as error:
        yield Finding(Status.FAIL, f"a package is missing or broken: {error}", "install livegate again")
    except (LivegateError, OSError) as error:
        yield Finding(Status.FAIL, str(error), mend)
