"""`livegate check`."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livegate.cli.options import json_option, model_option
from livegate.errors import ImageError
from livegate.printable import printable

if TYPE_CHECKING:
    from livegate.vision.result import Result

_COLOURS = {"live": "green", "spoof": "red", "error": "red"}


def _table_row(path: Path, result: "Result") -> str:
    from livegate.vision.result import ADVICE

    verdict = click.style(f"{result.verdict:8}", fg=_COLOURS.get(result.verdict, "yellow"))
    score = "" if result.live_score is None else f"{result.live_score:.3f}"
    note = result.attack or ADVICE.get(result.reason or "", result.reason)
    text = f"{path}  ({note})" if note else str(path)
    return f"{verdict} {score:>5}  {printable(text)}"


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False), metavar="PATH...")
@model_option
@json_option
@click.option(
    "--annotate",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write each picture to DIR with its box and verdict.",
)
def check(paths: tuple[Path, ...], model: Path | None, as_json: bool, annotate: Path | None) -> None:
    """Give a verdict for each image; folders are searched recursively.

    Exits 0 if every image is live, 1 if any is not, and 2 on an error or when there is no image.
    """
    from dataclasses import asdict

    from livegate.vision.batch import check_files, list_images
    from livegate.vision.result import Verdict

    files = list_images(paths, skip_folder=annotate)
    if not files:
        raise ImageError(f"no images in {', '.join(map(os.fspath, paths))} (for a video, use `livegate run --source`)")
    counts: Counter[Verdict] = Counter()
    for path, result in zip(files, check_files(files, model, annotate), strict=True):
        if not as_json and not counts:
            click.secho("verdict  score  image", bold=True)
        counts[result.verdict] += 1
        click.echo(json.dumps({"path": str(path), **asdict(result)}) if as_json else _table_row(path, result))
    if not as_json and len(files) > 1:
        click.echo(", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]))
    raise SystemExit(2 if counts[Verdict.ERROR] else int(counts[Verdict.LIVE] != len(files)))
