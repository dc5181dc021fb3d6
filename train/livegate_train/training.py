"""`livegate train`, from files to the best checkpoint."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from livegate.datasets.reading import load_data_sets
from livegate.datasets.run_samples import read_run_samples, write_run_samples
from livegate.datasets.samples import Sample
from livegate.errors import DataError
from livegate.vision.bundle import find_bundle, read_manifest
from livegate_train.crops import CropSet, cached_crops, crop_samples, fingerprint
from livegate_train.fitting import fit
from livegate_train.held_out import describe_tests
from livegate_train.recipe import Recipe, Variety
from livegate_train.runs import Record, Run, trace_lineage
from livegate_train.simulate.dataset import simulate_crops
from livegate_train.splits import split_samples, thin_out


def train_run(
    recipe: Recipe,
    data: Sequence[Path],
    out: Path,
    cache: Path,
    say: Callable[[str], None],
    protocol: str | None = None,
) -> Run:
    samples = [sample for data_set in load_data_sets(data, protocol) for sample in data_set]
    props = [sample for sample in samples if sample.kind in ("scene", "hand")] if recipe.simulation else []
    # Unless they are also shown as attacks, studio portraits would teach that their look means live.
    kinds = ("frame", "portrait") if recipe.simulation else ("frame",)
    faces = [sample for sample in samples if sample.kind in kinds]
    if recipe.classes == 3 and (unnamed := next((sample for sample in faces if sample.label == "spoof"), None)):
        raise DataError(f"{unnamed.path} is labelled spoof, but three classes need print or replay: --set classes=2")
    if loose := sum(not (sample.subject or sample.source) for sample in faces):
        say(
            f"{loose} files name no person, so each counts as someone else. If people repeat, the held-out figures "
            "will flatter: give each person a folder or a subject."
        )

    step = recipe.split.frame_step
    splits = {split: thin_out(own, step) for split, own in split_samples(faces, recipe).items()}
    framing = _crop_settings(recipe)
    stems = {split: cache / f"{split}-{fingerprint(own + props, *framing)}" for split, own in splits.items()}
    record = Record(
        recipe,
        {split: os.path.relpath(stem.resolve(), out.resolve()) for split, stem in stems.items()},
        dict(Counter(sample.source or "unnamed" for sample in faces + props)),
    )
    run = _start_or_resume(out, record)
    write_run_samples(out, splits)
    for split, own in splits.items():
        make = (
            partial(simulate_crops, own + props, recipe, split)
            if recipe.simulation
            else partial(crop_samples, own, recipe.view, split, step)
        )
        say(_describe(split, own, cached_crops(stems[split], make)))
    fit(run, say)
    for line in describe_tests(run, _count_seen_people(splits, out)):
        say(line)
    return run


def _crop_settings(recipe: Recipe) -> list[object]:
    """All that the crops depend on. What is at its default is left out, so that stored runs find their crops."""
    step, magnify, taught = recipe.split.frame_step, recipe.view.magnify, recipe.distillation
    settings: list[object] = [recipe.view.crop_scale, recipe.simulation or recipe.view.size_px, recipe.seed]
    optional = ((step, step > 1), (("magnify", magnify), magnify > 1), (recipe.variety, recipe.variety != Variety()))
    settings += [setting for setting, is_set in optional if is_set]
    if taught:
        manifest = read_manifest(find_bundle(Path(taught.bundle)))
        if manifest.classes != recipe.class_names:
            raise DataError(
                f"distillation.bundle has the classes {', '.join(manifest.classes)}, and the recipe must too"
            )
        settings += [manifest.screening.sha256, manifest.confirming, taught.blends]
    return settings


def _count_seen_people(splits: dict[str, list[Sample]], out: Path) -> int:
    """The test people whom this run, or one that it learns from, was trained or tuned on."""
    seen = {(sample.source, sample.person) for split in ("train", "dev") for sample in splits[split]}
    for folder in trace_lineage(out)[1:]:
        with suppress(DataError):  # Older runs do not list their files.
            seen |= {(own.source, own.person) for own, _ in read_run_samples(folder) if own.split != "test"}
    return len(seen & {(sample.source, sample.person) for sample in splits["test"]})


def _start_or_resume(out: Path, record: Record) -> Run:
    if (out / "run.json").exists() and (earlier := Run.open(out).record).epochs:
        same_data = all(Path(earlier.crops[split]).name == Path(stem).name for split, stem in record.crops.items())
        if earlier.recipe != record.recipe or not same_data:
            changed = "another recipe" if earlier.recipe != record.recipe else "other data"
            raise DataError(f"{out} holds a run with {changed}: choose a new --out")
        record.epochs = earlier.epochs
    run = Run(out, record)
    run.save()
    return run


def _describe(split: str, samples: list[Sample], crops: CropSet) -> str:
    counts = ", ".join(f"{count} {label}" for label, count in sorted(Counter(crops.labels.tolist()).items()))
    faceless = f"; {crops.faceless} frames have no face" if crops.faceless else ""
    return f"{split}: {counts}, from {len({sample.person for sample in samples})} people or clips{faceless}"
