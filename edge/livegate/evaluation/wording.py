"""How the terminal and the report name and round the figures."""

from collections.abc import Container

from livegate.evaluation.metrics import APCER_LIMITS_PERCENT, Metrics
from livegate.vision.bundle import THREE_CLASSES

# Each one's name and meaning, in the order shown.
FIGURES = {
    "apcer": ("APCER", "attacks accepted, of the worst type"),
    "apcer_print": ("APCER, print", "prints accepted"),
    "apcer_replay": ("APCER, replay", "screens accepted"),
    "apcer_spoof": ("APCER, spoof", "other attacks accepted"),
    "bpcer": ("BPCER", "live faces rejected"),
    "acer": ("ACER", "mean of APCER and BPCER"),
    "hter": ("HTER", "the same, with attack types pooled"),
    "eer": ("EER", "where pooled APCER meets BPCER"),
    **{f"bpcer_at_apcer_{limit}": (f"BPCER at {limit}% APCER", "") for limit in APCER_LIMITS_PERCENT},
    "auc": ("AUC", "area under the ROC curve"),
    "accuracy": ("Accuracy", "live or attack"),
    "precision": ("Precision", "rejections that are attacks"),
    "recall": ("Recall", "attacks rejected"),
    "f1": ("F1", ""),
    "accuracy_three_classes": ("Accuracy, three classes", "live, print or replay"),
    **{f"f1_{name}": (f"F1, {name}", "") for name in THREE_CLASSES},
}
THRESHOLD_SOURCES = {
    "dev": "the development split's equal error rate",
    "bundle": "the bundle's own",
    "run": "the equal error rate of the run's own development split",
    "given": "as given",
}
ATTACKS = {"print": "prints", "replay": "screens", "spoof": "other attacks"}
REFUSALS = {"spoof": "called an attack", "retry": "asked to try again", "no_face": "with no face found"}
NOT_MEASURED = "not measured"


def shown_figures(measured: Container[str]) -> list[str]:
    names = [name for name in FIGURES if name in measured]
    one_type = sum(name.startswith("apcer_") for name in names) == 1
    return [name for name in names if not (one_type and name.startswith("apcer_"))]


def figure_rows(by_model: list[Metrics]) -> list[str]:
    """With APCER and BPCER even where they were not measured, so that nobody takes a gap for no errors."""
    return shown_figures({"apcer", "bpcer"}.union(*(metrics.figures for metrics in by_model)))


def figure(metrics: Metrics, name: str, unit: str = "") -> str:
    return percent(metrics.figures[name]) + unit if name in metrics.figures else NOT_MEASURED


def spread(mean: float, sd: float) -> str:
    return f"{percent(mean)} ± {100 * sd:.1f}"


def percent(fraction: float) -> str:
    """Only none is shown as 0.0, and only all as 100.0."""
    rounded = f"{100 * fraction:.1f}"
    return rounded if fraction in (0, 1) else {"0.0": "<0.1", "100.0": ">99.9"}.get(rounded, rounded)


def interval(metrics: Metrics, name: str) -> str:
    if name in metrics.too_few:
        return f"too few {metrics.resampled} to judge"
    return " to ".join(f"{100 * end:.1f}" for end in metrics.intervals.get(name, ()))


def score(live_score: float) -> str:
    return f"{live_score:.3g}" if live_score < 0.99 else f"{live_score:.6f}"


def counts(by_name: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in by_name.items()) or "none"


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:.3g} MB"


def milliseconds(*stages_ms: float) -> str:
    return " + ".join(f"{ms:.0f}" if ms >= 10 else f"{ms:.2g}" for ms in stages_ms) + " ms"
