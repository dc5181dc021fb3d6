"""The folder that an evaluation leaves: results.json, scores.csv and report.html."""

import csv
import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count
from pathlib import Path

from livegate.datasets.samples import LABELS
from livegate.datasets.scores import FLAWS, Scores
from livegate.errors import DataError
from livegate.evaluation.folds import FoldSummary
from livegate.evaluation.report import render_fold_report, render_report
from livegate.evaluation.results import Evaluation

REPORT_NAME = "report.html"
_COLUMNS = ("model", "split", "path", "label", "subject", "clip", "source", "frame", "live_score", "verdict", "flaw")


def make_folder(out: Path | None) -> Path:
    """`out`, or the first unused of evaluation, evaluation-2 and so on. Made first, so that no scoring is wasted."""
    numbered = (Path("evaluation" if number == 1 else f"evaluation-{number}") for number in count(1))
    for folder in [out] if out else numbered:
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            folder.mkdir(parents=True, exist_ok=True)
            return folder
    raise DataError(f"{out} is not empty: choose a new --out, so that nothing is overwritten")


def write_outputs(evaluation: Evaluation, out: Path, *, pictures: bool) -> None:
    (out / "results.json").write_text(json.dumps(asdict(evaluation.summary), indent=2) + "\n")
    # The byte order mark tells a spreadsheet that this is UTF-8.
    with (out / "scores.csv").open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_COLUMNS)
        for model, by_split in zip(evaluation.summary.models, evaluation.scores, strict=True):
            for split, scores in by_split.items():
                writer.writerows(_rows(model.name, split, scores, model.frames.threshold))
    (out / REPORT_NAME).write_text(render_report(evaluation, pictures=pictures), "utf-8", "backslashreplace")


def write_fold_outputs(summary: FoldSummary, out: Path) -> None:
    (out / "folds.json").write_text(json.dumps(asdict(summary), indent=2) + "\n")
    (out / REPORT_NAME).write_text(render_fold_report(summary), "utf-8", "backslashreplace")


def _rows(name: str, split: str, scores: Scores, threshold: float) -> Iterator[tuple[object, ...]]:
    columns = scores.sample, scores.frame, scores.live_score, scores.attack, scores.flaw
    for index, frame, live_score, attack, flaw in zip(*columns, strict=True):
        sample, found = scores.samples[index], not math.isnan(live_score)
        texts = name, split, str(sample.path), sample.label, sample.subject, sample.clip, sample.source
        verdict = LABELS[0 if live_score >= threshold else attack] if found else "no_face"
        yield *map(_as_text, texts), int(frame), float(live_score) if found else "", verdict, FLAWS[flaw] or ""


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
