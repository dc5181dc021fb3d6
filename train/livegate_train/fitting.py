"""Fitting a network to a run's crops, an epoch at a time, so that it can stop and resume."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np

from livegate.errors import DataError
from livegate.metrics.rates import equal_error
from livegate.parallel import map_in_order
from livegate.vision.network import Floats, live_log_odds
from livegate_train.batches import OrderedViews, Targets, TrainingBatches, one_hot_labels
from livegate_train.crops import CropSet
from livegate_train.distillation import corrected_targets
from livegate_train.losses import logit_distance, softened_divergence
from livegate_train.networks import build_network, load_pretrained, on_pixels
from livegate_train.optimisers import build_optimiser
from livegate_train.recipe import Recipe
from livegate_train.runs import Epoch, Run
from livegate_train.transfer import match_targets, start_from
from livegate_train.variations import VariedCrops

_FEATURE_LOSS_WEIGHT = 4.0


def predict(model: Any, crops: CropSet, recipe: Recipe) -> Floats:
    """The logits, for each crop, of a model that takes uint8 pixels."""
    logits = [outputs["logits"] for outputs in _predict_batches(model, crops, recipe)]
    return np.concatenate(logits)[: len(crops)]


def _predict_batches(model: Any, crops: CropSet, recipe: Recipe) -> Iterator[Targets]:
    batches = OrderedViews(crops, recipe.view, recipe.fit.batch_size)
    for views in map_in_order(batches.__getitem__, range(len(batches))):
        yield {name: np.array(values, np.float32) for name, values in model.predict_on_batch(views).items()}


def fit(run: Run, say: Callable[[str], None]) -> None:
    recipe, epochs = run.recipe, run.record.epochs
    if len(epochs) < recipe.fit.epochs:
        keras.utils.set_random_seed(recipe.seed)
        keras.config.set_dtype_policy("mixed_bfloat16" if recipe.fit.bfloat16 else "float32")
        try:
            _fit_remaining_epochs(run, say)
        finally:
            keras.config.set_dtype_policy("float32")
    best = run.record.best_epoch
    say(f"Best: epoch {best}, with a dev EER of {epochs[best - 1].dev_eer:.1%}")


def _fit_remaining_epochs(run: Run, say: Callable[[str], None]) -> None:
    recipe, epochs = run.recipe, run.record.epochs
    train, dev = run.crops("train"), run.crops("dev")
    if recipe.fit.teacher:
        train = VariedCrops(train, recipe.fit.variations, recipe.seed)
        targets = _teacher_targets(train, recipe, run.folder)
    elif recipe.distillation:
        targets = corrected_targets(train, recipe.distillation, recipe.classes)
    else:
        targets = {"logits": one_hot_labels(train, recipe)}
    network = build_network(recipe)
    model = _compile(network, recipe, targets, len(TrainingBatches(train, targets, recipe, 0)))
    if not epochs or recipe.fit.keep_start:
        _initialise(model, network, recipe, train, targets)
    start_weights = network.get_weights()
    if epochs:
        say(f"Resuming after epoch {len(epochs)}")
        model.load_weights(run.checkpoint(len(epochs)))
    adversary = None
    if recipe.fit.adversarial_epsilon:
        from livegate_train.adversarial.training import AdversarialTrainer

        adversary = AdversarialTrainer(model, network, recipe)

    for number in range(len(epochs) + 1, recipe.fit.epochs + 1):
        if adversary:
            loss = adversary.fit_epoch(train, targets, number)
        else:
            batches = TrainingBatches(train, targets, recipe, number)
            loss = model.fit(batches, shuffle=False, verbose=int(sys.stdout.isatty())).history["loss"][0]
        if number == recipe.fit.epochs and (share := recipe.fit.keep_start):
            # A mix keeps more of what the start knew about real cameras than the end does.
            pairs = zip(start_weights, network.get_weights(), strict=True)
            network.set_weights([share * start + (1 - share) * end for start, end in pairs])
        log_odds = live_log_odds(predict(model, dev, recipe))
        dev_eer, _ = equal_error(log_odds, dev.is_live)
        dev_loss = float(np.logaddexp(0, np.where(dev.is_live, -log_odds, log_odds)).mean())
        epochs.append(Epoch(float(loss), dev_loss, dev_eer))
        if run.record.best_epoch == number:
            network.save_weights(run.folder / "next.weights.h5")
            (run.folder / "next.weights.h5").replace(run.best_weights)
        if number < recipe.fit.epochs:
            model.save_weights(run.checkpoint(number))
        run.save()
        run.checkpoint(number - 1).unlink(missing_ok=True)
        say(f"Epoch {number}/{recipe.fit.epochs}: loss {loss:.3f}, dev loss {dev_loss:.3f}, dev EER {dev_eer:.1%}")


def _initialise(model: Any, network: Any, recipe: Recipe, train: CropSet, targets: Targets) -> None:
    if not recipe.fit.start_from:
        load_pretrained(network, recipe)
        return
    start_from(network, recipe, train)
    if recipe.distillation:
        match_targets(model, network, train, targets, recipe)


def _teacher_targets(train: CropSet, recipe: Recipe, scratch: Path) -> Targets:
    teacher = Run.open(Path(recipe.fit.teacher))
    if (teacher.recipe.classes, teacher.recipe.view.crop_scale) != (recipe.classes, recipe.view.crop_scale):
        raise DataError(f"the teacher {teacher.folder} must have this recipe's classes and view.crop_scale")
    logits = []
    # Kilobytes for each crop, so they wait on disk.
    with tempfile.TemporaryFile(dir=scratch) as file:
        for outputs in _predict_batches(on_pixels(teacher.best_network()), train, teacher.recipe):
            logits.append(outputs["logits"])
            file.write(outputs["features"].tobytes())
        file.flush()
        features = np.memmap(file, np.float32, "r", shape=(len(train), outputs["features"].shape[-1]))
    return {"logits": np.concatenate(logits)[: len(train)], "features": np.asarray(features)}


def _compile(network: Any, recipe: Recipe, targets: Targets, steps_per_epoch: int) -> Any:
    whole = on_pixels(network)
    outputs = {"logits": whole.output["logits"]}
    if "features" in targets:
        projection = keras.layers.Dense(targets["features"].shape[-1], dtype="float32", name="to_teacher")
        outputs["features"] = projection(whole.output["features"])
        distance = softened_divergence if recipe.distillation else logit_distance
        losses = {"logits": distance, "features": keras.losses.CosineSimilarity()}
    else:
        binary = recipe.fit.loss == "binary"
        entropy = keras.losses.BinaryCrossentropy if binary else keras.losses.CategoricalCrossentropy
        losses = {"logits": entropy(from_logits=True, label_smoothing=recipe.fit.label_smoothing)}
    model = keras.Model(whole.input, outputs)
    weights = {name: _FEATURE_LOSS_WEIGHT if name == "features" else 1.0 for name in losses}
    model.compile(build_optimiser(recipe, steps_per_epoch), losses, weights)
    model.optimizer.build(model.trainable_variables)
    return model
