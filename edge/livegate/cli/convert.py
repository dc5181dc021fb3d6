"""`livegate convert`."""

import os
import shlex
from pathlib import Path

import click

from livegate.cli.keras_setup import require_train_extra, start_keras
from livegate.cli.options import folder_type
from livegate.errors import BundleError

_run_type = click.Path(exists=True, file_okay=False, path_type=Path)
_score_type = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command()
@click.argument("run", type=_run_type, required=False)
@click.option("--out", required=True, type=folder_type, help="The bundle's folder, which must be new or empty.")
@click.option("--confirm", type=_run_type, metavar="RUN", help="A second run, to be the bundle's confirming network.")
@click.option(
    "--threshold",
    type=_score_type,
    help="The lowest live score that passes. By default it is placed on the development split.",
)
@click.option(
    "--spoof-below",
    type=_score_type,
    help="A score from this up to the threshold is doubt, not a spoof. By default it is placed there too.",
)
@click.option(
    "--scale-on",
    type=click.Path(exists=True, path_type=Path),
    metavar="DATA",
    help="Real, labelled frames on which to make the scores true chances. No weight learns from them.",
)
@click.option(
    "--edgetpu",
    is_flag=True,
    help="Also compile the screening network for a Coral. RUN may then be a bundle, or left out for the default one.",
)
def convert(
    run: Path | None,
    out: Path,
    confirm: Path | None,
    threshold: float | None,
    spoof_below: float | None,
    scale_on: Path | None,
    edgetpu: bool,
) -> None:
    """Turn the trained RUN into an int8 bundle, if that keeps its accuracy."""
    from livegate.vision.bundle import DEFAULT_BUNDLE, MANIFEST_NAME
    from livegate_convert.edgetpu import compile_bundle

    if run and not (run / MANIFEST_NAME).exists():
        os.environ["KERAS_BACKEND"] = "tensorflow"
        require_train_extra("convert", "keras", "tensorflow")
        start_keras()
        from livegate.datasets.reading import load_samples
        from livegate_convert.bundling import Limits, convert_runs

        frames = [sample for sample in load_samples(scale_on) if sample.kind == "frame"] if scale_on else None
        convert_runs(run, confirm, out, Limits(threshold, spoof_below, frames), click.echo)
        try:
            if edgetpu:
                compile_bundle(out, out, click.echo)
        except BundleError as error:
            again = shlex.join(["livegate", "convert", str(out), "--edgetpu", "--out", str(out)])
            raise BundleError(f"{error}\n{out} is complete for the CPU. To compile it later: {again}") from error
    elif not edgetpu or confirm or threshold or spoof_below or scale_on:
        raise click.UsageError("Give a RUN that `livegate train` made. A bundle takes only --edgetpu and --out.")
    else:
        compile_bundle(run or DEFAULT_BUNDLE, out, click.echo)
    click.echo(f"Next: livegate check --model {out} PHOTO")
