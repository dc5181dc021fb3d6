"""Settings that only a Pi would miss. .ci/units has systemd check the rest."""

import re
from pathlib import Path

DEPLOY = Path(__file__).parents[2] / "deploy"


def setting(unit, name):
    return " ".join(re.findall(rf"(?m)^{name}=(.*)", (DEPLOY / unit).read_text())).split()


def test_the_service_cannot_reach_the_pins_registers_and_the_relock_can():
    # With a dash, since each model has only some of them.
    registers = {f"-/dev/gpiomem{bank}" for bank in ("", *range(5))}
    assert registers <= set(setting("livegate.service", "InaccessiblePaths"))
    assert setting("livegate.service", "ExecStopPost")[0].startswith("+")


def test_the_screen_starts_with_no_keyboard():
    assert "WLR_LIBINPUT_NO_DEVICES=1" in setting("livegate-screen.service", "Environment")
