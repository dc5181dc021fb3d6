"""`livegate convert`, from one or two training runs to a checked bundle."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from livegate.datasets.samples import Sample
from livegate.errors import BundleError
from livegate.metrics.rates import equal_error, measure_rates
from livegate.parallel import map_in_order, one_per_thread
from livegate.vision.bundle import Confirmation, Manifest, Stage, require_empty_folder, write_manifest
from livegate.vision.network import Floats, Network, describe_stage
from livegate_convert.parity import bundle_scores, each_view, require_parity
from livegate_convert.quantise import to_full_int8, to_int8_weights
from livegate_convert.scaling import measure_scale
from livegate_train.crops import CropSet
from livegate_train.fitting import predict
from livegate_train.networks import on_pixels
from livegate_train.networks.dinov2 import make_lean
from livegate_train.recipe import Dinov2
from livegate_train.runs import Run

_CALIBRATION_CROPS = 400
# Screening rejects alone only what is plainly an attack.
_CONFIRM_ABOVE = 0.02
# The share of the live dev faces that may score as a clear spoof.
_LIVE_CALLED_SPOOF = 0.005
# Keeps a threshold placed on perfectly separated data away from where scores round to 0 or 1.
_THRESHOLD_LIMITS = (1e-4, 1 - 1e-4)


@dataclass(frozen=True)
class _Converted:
    """One network in int8, with the float and int8 logits of the dev crops followed by the test crops."""

    content: bytes
    stage: Stage
    float_logits: Floats
    int8_logits: Floats


class Limits(NamedTuple):
    """Those that are None are placed on the dev split. `scale_on` are real frames to fit the scores' scale on."""

    threshold: float | None = None
    spoof_below: float | None = None
    scale_on: Sequence[Sample] | None = None


def convert_runs(
    screening_folder: Path, confirming_folder: Path | None, out: Path, limits: Limits, say: Callable[[str], None]
) -> None:
    threshold, spoof_below = limits.threshold, limits.spoof_below
    require_empty_folder(out)
    runs = {"screening": Run.open(screening_folder)}
    run = runs["screening"]
    if confirming_folder:
        runs["confirming"] = second = Run.open(confirming_folder)
        if (second.crops("test").stem.name, second.recipe.classes) != (run.crops("test").stem.name, run.recipe.classes):
            raise BundleError("both runs must have the same classes and crops, or neither's test split is held out")
    dev, test = run.crops("dev"), run.crops("test")
    networks = {}
    for role, own in runs.items():
        say(f"Converting {own.folder}")
        networks[role] = _convert(own, role, [dev, test], limits.scale_on)

    above = min(_CONFIRM_ABOVE, threshold or 1, spoof_below or 1)
    float_scores = bundle_scores([network.float_logits for network in networks.values()], above)
    int8_scores = bundle_scores([network.int8_logits for network in networks.values()], above)
    if threshold is None:
        lowest = above if confirming_folder else _THRESHOLD_LIMITS[0]
        threshold = min(max(equal_error(int8_scores[: len(dev)], dev.is_live)[1], lowest), _THRESHOLD_LIMITS[1])
    if spoof_below is None:
        accused = np.quantile(int8_scores[: len(dev)][dev.is_live], _LIVE_CALLED_SPOOF, method="lower")
        spoof_below = min(max(float(accused), above, _THRESHOLD_LIMITS[0]), threshold)
    elif spoof_below > threshold:
        raise BundleError(f"--spoof-below {spoof_below:g} is over the threshold of {threshold:.4g}")
    parity = require_parity(float_scores, int8_scores, np.concatenate([dev.is_live, test.is_live]), threshold)
    rates = measure_rates(int8_scores[len(dev) :], test.is_live, threshold)
    say(f"Dev and test splits: {parity}")
    say(f"Test split in int8, at the threshold {threshold:.4g}: {rates}")

    error_rates = {"test": asdict(rates) | {"simulated": int(test.simulated.sum())}, "parity": asdict(parity)}
    confirming = Confirmation(networks["confirming"].stage, above) if confirming_folder else None

    manifest = Manifest(
        name=run.recipe.name,
        classes=run.recipe.class_names,
        threshold=threshold,
        spoof_below=spoof_below,
        knows_non_faces=all(own.recipe.variety.things > 0 for own in runs.values()),
        screening=networks["screening"].stage,
        confirming=confirming,
        provenance={
            "livegate": version("livegate"),
            "recipes": {role: msgspec.to_builtins(own.recipe) for role, own in runs.items()},
            "files_by_source": run.record.sources,
        },
        error_rates=error_rates,
    )
    out.mkdir(parents=True, exist_ok=True)
    for converted in networks.values():
        (out / converted.stage.file).write_bytes(converted.content)
    write_manifest(out, manifest)


def _convert(run: Run, role: str, held_out: list[CropSet], scale_on: Sequence[Sample] | None) -> _Converted:
    network, view = run.best_network(), run.recipe.view
    model = on_pixels(network)
    float_logits = np.concatenate([predict(model, crops, run.recipe) for crops in held_out])
    if isinstance(run.recipe.network, Dinov2):
        make_lean(network)
    if role == "screening":
        train = run.crops("train")
        real = np.random.default_rng(run.recipe.seed).permutation(np.flatnonzero(~train.simulated))
        if not len(real):
            raise BundleError(f"{run.folder} was trained on no real camera frame, and int8 is calibrated on those")
        content = to_full_int8(network, train.views(real[:_CALIBRATION_CROPS], view))
    else:
        content = to_int8_weights(network)

    int8 = one_per_thread(lambda: Network(content, view))
    int8_logits = map_in_order(lambda pixels: int8().logits(pixels), each_view(held_out, view))
    stage = describe_stage(f"{role}.tflite", content, view)
    if scale_on is not None:
        stage = msgspec.structs.replace(stage, scale=measure_scale(content, view, scale_on))
    scaled = (np.array([stage.scale.apply(row.tolist()) for row in own]) for own in (float_logits, int8_logits))
    return _Converted(content, stage, *scaled)
