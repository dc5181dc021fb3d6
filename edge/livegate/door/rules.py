"""Every number that the door decides by."""

from dataclasses import dataclass

# Lets eight frames at 20 a second span 0.4 s in floating point.
MARGIN_S = 1e-6


@dataclass(frozen=True, slots=True)
class Rules:
    # While faces stay much the same, or an empty scene is changing, frames this far apart are examined.
    max_unexamined_s: float = 0.16
    # An empty scene that has been still for `stay_awake_s` is examined only this often, until it changes.
    max_asleep_s: float = 1.0
    stay_awake_s: float = 0.5

    # A verdict needs this many usable frames, spanning this long, of which this share pass screening.
    min_frames: int = 3
    min_span_s: float = 0.4
    min_pass_share: float = 0.7
    # Older frames no longer count towards that share.
    window_s: float = 1.0
    # A face is live at this credit. A look that passes adds one, and one that fails takes `failure_cost` away.
    live_credit: int = 2
    failure_cost: int = 2
    # So many failed looks are doubt. So many that are clearly low are a spoof, with one more if a look has passed.
    max_failures: int = 4
    spoof_looks: int = 2
    # From a look that passed to the next. After any other, it is `min_span_s`.
    min_separation_s: float = 0.25
    reconfirm_s: float = 1.0
    # To be clearly live, so many looks in a row score this much, before `max_unclear_looks` have not.
    clear_looks: int = 5
    clear_score: float = 0.9
    max_unclear_looks: int = 2
    # For this long into an attempt, a look that failed is not followed up while the picture is settling.
    settling_s: float = 1.2
    # An attempt that is getting nowhere by now is a `retry`.
    attempt_s: float = 3.0

    # A frame older than this is not judged, and opens nothing.
    max_frame_age_s: float = 1.0
    # A later answer from the confirming network, or from a required audit log, is dropped.
    max_confirm_s: float = 5.0
    max_record_s: float = 2.0
    # How long a grant lasts, and how long a live face waits for one.
    grant_s: float = 10.0
    # A live face that is not recognised may only have been turned, so it is asked about again, on later frames.
    max_asks: int = 3
    ask_again_s: float = 0.5

    # A face's run of frames is broken when it is missing from them, or none come, for longer than this.
    max_absence_s: float = 0.2
    max_frame_gap_s: float = 0.5
    # More between two frames is a jump. The shift is in face sizes.
    max_shift: float = 0.5
    max_growth: float = 1.4
    # A face has left when it has been out of view for this long, or the camera has been blind for `forget_s`.
    leave_s: float = 1.0
    forget_s: float = 10.0

    # Shares of the width of the face in front. A rival is as near to the door, and may have the next turn.
    rival_share: float = 0.7
    # A face on an ID badge is smaller than this, and is not judged.
    bystander_share: float = 0.3

    # The pause after each failed try. From `min_lockout_s`, one that a spoof starts is a lock-out. The last repeats.
    pauses_s: tuple[float, ...] = (3.0, 6.0, 30.0, 60.0)
    min_lockout_s: float = 30.0
    forgive_s: float = 300.0

    # An empty view, or a face that never moves, becomes part of the scene after this long.
    learn_scene_s: float = 30.0
    # The first view is learnt sooner, and so is a pictured face that was there from the start.
    learn_first_s: float = 0.5
    learn_first_poster_s: float = 1.0
    # An empty view that has been blank or unfamiliar for this long is a fault.
    scene_fault_s: float = 5.0


RULES = Rules()
