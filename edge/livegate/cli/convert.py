"""`livegate convert`."""

import os
from pathlib import Path

import click

from livegate.cli.keras_setup import require_train_extra, start_keras
from livegate.cli.options import folder_type


@click.command()
@click.argument("run", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=folder_type, help="The bundle's folder, which must be new or empty.")
@click.option(
    "--confirm",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="RUN",
    help="A second run, to be the bundle's confirming network.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The lowest live score that passes. By default it is placed on the development split.",
)
def convert(run: Path, out: Path, confirm: Path | None, threshold: float | None) -> None:
    """Turn the trained RUN into an int8 bundle, if that keeps its accuracy."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    require_train_extra("convert", "keras", "tensorflow")
    start_keras()
    from livegate_convert.bundling import convert_runs

    convert_runs(run, confirm, out, threshold, click.echo)
    click.echo(f"Next: livegate check --model {out} PHOTO")
