"""The results for a terminal: the door's counts, then a column of figures for each model."""

from collections.abc import Iterator
from textwrap import wrap

from livegate.evaluation import wording
from livegate.evaluation.folds import FoldSummary
from livegate.evaluation.headline import door_threshold, headline
from livegate.evaluation.metrics import Metrics
from livegate.evaluation.results import Result, Summary
from livegate.printable import printable

# The rest are in the report.
_LEFT_OUT = ("bpcer_at", "precision", "recall", "f1")
_WIDTH = 80
Row = list[str] | str


def format_table(summary: Summary) -> str:
    models = summary.models
    rows: list[Row] = [
        *(line for model in models for line in _headline(model)),
        ["", *(f"{printable(model.name)} ({model.precision})" for model in models)],
        ["Size", *(wording.megabytes(model.size_bytes) for model in models)],
        ["Latency", *(wording.milliseconds(*model.latency_ms.values()) for model in models)],
        *_level("frame", [model.frames for model in models]),
        *_level("video", [model.videos for model in models if model.videos]),
        "",
    ]
    sources = dict.fromkeys(wording.THRESHOLD_SOURCES[model.threshold_from] for model in models)
    return _align([*rows, f"Percent, with 95% intervals. Threshold: {'; '.join(sources)}."], summary.notes)


def format_fold_table(summary: FoldSummary) -> str:
    rows: list[Row] = []
    for unit, spreads in (("video", summary.videos), ("frame", summary.frames)):
        if spreads:
            rows.append([f"By {unit}", "Mean ± SD", *summary.folds])
            for name in wording.shown_figures(spreads):
                if not name.startswith(_LEFT_OUT):
                    own, title = spreads[name], wording.FIGURES[name][0]
                    rows.append([title, wording.spread(own.mean, own.sd), *map(wording.percent, own.values)])
            rows.append("")
    return _align([*rows, "Percent. SD is the sample standard deviation over the folds."], summary.notes)


def _align(rows: list[Row], notes: list[str]) -> str:
    widths = [max(map(len, column)) for column in zip(*(row for row in rows if isinstance(row, list)), strict=True)]
    lines = [row if isinstance(row, str) else "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, *map(printable, notes)])


def _headline(model: Result) -> Iterator[str]:
    yield f"{printable(model.name)}, {door_threshold(model)}"
    for title, lines in headline(model).items():
        yield f"{title}:"
        for line in lines:
            yield f"  {line.heading}: {line.share}"
            yield from wrap(line.detail, _WIDTH, initial_indent="    ", subsequent_indent="    ")
    yield ""


def _level(unit: str, by_model: list[Metrics]) -> Iterator[Row]:
    if not by_model:
        return
    first = by_model[0]
    yield f"\nBy {unit}: {wording.counts(first.faces)}; with no face: {wording.counts(first.no_face)}"
    yield ["Threshold", *(wording.score(own.threshold) for own in by_model)]
    for name in wording.figure_rows(by_model):
        if not name.startswith(_LEFT_OUT):
            yield [wording.FIGURES[name][0], *(_cell(own, name) for own in by_model)]


def _cell(metrics: Metrics, name: str) -> str:
    interval = wording.interval(metrics, name)
    return f"{wording.figure(metrics, name):>5}" + (f" ({interval})" if interval else "")
