"""What a door's presentations scored, and the words for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from livegate.calibration.choice import Errors, count_errors, presentation_score
from livegate.calibration.presentations import Presentation
from livegate.datasets.samples import LABELS
from livegate.errors import DataError

_NAMED = 5


class Trial:
    """Presentations with no frame that passes the quality gate are counted apart: no threshold changes them."""

    def __init__(self, presentations: Sequence[Presentation[float]]) -> None:
        self._presentations = presentations
        self._scored = [(each, presentation_score(each.label, each.judged)) for each in presentations if each.judged]
        self.live_scores = [score for each, score in self._scored if each.label == "live"]
        self.attack_scores = [score for each, score in self._scored if each.label != "live"]
        self.separate_attacks = sum(each.label != "live" and each.is_whole for each in presentations)
        if not (self.live_scores and self.attack_scores):
            raise DataError(
                f"calibrating needs live faces and attacks that pass the quality gate, and there are "
                f"{len(self.live_scores)} and {len(self.attack_scores)}: add some with livegate record"
            )

    def errors(self, threshold: float) -> dict[str, Errors]:
        """For each label that is present, and for the attacks together."""
        scores = {label: [score for each, score in self._scored if each.label == label] for label in LABELS}
        scores["attacks"] = self.attack_scores
        return {label: count_errors(label, own, threshold) for label, own in scores.items() if own}

    def summary(self, threshold: float) -> dict[str, Any]:
        return {
            label: errors._asdict() | {"interval": [round(bound, 4) for bound in errors.interval]}
            for label, errors in self.errors(threshold).items()
        }

    def notes(self, threshold: float, default: float) -> Iterator[str]:
        """For the chosen `threshold`. The attacks that pass the bundle's `default` are named too."""
        if copies := sum(each.copies for each in self._presentations):
            yield f"Clips that share a frame with another, and are counted with it: {copies}."
        if short := sum(not each.is_whole for each, _ in self._scored):
            yield f"Presentations with too few usable frames to count towards loosening: {short}."
        if gated := [each for each in self._presentations if not each.judged]:
            live = sum(each.label == "live" for each in gated)
            yield f"Left out, since no frame passes the quality gate: {live} live and {len(gated) - live} attacks."
        if missing := [label for label in ("print", "replay") if label not in self.errors(threshold)]:
            yield f"No clip is labelled {' or '.join(missing)}, so nothing here shows that such attacks are stopped."
        if rejected := self.errors(threshold)["live"].wrong:
            yield f"Live presentations rejected: {rejected}. If that is too many, try livegate train fine-tune."
        lowest = min(threshold, default)
        passing = [(score, str(each)) for each, score in self._scored if each.label != "live" and score >= lowest]
        for score, name in sorted(passing, reverse=True)[:_NAMED]:
            yield f"An attack scores {score:.4f}: {name}"


def error_table(columns: Mapping[str, Mapping[str, object]]) -> Iterator[str]:
    """Each column is a heading, and the errors for each kind of presentation."""
    rows = [["", *columns]]
    for label in next(iter(columns.values())):
        title = f"{label} {'rejected' if 'live' in label else 'accepted'}"
        rows.append([title, *(str(errors[label]) for errors in columns.values())])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
