"""`livegate bench`."""

import json
from pathlib import Path

import click

from livegate.cli.options import json_option, model_option

_ROW = "{:12} {:>10} {:>10} {:>10} {:>8} {:>10}"


@click.command()
@click.argument("names", nargs=-1, metavar="[CASE]...")
@model_option
@click.option(
    "--source",
    type=click.Path(exists=True, path_type=Path),
    metavar="CLIP",
    help="A video or a folder of frames with one face.  [default: a moving portrait]",
)
@click.option("--fps", type=click.IntRange(5, 60), default=20, show_default=True, help="For a folder of frames.")
@click.option("--seconds", type=click.IntRange(0, 600), default=1, show_default=True, help="The time for each case.")
@click.option("--check", is_flag=True, help="Exit 1 if a budget is not kept.")
@json_option
def bench(
    names: tuple[str, ...], model: Path | None, source: Path | None, fps: int, seconds: int, check: bool, as_json: bool
) -> None:
    """Time each stage and the whole loop on this machine.

    A unit is one bare run of the face detector. Name cases, such as frame or attempt, to run only those.
    """
    from dataclasses import asdict

    from livegate.bench.budgets import breaches
    from livegate.bench.footage import recorded
    from livegate.bench.timing import Timing, run_cases

    timings: list[Timing] = []
    for timing in run_cases(model, names, seconds, recorded(source, fps) if source else None):
        if not as_json and not timings:
            click.secho(_ROW.format("case", "median ms", "mean ms", "p99 ms", "units", "memory MB"), bold=True)
        timings.append(timing)
        name, *figures = asdict(timing).values()
        cells = ("" if figure is None else f"{figure:.2f}" for figure in figures)
        click.echo(json.dumps(asdict(timing)) if as_json else _ROW.format(name, *cells))
    if check:
        over = breaches(timings)
        click.echo("\n".join(over) or "Every budget is kept.", err=as_json or bool(over))
        raise SystemExit(int(bool(over)))
