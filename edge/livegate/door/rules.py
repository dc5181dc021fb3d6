"""Every number that the door decides by."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rules:
    # While one face stays much the same, or an empty scene is changing, frames this far apart are examined.
    max_unexamined_s: float = 0.16
    # An empty scene that has been still for `stay_awake_s` is examined only this often, until it changes.
    max_asleep_s: float = 1.0
    stay_awake_s: float = 0.5

    # A verdict needs this many usable frames, spanning this long, of which this share pass screening.
    min_frames: int = 3
    min_span_s: float = 0.4
    min_pass_share: float = 0.7
    # The two frames that are confirmed lie at least this far apart.
    min_separation_s: float = 0.25
    # Older frames are no longer evidence.
    window_s: float = 1.0
    reconfirm_s: float = 1.0
    # An attempt with no verdict by now is a `retry`.
    attempt_s: float = 3.0
    # A frame older than this is not judged, and opens nothing.
    max_frame_age_s: float = 1.0
    # How long a grant lasts, and how long a live face waits for one.
    grant_s: float = 10.0

    # The evidence is cleared when the face is missing from frames, or no frames come, for longer than this.
    max_absence_s: float = 0.2
    max_frame_gap_s: float = 0.5
    # More between two frames is a jump. The shift is in face sizes.
    max_shift: float = 0.5
    max_growth: float = 1.4
    # A second face this wide, relative to the first, has half its area. A smaller one is queueing or passing by.
    rival_share: float = 0.7
    leave_s: float = 1.0

    # The pause after the first and the second spoof, then the lock-outs. The last one repeats.
    pauses_s: tuple[float, ...] = (3.0, 6.0)
    lockouts_s: tuple[float, ...] = (30.0, 60.0)
    forgive_s: float = 300.0
    # A face this near to where one caused a lock-out may be the same poster. If it fails, only that spot is paused.
    poster_shift: float = 0.1
    poster_growth: float = 1.15


RULES = Rules()
