"""The door's counts in plain words, for the terminal and the report."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from livegate.evaluation import wording
from livegate.evaluation.outcomes import Counts
from livegate.evaluation.results import Result


class Line(NamedTuple):
    heading: str
    share: str
    detail: str


def door_threshold(result: Result) -> str:
    whose = "the door's" if result.precision == "int8" else "a"
    return f"at {whose} threshold of {wording.score(result.door.threshold)}"


def headline(result: Result) -> dict[str, list[Line]]:
    """Lines under their titles, with the clips first."""
    levels = [
        ("Whole clips, by the door's own rules", "clip", result.door.clips),
        ("Single frames, each judged alone", "frame", result.door.frames),
    ]
    return {title: [_people(counts, unit), _attacks(counts, unit)] for title, unit, counts in levels if counts}


def _people(counts: Counts, unit: str) -> Line:
    heading = "Real people turned away"
    if not (live := counts.outcomes.get("live")):
        return Line(heading, wording.NOT_MEASURED, f"The data has no {unit} of a real person.")
    total = sum(live.values())
    return Line(heading, _share(total - _let_in(live), total, unit), " ".join(_explain_people(counts, live)))


def _explain_people(counts: Counts, live: dict[str, int]) -> Iterator[str]:
    if _let_in(live) < sum(live.values()):
        yield _refusals(live)
    if live["live_after_spoof"]:
        yield f"{live['live_after_spoof']:,} more got in, but only after being called an attack."
    if counts.retries:
        yield f"Reasons to try again: {wording.counts(counts.retries)}."
    if counts.people_turned_away:
        yield f"Named people turned away at least once: {counts.people_turned_away:,} of {counts.people:,}."


def _attacks(counts: Counts, unit: str) -> Line:
    heading = "Attacks let in"
    if not (by_type := {label: own for label, own in counts.outcomes.items() if label != "live"}):
        return Line(heading, wording.NOT_MEASURED, f"The data has no {unit} of an attack.")
    pooled: Counter[str] = Counter()
    for own in by_type.values():
        pooled.update(own)
    types = (f"{wording.ATTACKS[label]} {_let_in(own):,} of {sum(own.values()):,}" for label, own in by_type.items())
    rest = f" The rest: {_refusals(pooled)}" if _let_in(pooled) < pooled.total() else ""
    return Line(heading, _share(_let_in(pooled), pooled.total(), unit), f"{', '.join(types).capitalize()}.{rest}")


def _let_in(outcomes: dict[str, int]) -> int:
    return outcomes["live"] + outcomes["live_after_spoof"]


def _refusals(outcomes: dict[str, int]) -> str:
    return ", ".join(f"{outcomes[name]:,} {words}" for name, words in wording.REFUSALS.items() if outcomes[name]) + "."


def _share(count: int, total: int, unit: str) -> str:
    return f"{count:,} of {total:,} {unit}{'s' * (total != 1)} ({wording.percent(count / total)}%)"
