"""Whether an adapted head is better than the old one, on faces that it was not fitted to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from livegate.scoring.calibration_choice import Errors, count_errors, presentation_score, to_log_odds
from livegate.scoring.presentations import Presentation
from livegate.vision.close_up import CloseUp, Glance
from livegate.vision.network import to_score
from livegate.vision.result import Score
from livegate_train.adapt.head import Labelled
from livegate_train.adapt.looks import Look, Screened

_SCREENED_OUT_LOG_ODDS = -1e9


class Marks(NamedTuple):
    """`frames` are not independent of each other, so they get no interval."""

    presentations: dict[str, Errors]
    frames: dict[str, Errors]
    fitted_attacks_accepted: int

    def rows(self) -> dict[str, str]:
        frames = {name: f"{errors.wrong} of {errors.total}" for name, errors in self.frames.items()}
        return {name: str(errors) for name, errors in self.presentations.items()} | frames

    def summary(self) -> dict[str, Any]:
        return {name: errors._asdict() for name, errors in (self.presentations | self.frames).items()}


class Exam(NamedTuple):
    held_out: Sequence[Presentation[Screened]]
    simulated: Labelled
    fitted: Labelled
    threshold_log_odds: float
    close_up: CloseUp | None = None

    def log_odds(self, face: Screened, head: Callable[[Look], float], above: float) -> float:
        """What a bundle with this head would give."""
        if not (look := face.confirmed(above)):
            return _SCREENED_OUT_LOG_ODDS
        if self.close_up and face.close:
            wide, close = (
                Glance(Score(float(to_score(np.array(head(own))))), own.bare_score) for own in (look, face.close)
            )
            if self.close_up.is_due(wide) and (settled := self.close_up.settle(wide, close)) != wide.score:
                return float(to_log_odds([settled.live_score])[0])
        return head(look)

    def sit(self, head: Callable[[Look], float], above: float) -> Marks:
        score = partial(self.log_odds, head=head, above=above)

        def count(name: str, scored: Iterable[tuple[str, float]]) -> dict[str, Errors]:
            by_label = defaultdict(list)
            for label, log_odds in sorted(scored):
                by_label[label].append(log_odds)
            return {
                name.format(label): count_errors(label, own, self.threshold_log_odds) for label, own in by_label.items()
            }

        clips = [(clip.label, [score(face) for face in clip.judged]) for clip in self.held_out]
        return Marks(
            count("{} clips", ((label, presentation_score(label, scores)) for label, scores in clips)),
            count("{} frames", ((label, each) for label, scores in clips for each in scores))
            | count("simulated {}", ((label, score(face)) for label, face in self.simulated)),
            sum(label != "live" and score(face) >= self.threshold_log_odds for label, face in self.fitted),
        )


def objection(before: Marks, after: Marks) -> str | None:
    """No gain for live faces pays for one more attack."""
    old, new = before.presentations | before.frames, after.presentations | after.frames
    worse = [name for name in old if "live" not in name and new[name].wrong > old[name].wrong]
    worse += ["of the attacks that it was fitted on"] * (after.fitted_attacks_accepted > before.fitted_attacks_accepted)
    if worse:
        return f"it would accept more {', '.join(worse)}. Record more attacks, or hold on harder: --set adapt.anchor=1"
    if not is_better(before, after) and new["live frames"].wrong > old["live frames"].wrong:
        return "it would reject more live frames, and stop no more attacks"
    return None


def is_better(before: Marks, after: Marks) -> bool:
    """On some kind of recorded frame."""
    return any(name.endswith("frames") and after.frames[name].wrong < old.wrong for name, old in before.frames.items())
