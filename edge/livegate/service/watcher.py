"""From a frame's pixels to what the door needs to know of it."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar, TypeVarTuple

from livegate.door.events import Reason
from livegate.door.machine import Door
from livegate.door.messages import FacesSeen, Sighting
from livegate.door.rules import Rules
from livegate.door.visits import is_rival
from livegate.service.attention import Attention
from livegate.service.posters import Posters
from livegate.service.scene import Scene
from livegate.service.search import Search
from livegate.service.tracks import Track, Tracks
from livegate.vision.appearance import Appearance
from livegate.vision.background import Shown
from livegate.vision.checker import Checker
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.quality import MIN_FACE_PX, fits_upright, is_starved
from livegate.vision.result import RetryReason
from livegate.vision.tiles import MAX_UNTILED_PX
from livegate.web.status import Examined

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")


class _Placing(NamedTuple):
    flaw: RetryReason | Reason | None
    little_around: bool


class Watcher:
    """Examines the frames of one camera at one size: finds, follows and screens their faces, and learns the scene."""

    def __init__(self, checker: Checker, rules: Rules, shape: tuple[int, ...]) -> None:
        self._checker, self._rules, self.shape = checker, rules, shape
        self._attention, self._tracks, self._posters = Attention(rules), Tracks(rules), Posters(rules)
        self.scene = Scene(rules)
        self._search = Search(checker.finder, shape[1], shape[0]) if max(shape[:2]) > MAX_UNTILED_PX else None
        self._is_empty = False
        self._stage_s: dict[str, float] = {}

    def wants(self, time_s: float, frame_bgr: Pixels) -> bool:
        """To be asked of every new frame."""
        return self._attention.wants(time_s, frame_bgr)

    def pass_over(self, time_s: float, frame_bgr: Pixels, *, is_repeat: bool) -> None:
        """A compressed stream repeats a still scene exactly, and that scene must be learnt too."""
        if self._is_empty and is_repeat:
            self.scene.learn(time_s, frame_bgr)

    def examine(self, time_s: float, frame_bgr: Pixels, door: Door) -> Examined:
        self._stage_s = {}
        faces = self._timed("faces", self._find, time_s, frame_bgr)
        pairs = [(face, Appearance(frame_bgr, face)) for face in faces]
        tracks = self._tracks.follow(time_s, pairs)
        front = door.visit(tracks[0].number) if tracks else None
        stills = self._posters.follow(time_s, frame_bgr, pairs, front_may_be_one=bool(front and front.may_be_a_poster))
        # Only time settles a poster for the attention and the advice, so that neither depends on a verdict.
        visitors = [t for t, still in zip(tracks, stills, strict=True) if still.still_s < self._rules.learn_scene_s]
        settling = bool(front and front.evidence.last_failed) and (
            self._attention.exposure_is_changing(time_s, frame_bgr) or is_starved(frame_bgr, faces[0])
        )
        self._attention.note(time_s, frame_bgr, visitors)
        self._is_empty = all(track.face.size_px < MIN_FACE_PX for track in visitors)
        if self._is_empty:
            self.scene.learn(time_s, frame_bgr)
        placings = self._timed("quality", self._place, frame_bgr, visitors) if visitors else {}
        sightings = tuple(
            self._sight(frame_bgr, track, None if still.is_poster else placings.get(track.number))
            for track, still in zip(tracks, stills, strict=True)
        )
        advice = self._advise(visitors, placings)
        return Examined(FacesSeen(time_s, sightings, settling), frame_bgr, advice, self._stage_s)

    def _find(self, time_s: float, frame_bgr: Pixels) -> list[Face]:
        if not self._search:
            return self._checker.find_faces(frame_bgr)
        stirred, alert = self._attention.stirred(frame_bgr), self._attention.someone_intrudes(frame_bgr)
        return self._search.find(time_s, frame_bgr, self._tracks.recent_faces(time_s), stirred, alert)

    def _place(self, frame_bgr: Pixels, visitors: list[Track]) -> dict[int, _Placing]:
        in_scene, placings = self.scene.surrounds(frame_bgr, [track.face for track in visitors]), {}
        for track in visitors:
            flaw: RetryReason | Reason | None = self._checker.find_flaw(frame_bgr, track.face)
            if tight := flaw is RetryReason.TOO_CLOSE and fits_upright(frame_bgr, track.face):
                flaw = self._checker.find_flaw(frame_bgr, track.face, may_be_tight=True)
            flaw = flaw or (Reason.SCENE_HIDDEN if in_scene is Shown.NO else None)
            placings[track.number] = _Placing(flaw, in_scene is Shown.CLIPPED or (tight and in_scene is not Shown.YES))
        return placings

    def _sight(self, frame_bgr: Pixels, track: Track, placing: _Placing | None) -> Sighting:
        if placing is None:
            return Sighting(track.number, track.face, None)
        screened, flaw = self._timed("screening", self._checker.screen, frame_bgr, track.face), placing.flaw
        if screened.live_score < self._checker.thresholds.screening and not track.face.is_sure:
            # A hand or a coat that the detector half takes for a face must not use up the tries.
            flaw = flaw or RetryReason.UNCLEAR
        return Sighting(track.number, track.face, screened, flaw, placing.little_around)

    def _advise(self, visitors: list[Track], placings: dict[int, _Placing]) -> str | None:
        if not visitors:
            return "idle"
        front, *others = visitors
        if any(is_rival(other.face, front.face, self._rules) for other in others):
            return Reason.MULTIPLE_FACES
        flaw = placings[front.number].flaw
        return RetryReason.TOO_CLOSE if flaw is Reason.SCENE_HIDDEN else flaw

    def _timed(self, stage: str, work: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        started_s = time.perf_counter()
        outcome = work(*arguments)
        self._stage_s[stage] = self._stage_s.get(stage, 0) + time.perf_counter() - started_s
        return outcome
