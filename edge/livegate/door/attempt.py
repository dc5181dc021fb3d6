"""An attempt that is open, and the event that closes it."""

import math
from collections import Counter
from dataclasses import dataclass, field

from livegate.door.bystanders import Bystanders
from livegate.door.events import Attempt, Reason
from livegate.door.messages import Granted
from livegate.door.visits import Phase, Visit
from livegate.vision.result import RetryReason, Score, Verdict


@dataclass(slots=True)
class OpenAttempt:
    """One turn at the door. Until it is live, a face that replaces its `visit` carries it on, with no credit."""

    id: str
    started_s: float
    visit: Visit
    bystanders: Bystanders
    frames: int = 0
    score: Score | None = None
    hindrances: Counter[str] = field(default_factory=Counter)
    # Whether the newest frame counted as evidence, and until when the last confirmation can still decide.
    usable: bool = False
    fresh_until_s: float = -math.inf
    live_s: float = math.nan
    # How often the authoriser has been asked, and from when it may be asked next.
    asks: int = 0
    ask_from_s: float | None = -math.inf
    refusal: Reason | None = None
    grant: Granted | None = None
    member: str | None = None
    recording_s: float = math.nan
    recorded: bool = False

    @property
    def is_live(self) -> bool:
        return self.visit.phase in (Phase.WAITING, Phase.RECORDING)

    def advice(self, otherwise: Reason) -> str:
        """What was wrong most often while the face was there."""
        if self.visit.evidence.is_in_debt and self.visit.evidence.looks > 1:
            return RetryReason.UNSURE
        counted = (reason for reason, _ in self.hindrances.most_common() if reason != Reason.LEFT)
        return next(counted, Reason.UNSTEADY if self.hindrances and not self.visit.missing else otherwise)

    def event(self, now_s: float, verdict: Verdict, reason: str | None = None, *, authorised: bool = False) -> Attempt:
        score = self.score
        return Attempt(
            id=self.id,
            verdict=verdict,
            live_score=round(score.live_score, 4) if score and math.isfinite(score.live_score) else None,
            attack=score.attack if score and verdict is Verdict.SPOOF else None,
            reason=reason,
            authorised=authorised,
            unlocked=False,
            duration_s=round((self.live_s if verdict is Verdict.LIVE else now_s) - self.started_s, 3),
            member=self.member if verdict is Verdict.LIVE else None,
        )
