"""`livegate doctor`."""

import json
import os
import sys
from collections import Counter
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import click

from livegate.cli.door_options import config_option, find_source, load_config, source_option
from livegate.cli.options import json_option, model_option
from livegate.doctor.checks import CHECKS, PULSE, run_check
from livegate.doctor.findings import Finding, Status
from livegate.errors import ConfigError
from livegate.printable import printable

_COLOURS = {Status.OK: "green", Status.WARN: "yellow", Status.FAIL: "red"}
_USUAL = [name for name in CHECKS if name != PULSE]


def _table_row(check: str, finding: Finding) -> str:
    status = click.style(f"{finding.status:4}", fg=_COLOURS.get(finding.status))
    mend = f"\n{'':20}To mend: {finding.mend}" if finding.mend else ""
    return f"{status}  {check:14}{printable(finding.detail)}{mend}"


@click.command()
@config_option
@source_option
@model_option
@click.option("--only", multiple=True, type=click.Choice(_USUAL), help="Run just this check. May be repeated.")
@click.option("--pulse", is_flag=True, help="Also pulse the relay once, which opens the door.")
@json_option
def doctor(
    config_path: Path | None, source: str | None, model: Path | None, only: tuple[str, ...], pulse: bool, as_json: bool
) -> None:
    """Find what is wrong with this installation, and say how to mend it.

    Stand in view of the camera. On an installed door use sudo: it then reads /etc/livegate/door.toml, with the
    service's permissions. Only --pulse moves the relay. Exits 1 if a check fails, and otherwise 0.
    """
    from livegate.doctor import installed
    from livegate.doctor.site import Site

    out = sys.stdout
    counts: Counter[Status] = Counter()

    def show(check: str, finding: Finding) -> None:
        counts[finding.status] += 1
        click.echo(json.dumps({"check": check, **finding._asdict()}) if as_json else _table_row(check, finding), out)

    # By its folder, which every user can see.
    config_path = config_path or (installed.CONFIG if installed.CONFIG.parent.is_dir() else None)
    if config_path and config_path.absolute() == installed.CONFIG:
        installed.become_service_user()
    try:
        config = load_config(config_path, source, None, model)
    except ConfigError as error:
        mend = "see docs/configuration.md. On an installed door use sudo, and let the group livegate read each file"
        show("configuration", Finding(Status.FAIL, str(error), mend))
        raise SystemExit(1) from None
    if config_path:
        show("configuration", Finding(Status.OK, f"{config_path} is valid"))
    site = Site(config, config_path, partial(find_source, config, config_path, source), source is not None)
    # What a hook or a driver prints must not get among the findings.
    with redirect_stdout(sys.stderr):
        for name in [name for name in _USUAL if name in (only or _USUAL)] + [PULSE] * pulse:
            for finding in run_check(name, site):
                show(name, finding)
    if not as_json:
        click.echo(", ".join(f"{counts[status]} {status}" for status in Status if counts[status]))
    status = int(counts[Status.FAIL] > 0)
    if site.stuck:
        # As in `run`: picamera2's exit handler would wait for its stuck driver.
        os._exit(status)
    raise SystemExit(status)
