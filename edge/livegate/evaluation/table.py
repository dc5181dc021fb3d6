"""The figures for a terminal: a column for each model."""

from collections.abc import Iterator

from livegate.evaluation import wording
from livegate.evaluation.metrics import Metrics
from livegate.evaluation.results import Summary
from livegate.printable import printable

# The rest are in the report.
_LEFT_OUT = ("bpcer_at", "precision", "recall", "f1")


def format_table(summary: Summary) -> str:
    models = summary.models
    rows: list[list[str] | str] = [
        ["", *(f"{printable(model.name)} ({model.precision})" for model in models)],
        ["Size", *(wording.megabytes(model.size_bytes) for model in models)],
        ["Latency", *(wording.milliseconds(*model.latency_ms.values()) for model in models)],
        *_level("frame", [model.frames for model in models]),
        *_level("video", [model.videos for model in models if model.videos]),
        "",
    ]
    widths = [max(map(len, column)) for column in zip(*(row for row in rows if isinstance(row, list)), strict=True)]
    lines = [row if isinstance(row, str) else "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    sources = dict.fromkeys(wording.THRESHOLD_SOURCES[model.threshold_from] for model in models)
    lines.append(f"Percent, with 95% intervals. Threshold: {'; '.join(sources)}.")
    return "\n".join([*lines, *map(printable, summary.notes)])


def _level(unit: str, by_model: list[Metrics]) -> Iterator[list[str] | str]:
    if not by_model:
        return
    first = by_model[0]
    yield f"\nBy {unit}: {wording.counts(first.faces)}; with no face: {wording.counts(first.no_face)}"
    yield ["Threshold", *(wording.score(own.threshold) for own in by_model)]
    for name in wording.shown_figures(by_model):
        if not name.startswith(_LEFT_OUT):
            yield [wording.FIGURES[name][0], *(_cell(own, name) for own in by_model)]


def _cell(metrics: Metrics, name: str) -> str:
    if name not in metrics.figures:
        return ""
    interval = wording.interval(metrics, name)
    return f"{wording.percent(metrics.figures[name]):>5}" + (f" ({interval})" if interval else "")
