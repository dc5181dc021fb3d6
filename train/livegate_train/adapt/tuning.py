"""`livegate train fine-tune`, from recordings to a new bundle."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from livegate.calibration.choice import MIN_ATTACKS_TO_LOOSEN, to_log_odds
from livegate.calibration.file import identify_bundle
from livegate.calibration.presentations import Presentation, gather_presentations
from livegate.calibration.report import error_table
from livegate.datasets.reading import load_data_sets
from livegate.datasets.samples import LABELS
from livegate.datasets.scores import bundle_gate
from livegate.errors import BundleError, DataError
from livegate.vision.bundle import (
    DEFAULT_BUNDLE,
    Manifest,
    find_bundle,
    read_manifest,
    read_network,
    require_empty_folder,
    write_manifest,
)
from livegate.vision.network import describe_stage
from livegate_train.adapt.features import FeatureReader, Screened
from livegate_train.adapt.graft import graft
from livegate_train.adapt.head import Correction, Labelled, fit_correction, fit_screening
from livegate_train.adapt.judging import HeldOutTest, is_better, objection
from livegate_train.adapt.settings import Adaptation, to_adaptation

_MIN_PRESENTATIONS = 3

Clips = list[Presentation[Screened]]


def fine_tune(path: Path, table: dict[str, Any], data: Sequence[Path], out: Path, say: Callable[[str], None]) -> None:
    """`table` is the recipe that was read from `path`."""
    recipe = to_adaptation(path, table)
    settings, model = recipe.adapt, find_bundle(Path(recipe.adapt.model or DEFAULT_BUNDLE))
    require_empty_folder(out)
    manifest = read_manifest(model)
    if not manifest.confirming:
        raise BundleError(f"{model} has no confirming network, and only that can be adapted")
    reader = FeatureReader(model, manifest.confirming)
    samples = list(chain(*load_data_sets(data, say=say)))
    fitted, held_out = split_presentations(gather_presentations(samples, bundle_gate(model), reader.read), recipe)
    say(f"Fitting on {_count(fitted)}; holding out {_count(held_out)}.")

    def simulate(clips: Clips, share: float, name: str) -> Labelled:
        live = [sample for clip in clips if clip.label == "live" for sample in clip.samples]
        return reader.simulate(live, max(1, round(share * settings.simulated)), f"{recipe.seed}/{name}", above)

    threshold_log_odds = float(to_log_odds([manifest.threshold])[0])
    recorded = [(clip.label, face) for clip in fitted for face in clip.judged]
    old_above = manifest.confirming.above
    if (above := fit_screening(recorded, threshold_log_odds, old_above)) < old_above:
        say(f"Screening rejects live faces here, so faces will be confirmed from {above:.2g}, not {old_above:.2g}.")
    if not any(face.confirmed(above) for label, face in recorded if label == "live"):
        raise DataError("both networks reject every live face: check the labels, the light and the camera's colours")
    simulated = simulate(fitted, 1 - settings.held_out, "train")
    correction = fit_correction(recorded, simulated, threshold_log_odds, settings.anchor, above)

    test = HeldOutTest(
        held_out, simulate(held_out, settings.held_out, "test"), recorded, manifest.threshold, manifest.close_up
    )
    before, after = test.run(lambda confirmed: confirmed.answer, old_above), test.run(correction.answer, above)
    say(f"\nHeld out, at the threshold {manifest.threshold:g}:")
    for line in error_table({"before": before.rows(), "after": after.rows()}):
        say(line)
    if reason := objection(before, after):
        raise DataError(f"no bundle was written: {reason}")
    origin = {"from": msgspec.to_builtins(identify_bundle(manifest)), "recipe": msgspec.to_builtins(recipe)}
    described = replace(
        manifest,
        name=recipe.name,
        confirming=replace(manifest.confirming, above=above),
        provenance=manifest.provenance | {"adapted": [*manifest.provenance.get("adapted", []), origin]},
        error_rates={"before": before.summary(), "after": after.summary()},
    )
    _write_bundle(model, described, correction, out)
    if (attacks := sum(clip.label != "live" for clip in fitted + held_out)) < MIN_ATTACKS_TO_LOOSEN:
        say(f"\nOnly {attacks} attacks were recorded: try {MIN_ATTACKS_TO_LOOSEN} on it before it opens a door.")
    if is_better(before, after):
        say(f"\nWrote {out}. Next: name it as `model` in the configuration, and calibrate on new recordings.")
    else:
        say(f"\nWrote {out}, but it is no better on the held-out clips: keep the bundle that you have.")


def _count(clips: Clips) -> str:
    return ", ".join(f"{count} {label}" for label, count in Counter(clip.label for clip in clips).items())


def split_presentations(clips: Clips, recipe: Adaptation) -> tuple[Clips, Clips]:
    """Those to fit on and those to hold out: a share of each label, unless a manifest names its own splits."""
    clips = [clip for clip in clips if clip.judged]
    live_count = sum(clip.label == "live" for clip in clips)
    if min(live_count, len(clips) - live_count) < _MIN_PRESENTATIONS:
        raise DataError(
            f"fine-tuning needs {_MIN_PRESENTATIONS} separate live presentations and as many attacks that pass the "
            f"quality gate, and there are {live_count} and {len(clips) - live_count}: add some with livegate record"
        )
    held_out = [clip for clip in clips if any(sample.split in ("dev", "test") for sample in clip.samples)]
    if not held_out:
        dice = random.Random(recipe.seed)
        for label in LABELS:
            if own := [clip for clip in clips if clip.label == label and not clip.samples[0].split]:
                held_out += dice.sample(own, max(1, round(recipe.adapt.held_out * len(own))))
    held_ids = set(map(id, held_out))
    parts = [clip for clip in clips if id(clip) not in held_ids], held_out
    if any(len({clip.label == "live" for clip in part}) < 2 for part in parts):
        raise DataError(
            "the fitted and the held-out clips each need live faces and attacks: add clips, or mend `split`"
        )
    return parts


def _write_bundle(model: Path, manifest: Manifest, correction: Correction, out: Path) -> None:
    assert manifest.confirming
    stage = manifest.confirming.stage
    slope = stage.scale.slope
    content = graft(read_network(model, stage), correction.weights / slope, correction.bias / slope)
    stage = replace(describe_stage(stage.file, content, stage.view), scale=stage.scale)
    out.mkdir(parents=True, exist_ok=True)
    for unchanged in (manifest.screening, manifest.edgetpu):
        if unchanged is not msgspec.UNSET:
            (out / unchanged.file).write_bytes(read_network(model, unchanged))
    (out / stage.file).write_bytes(content)
    write_manifest(out, replace(manifest, confirming=replace(manifest.confirming, stage=stage)))
