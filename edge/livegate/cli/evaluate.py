"""`livegate evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livegate.cli.data_options import protocol_option
from livegate.cli.keras_setup import require_backend, require_train_extra, start_keras
from livegate.cli.options import folder_type, json_option
from livegate.errors import BundleError

if TYPE_CHECKING:
    from livegate.evaluation.models import Model
    from livegate.evaluation.results import ThresholdChoice


def _parse_threshold(_context: click.Context, _option: click.Parameter, text: str) -> str | float:
    if text in ("dev", "own"):
        return text
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise click.BadParameter(f"{text!r} is not dev, own or a number between 0 and 1")


def _open_model(folder: Path) -> "Model":
    from livegate.datasets.run_samples import is_run
    from livegate.evaluation.models import open_bundle
    from livegate.vision.bundle import MANIFEST_NAME, find_bundle

    if is_run(folder):
        require_train_extra("evaluate", "keras")
        require_backend()
        start_keras()
        from livegate_train.float_model import open_run

        return open_run(folder)
    if not ((bundle := find_bundle(folder)) / MANIFEST_NAME).exists():
        raise BundleError(f"{folder} is neither a bundle nor a training run (data goes after --data)")
    return open_bundle(bundle)


@click.command()
@click.argument("models", nargs=-1, type=click.Path(path_type=Path), metavar="[MODEL]...")
@click.option(
    "--data",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Class folders, a manifest CSV, a public data set or a run. May be repeated.  [default: the first run's]",
)
@protocol_option
@click.option(
    "--threshold",
    default="dev",
    metavar="dev|own|SCORE",
    callback=_parse_threshold,
    help="Fix it on the data's development split (the default, if there is one), keep the model's own, or give one.",
)
@click.option("--out", type=folder_type, help="A new or empty folder for the results.  [default: evaluation]")
@click.option("--no-pictures", is_flag=True, help="Leave the faces of the worst mistakes out of the report.")
@json_option
def evaluate(
    models: tuple[Path, ...],
    data: tuple[Path, ...],
    protocol: str | None,
    threshold: "ThresholdChoice",
    out: Path | None,
    no_pictures: bool,
    as_json: bool,
) -> None:
    """Measure error rates, and write them as JSON, a CSV of scores and an HTML report.

    Each MODEL is a bundle, a training run (in float) or `default`. Several are set side by side.
    A run is never tested on files that it was trained or tuned on.
    """
    from dataclasses import asdict

    from livegate.datasets.reading import load_samples
    from livegate.datasets.run_samples import is_run
    from livegate.evaluation.held_out import choose_held_out
    from livegate.evaluation.models import open_bundle
    from livegate.evaluation.outputs import REPORT_NAME, make_folder, write_outputs
    from livegate.evaluation.results import evaluate_models
    from livegate.evaluation.table import format_table

    if not (data := data or tuple(filter(is_run, models))[:1]):
        raise click.UsageError("give a training run, or --data: labelled files, or the run that a bundle was made from")
    data_sets = [load_samples(path, protocol) for path in data]
    opened = [_open_model(folder) for folder in dict.fromkeys(models)] or [open_bundle()]
    held_out = choose_held_out(data_sets, [folder for model in opened for folder in model.lineage])
    out = make_folder(out)
    evaluation = evaluate_models(opened, held_out, threshold, data, protocol)
    write_outputs(evaluation, out, pictures=not no_pictures)
    summary = evaluation.summary
    if as_json:
        for result in summary.models:
            click.echo(json.dumps(asdict(result) | {"notes": summary.notes, "out": str(out)}))
    else:
        click.echo(f"{format_table(summary)}\nReport: {click.format_filename(out / REPORT_NAME)}")
