"""The HTML report: one file, with no script and nothing to fetch."""

from pathlib import Path

import jinja2

from livegate.datasets.run_samples import is_run
from livegate.evaluation import wording
from livegate.evaluation.charts import curve_charts, histogram
from livegate.evaluation.folds import FoldSummary
from livegate.evaluation.headline import door_threshold, headline
from livegate.evaluation.mistakes import worst_frames, worst_people, wrong_clips
from livegate.evaluation.results import Evaluation
from livegate.metrics.intervals import RESAMPLES


def render_report(evaluation: Evaluation, *, pictures: bool) -> str:
    summary, tests = evaluation.summary, [by_split["test"] for by_split in evaluation.scores]
    levels = {"frame": (tests, [model.frames for model in summary.models])}
    if videos := [model.videos for model in summary.models if model.videos]:
        levels["video"] = [test.by_video() for test in tests], videos
    details = [
        {
            "door_threshold": door_threshold(model),
            "headline": headline(model),
            "clips": wrong_clips(clips) if clips else [],
            "people": worst_people(frames),
            "frames": worst_frames(test, frames, pictures),
            "histogram": histogram(test, model.frames.threshold),
        }
        for model, test, (frames, clips) in zip(summary.models, tests, evaluation.outcomes, strict=True)
    ]
    data_names = ", ".join(_data_name(Path(path)) for path in summary.data)
    return _render(
        "report.html",
        summary=summary,
        title=f"Error rates on {data_names}" + (f", protocol {summary.protocol}" if summary.protocol else ""),
        levels={unit: (metrics, curve_charts(scores, metrics)) for unit, (scores, metrics) in levels.items()},
        details=details,
        resamples=RESAMPLES,
    )


def render_fold_report(summary: FoldSummary) -> str:
    return _render("folds.html", summary=summary, title=f"Error rates over {len(summary.folds)} folds")


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("livegate.evaluation", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(wording=wording, **values)


def _data_name(path: Path) -> str:
    return f"the held-out files of {path.name}" if is_run(path) else path.name
