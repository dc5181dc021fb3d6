"""`livegate evaluate`."""

import json
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livegate.cli.data_options import protocol_option
from livegate.cli.keras_setup import require_backend, require_train_extra, start_keras
from livegate.cli.options import folder_type, json_option
from livegate.errors import BundleError

if TYPE_CHECKING:
    from livegate.evaluation.held_out import HeldOut
    from livegate.evaluation.models import Model
    from livegate.evaluation.results import Summary, ThresholdChoice


def _parse_threshold(_context: click.Context, _option: click.Parameter, text: str) -> str | float:
    if text in ("dev", "own"):
        return text
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise click.BadParameter(f"{text!r} is not dev, own or a number between 0 and 1")


def _open_model(folder: Path, threshold: "ThresholdChoice") -> "Model":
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
    return open_bundle(bundle, threshold if isinstance(threshold, float) else None)


def _hold_out(models: Sequence["Model"], data: Sequence[Path], protocol: str | None) -> "HeldOut":
    from livegate.datasets.reading import load_data_sets
    from livegate.evaluation.held_out import choose_held_out

    skipped: list[str] = []

    def say(note: str) -> None:
        # At once as well as in the results, since it may explain an error, or be worth stopping for.
        click.echo(note, err=True)
        skipped.append(note)

    data_sets = load_data_sets(data, protocol, say)
    held_out = choose_held_out(data_sets, [run for model in models for run in model.lineage], one_side_will_do=True)
    held_out.notes.extend(skipped)
    return held_out


def _echo_json(summary: "Summary", out: Path) -> None:
    from dataclasses import asdict

    for result in summary.models:
        click.echo(json.dumps(asdict(result) | {"notes": summary.notes, "out": str(out)}))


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
@click.option("--folds", is_flag=True, help="Test each run, or each --data, apart, and give the mean and the spread.")
@click.option(
    "--fps",
    type=click.IntRange(5, 60),
    help="The frame rate of a manifest's clips of pictures and of raw streams, to play them by the door's rules.",
)
@click.option("--out", type=folder_type, help="A new or empty folder for the results.  [default: evaluation]")
@click.option("--no-pictures", is_flag=True, help="Leave the faces of the worst mistakes out of the report.")
@json_option
def evaluate(
    models: tuple[Path, ...],
    data: tuple[Path, ...],
    protocol: str | None,
    threshold: "ThresholdChoice",
    folds: bool,
    fps: int | None,
    out: Path | None,
    no_pictures: bool,
    as_json: bool,
) -> None:
    """Count the people turned away and the attacks let in, and write error rates as JSON, CSV and an HTML report.

    Each MODEL is a bundle, a training run (in float) or `default`. Several are set side by side.
    A run is never tested on files that it was trained or tuned on.
    """
    from dataclasses import asdict

    from livegate.datasets.reading import list_folds
    from livegate.datasets.run_samples import is_run
    from livegate.evaluation.folds import plan_folds, require_own_folds, summarise_folds
    from livegate.evaluation.outputs import REPORT_NAME, make_folder, write_fold_outputs, write_outputs
    from livegate.evaluation.results import evaluate_models
    from livegate.evaluation.table import format_fold_table, format_table
    from livegate.vision.bundle import DEFAULT_BUNDLE

    if not (data := data or tuple(filter(is_run, models))[: None if folds else 1]):
        raise click.UsageError("give a training run, or --data: labelled files, or the run that a bundle was made from")
    models, open_model = models or (DEFAULT_BUNDLE,), cache(partial(_open_model, threshold=threshold))

    def measure(
        opened: Sequence["Model"], held_out: "HeldOut", data: Sequence[Path], protocol: str | None, out: Path
    ) -> "Summary":
        evaluation = evaluate_models(opened, held_out, threshold, data, protocol, fps)
        write_outputs(evaluation, out, pictures=not no_pictures)
        if as_json:
            _echo_json(evaluation.summary, out)
        return evaluation.summary

    if folds or (protocol and list_folds(data[0], protocol)):
        plan = plan_folds(models, data, protocol)
        held_outs = [_hold_out([open_model(fold.model)], [fold.data], fold.protocol) for fold in plan]
        require_own_folds(plan, held_outs)
        out = make_folder(out)
        summaries = [
            measure([open_model(fold.model)], held_out, [fold.data], fold.protocol, make_folder(out / fold.name))
            for fold, held_out in zip(plan, held_outs, strict=True)
        ]
        write_fold_outputs(over_folds := summarise_folds(plan, summaries), out)
        if as_json:
            click.echo(json.dumps(asdict(over_folds) | {"out": str(out)}))
        table = format_fold_table(over_folds)
    else:
        opened = [open_model(folder) for folder in dict.fromkeys(models)]
        held_out = _hold_out(opened, data, protocol)
        table = format_table(measure(opened, held_out, data, protocol, out := make_folder(out)))
    if not as_json:
        click.echo(f"{table}\nReport: {click.format_filename(out / REPORT_NAME)}")
