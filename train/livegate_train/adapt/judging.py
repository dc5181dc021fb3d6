"""Whether an adapted head is better than the old one, on faces that it was not fitted to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from livegate.calibration.choice import Errors, count_errors, presentation_score
from livegate.calibration.presentations import Presentation
from livegate.vision.cascade import Answer, confirmed_score, final_score
from livegate.vision.close_up import CloseUp
from livegate.vision.result import Score
from livegate_train.adapt.features import Confirmed, Screened
from livegate_train.adapt.head import Labelled

Head = Callable[[Confirmed], Answer]


class ErrorCounts(NamedTuple):
    """`frames` are not independent of each other, so they get no interval."""

    presentations: dict[str, Errors]
    frames: dict[str, Errors]
    fitted_attacks_accepted: int

    def rows(self) -> dict[str, str]:
        frames = {name: f"{errors.wrong} of {errors.total}" for name, errors in self.frames.items()}
        return {name: str(errors) for name, errors in self.presentations.items()} | frames

    def summary(self) -> dict[str, Any]:
        return {name: errors._asdict() for name, errors in (self.presentations | self.frames).items()}


class HeldOutTest(NamedTuple):
    held_out: Sequence[Presentation[Screened]]
    simulated: Labelled
    fitted: Labelled
    threshold: float
    close_up: CloseUp | None = None

    def live_score(self, face: Screened, head: Head, above: float) -> float:
        """What a bundle with this head would give."""

        def confirm() -> Score:
            assert face.wide
            if not (close := face.close):
                return head(face.wide).score
            return confirmed_score(head(face.wide), self.close_up, lambda _: head(close))

        return final_score(Score(face.screening_score), above, confirm).live_score

    def run(self, head: Head, above: float) -> ErrorCounts:
        score = partial(self.live_score, head=head, above=above)

        def count(name: str, scored: Iterable[tuple[str, float]]) -> dict[str, Errors]:
            by_label = defaultdict(list)
            for label, live_score in sorted(scored):
                by_label[label].append(live_score)
            return {name.format(label): count_errors(label, own, self.threshold) for label, own in by_label.items()}

        clips = [(clip.label, [score(face) for face in clip.judged]) for clip in self.held_out]
        return ErrorCounts(
            count("{} clips", ((label, presentation_score(label, scores)) for label, scores in clips)),
            count("{} frames", ((label, each) for label, scores in clips for each in scores))
            | count("simulated {}", ((label, score(face)) for label, face in self.simulated)),
            sum(label != "live" and score(face) >= self.threshold for label, face in self.fitted),
        )


def objection(before: ErrorCounts, after: ErrorCounts) -> str | None:
    """No gain for live faces pays for one more attack."""
    old, new = before.presentations | before.frames, after.presentations | after.frames
    worse = [name for name in old if "live" not in name and new[name].wrong > old[name].wrong]
    worse += ["of the attacks that it was fitted on"] * (after.fitted_attacks_accepted > before.fitted_attacks_accepted)
    if worse:
        return f"it would accept more {', '.join(worse)}. Record more attacks, or hold on harder: --set adapt.anchor=1"
    if not is_better(before, after) and new["live frames"].wrong > old["live frames"].wrong:
        return "it would reject more live frames, and stop no more attacks"
    return None


def is_better(before: ErrorCounts, after: ErrorCounts) -> bool:
    """On some kind of recorded frame."""
    return any(name.endswith("frames") and after.frames[name].wrong < old.wrong for name, old in before.frames.items())
