"""`livegate calibrate`."""

import json
import os
from pathlib import Path

import click

from livegate.cli.door_options import config_option, load_config, source_option
from livegate.cli.options import json_option, model_option
from livegate.errors import ConfigError
from livegate.printable import printable


@click.command()
@config_option
@click.option(
    "--data",
    required=True,
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A folder from `record`, or any data that `train` reads. May be repeated.",
)
@source_option
@model_option
@click.option("--threshold", type=float, help="Use this one, in place of the one that would be chosen.")
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@json_option
def calibrate(
    config_path: Path | None,
    data: tuple[Path, ...],
    source: str | None,
    model: Path | None,
    threshold: float | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Measure this door's error rates on its recordings, and write its threshold beside the configuration.

    Without --config it only reports. Exits 1 if the recordings do not justify the threshold, and 2 on an error.
    """
    import msgspec

    from livegate.calibration.file import calibration_path, write_calibration
    from livegate.calibration.report import error_table
    from livegate.calibration.run import Setup, propose_calibration

    if threshold is not None and not 0 < threshold < 1:
        raise ConfigError(f"--threshold must be between 0 and 1, and is {threshold:g}")
    config = load_config(config_path, source, None, model)
    path = calibration_path(config_path) if config_path else None
    target = None if dry_run else path
    if target and not os.access(target.parent, os.W_OK):
        raise ConfigError(f"cannot write {target}: use sudo, or --dry-run")
    configured = load_config(config_path, None, None, None)
    setups = Setup(config.model, config.camera), Setup(configured.model, configured.camera)
    calibration, trial, default, refusal = propose_calibration(setups[0], setups[1], data, path, threshold)
    chosen, notes = calibration.threshold, list(trial.notes(calibration.threshold, default))
    if refusal:
        outcome, target = f"Refused, and nothing was written: {refusal}.", None
    elif target:
        kept = write_calibration(target, calibration)
        outcome = f"Wrote {target}{f' (the earlier one is now {kept.name})' if kept else ''}. Restart the door."
    else:
        outcome = "Nothing was written: that needs --config, and no --dry-run."

    if as_json:
        report = {name: value for name, value in msgspec.to_builtins(calibration).items() if name != "checksum"}
        report |= {"default": {"threshold": default, "presentations": trial.summary(default)}, "notes": notes}
        report |= {"separate_attacks": trial.separate_attacks, "refusal": refusal, "written": target and str(target)}
        click.echo(json.dumps(report))
    else:
        columns = {f"at the bundle's {default:.4f}": trial.errors(default)}
        columns |= {f"at {chosen:.4f}": trial.errors(chosen)} if chosen != default else {}
        heading = f"Bundle {calibration.bundle}, {calibration.camera}. Presentations, with 95% intervals:"
        for line in (heading, "", *error_table(columns), "", *notes, f"Threshold: {chosen:.4f}. {outcome}"):
            click.echo(printable(line))
    raise SystemExit(int(refusal is not None))
