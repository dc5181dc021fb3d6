"""`livegate attack`."""

import json
from pathlib import Path

import click

from livegate.cli.data_options import protocol_option
from livegate.cli.keras_setup import require_backend, require_train_extra, start_keras
from livegate.cli.options import json_option

_METHODS = ("fgsm", "bim", "deepfool", "pgd")
_run_type = click.Path(exists=True, file_okay=False, path_type=Path)


def _check_epsilons(_context: click.Context, _option: click.Parameter, given: tuple[float, ...]) -> tuple[float, ...]:
    if not all(1 / 255 <= epsilon <= 1 for epsilon in given):
        raise click.BadParameter("pixels run from 0 to 1, so it must be from 0.004 (one level of 255) to 1")
    return tuple(dict.fromkeys(given))


@click.command()
@click.argument("bundle", type=click.Path(path_type=Path), required=False)
@click.option("--run", type=_run_type, metavar="RUN", help="The run that BUNDLE was converted from, for its gradients.")
@click.option(
    "--transfer-from", type=_run_type, metavar="RUN", help="Another model, whose perturbations are tried too."
)
@click.option(
    "--data",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="As for `evaluate`. May be repeated.  [default: the test files of --run]",
)
@protocol_option
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice([*_METHODS, "naive"], case_sensitive=False),
    help="May be repeated. Needs --run. naive is BIM blind to hue's jump.  [default: all but naive]",
)
@click.option(
    "--epsilon",
    "epsilons",
    multiple=True,
    type=float,
    default=(0.5, 0.05, 0.005),
    show_default=True,
    callback=_check_epsilons,
    help="The most that a pixel may change, on a scale of 0 to 1. May be repeated.",
)
@click.option(
    "--steps", type=click.IntRange(1, 1000), default=10, show_default=True, help="Of BIM and PGD; twice for DeepFool."
)
@click.option(
    "--faces", type=click.IntRange(2), default=200, show_default=True, help="The most to draw: half live, half attacks."
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="For the draw, PGD's start and the noise.")
@json_option
def attack(
    bundle: Path | None,
    run: Path | None,
    transfer_from: Path | None,
    data: tuple[Path, ...],
    protocol: str | None,
    methods: tuple[str, ...],
    epsilons: tuple[float, ...],
    steps: int,
    faces: int,
    seed: int,
    as_json: bool,
) -> None:
    """Measure error rates under adversarial perturbation of image files.

    It tests the int8 screening network of BUNDLE, or of the default bundle.
    """
    from dataclasses import asdict

    from livegate.datasets.run_samples import is_run

    for option, folder in (("--run", run), ("--transfer-from", transfer_from)):
        if folder and not is_run(folder):
            raise click.UsageError(f"{option} takes a folder that `livegate train` made, and {folder} is not one")
    if bundle and is_run(bundle):
        raise click.UsageError(f"{bundle} is a run: `livegate convert` it, then give the bundle, and it with --run")
    if methods and not run:
        raise click.UsageError("--method needs gradients, which a bundle lacks: give its training run with --run")
    if not (data := data or ((run,) if run else ())):
        raise click.UsageError("give labelled files with --data, or the bundle's training run with --run")
    require_train_extra("attack", "keras", "art")
    require_backend()
    from livegate.datasets.reading import load_data_sets
    from livegate.evaluation.held_out import choose_held_out
    from livegate.printable import printable
    from livegate.vision.bundle import find_bundle
    from livegate.vision.checker import Checker

    checker = Checker(bundle and find_bundle(bundle))
    held_out = choose_held_out(load_data_sets(data, protocol), [run] if run else [])
    start_keras()
    from livegate_train.adversarial.measuring import Settings, Trial
    from livegate_train.adversarial.table import caveats, format_table

    settings = Settings(tuple(dict.fromkeys(methods)) or _METHODS, epsilons, steps, faces, seed)
    rows = Trial(checker, run, transfer_from, settings).measure(held_out.test)
    notes = [*held_out.notes, *caveats(rows)]
    if checker.confirming:
        notes.append(
            "These are the screening network's rates, as if it judged alone. At a door it need only reach "
            f"{checker.screening_threshold:.4g}, and the confirming network decides."
        )
    if as_json:
        for row in rows:
            figures = asdict(row.rates) | {"acer": row.acer, "threshold": checker.threshold, "notes": notes}
            click.echo(json.dumps({"method": row.method, "epsilon": row.epsilon} | figures))
    else:
        click.echo("\n".join([format_table(rows, checker.threshold), *map(printable, notes)]))
