"""`livegate calibrate`, from recordings to a decision."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from livegate.calibration.camera import CameraIdentity, identify_camera, read_camera
from livegate.calibration.choice import MIN_ATTACKS_TO_LOOSEN, choose_threshold
from livegate.calibration.file import Calibration, identify_bundle, read_calibration
from livegate.calibration.presentations import gather_presentations
from livegate.calibration.report import Trial
from livegate.datasets.reading import load_data_sets
from livegate.datasets.scores import bundle_gate, bundle_scorer
from livegate.devices.settings import CameraConfig
from livegate.errors import ConfigError, DataError
from livegate.vision.bundle import DEFAULT_BUNDLE, read_manifest
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels


class Setup(NamedTuple):
    """What a threshold holds for. No `model` is the default bundle."""

    model: Path | None
    camera: CameraConfig


class Proposal(NamedTuple):
    """`refusal` says why the calibration must not be written."""

    calibration: Calibration
    trial: Trial
    default: float
    refusal: str | None


def propose_calibration(
    config: Setup, configured: Setup, data: Sequence[Path], path: Path | None, threshold: float | None
) -> Proposal:
    """`configured` is `config` without the options. `path` is the door's calibration, and `threshold` a user's own."""
    manifest = read_manifest(config.model or DEFAULT_BUNDLE)
    bundle, camera, default = identify_bundle(manifest), _one_camera(config, data), manifest.threshold
    scorer = bundle_scorer(config.model)

    def judge(frame_bgr: Pixels, face: Face) -> float:
        if math.isnan(live_score := scorer(frame_bgr, face).live_score):
            raise DataError("the model gave a score that is not a number")
        return live_score

    trial = Trial(gather_presentations(list(chain(*load_data_sets(data))), bundle_gate(config.model), judge))
    chosen = threshold or choose_threshold(trial.live_scores, trial.attack_scores, default)
    earlier = None
    # A damaged file is what this command mends.
    with suppress(ConfigError):
        earlier = read_calibration(path) if path else None
    same_door = earlier and not earlier.mismatch(bundle, camera)
    standing = max(default, earlier.threshold) if earlier and same_door else default
    refusal = _refusal(trial, chosen, standing, own_choice=bool(threshold))
    if earlier and not same_door and _is_in_force(earlier, configured):
        refusal = (
            "the configured door would lose its calibration: name this model and camera in the configuration first"
        )
    time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    calibration = Calibration(
        threshold=chosen, bundle=bundle, camera=camera, time=time, presentations=trial.summary(chosen)
    )
    return Proposal(calibration, trial, default, refusal)


def _is_in_force(calibration: Calibration, config: Setup) -> bool:
    bundle = identify_bundle(read_manifest(config.model or DEFAULT_BUNDLE))
    return not calibration.mismatch(bundle, identify_camera(config.camera))


def _one_camera(config: Setup, data: Sequence[Path]) -> CameraIdentity:
    """Samples that `record` did not make are taken to be from the configured camera."""
    recorded = {str(path): camera for path in data if (camera := read_camera(path if path.is_dir() else path.parent))}
    cameras = recorded | ({"the door": identify_camera(config.camera)} if config.camera.source or not recorded else {})
    (first_name, first), *others = sorted(cameras.items(), key=lambda named: not named[1].sensor)
    for name, other in others:
        if not first.matches(other):
            raise DataError(
                f"a threshold holds for one camera, but {first_name} has {first} and {name} has {other}: "
                "record again with this door's --config and a new --out"
            )
    return first


def _refusal(trial: Trial, threshold: float, standing: float, *, own_choice: bool) -> str | None:
    errors = trial.errors(threshold)
    if threshold < standing and trial.separate_attacks < MIN_ATTACKS_TO_LOOSEN:
        return (
            f"going below {standing:.4f} needs {MIN_ATTACKS_TO_LOOSEN} separate attack presentations, and there are "
            f"{trial.separate_attacks}: add more with livegate record"
        )
    if threshold < standing and errors["attacks"].wrong:
        return f"{threshold:.4f} is below {standing:.4f}, and lets recorded attacks through"
    locks_out = threshold > standing and 2 * errors["live"].wrong > errors["live"].total
    if not own_choice and (locks_out or errors["attacks"].wrong):
        return (
            "no threshold stops every attack and still lets most people in. Check that the attacks named above show "
            "no real face; then fine-tune (livegate train fine-tune), or choose a --threshold"
        )
    return None
